// The stack of an invocation.
//
// Provenance ignores time, so in one array it would take every slot for every other. Each local,
// saved value and array therefore has a *part*: a Private variable as large as the whole stack, of
// which it uses only the bytes that are its own at the time. Once pointers flow no more, all parts
// become one variable.

#ifndef QPTR_SIMPLIFY_STACK_H_
#define QPTR_SIMPLIFY_STACK_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "qptr/builder.h"
#include "qptr/module.h"
#include "qptr/shape.h"
#include "simplify/reflow.h"

namespace qptr::ir {

// The top of the stack counts in units of this many bytes, and so a pointer's two words stay apart.
inline constexpr uint32_t kStackUnit = 8;
inline constexpr uint32_t kLargestStack = 1 << 30;

// Emits the code that uses the stack. Internal.
class Stack {
 public:
  Stack(Builder& builder, uint32_t bytes) : builder_(builder), units_(bytes / kStackUnit) {}

  // One for values that have handles declares their type, and so stays apart until those are gone.
  Id NewPart(const Shape& contents);
  Id NewPart() { return NewPart(Shape()); }

  Id Top() { return LoadFrom(builder_, builder_.Uint(), TopVariable()); }
  void SetTop(Id top) { StoreTo(builder_, TopVariable(), top); }
  // The same, after a trap if the stack does not reach that far. `function` is for the message.
  void GrowTo(Id top, Reflow& flow, std::string_view function);

 private:
  Id TopVariable();

  Builder& builder_;
  const uint32_t units_;
  Id top_ = 0;
};

bool IsStackPart(const Module& module, Id variable);

// Leaves the first of these global variables in place of the others.
void JoinParts(Module& module, std::span<const Id> parts);

// Needs each pointer derived from its variable, and no handle in a part. Leaves one variable in
// place of the parts. Says whether there were any.
bool JoinStackParts(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_STACK_H_
