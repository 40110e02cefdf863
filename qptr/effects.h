// What an instruction does besides computing its result from its operands.
//
// The table errs toward more effects: an instruction that it does not know has them all.

#ifndef QPTR_QPTR_EFFECTS_H_
#define QPTR_QPTR_EFFECTS_H_

#include "qptr/instruction.h"
#include "qptr/module.h"
#include "qptr/op.h"

namespace qptr::ir {

struct Effects {
  bool reads : 1 = false;   // Memory, an image or other state that may change.
  bool writes : 1 = false;  // Any of those, or it orders the accesses of others.
  // What it does depends on which other invocations run it too: barriers, derivatives, implicit
  // levels of detail and group operations. It may not move to other control flow.
  bool convergent : 1 = false;
  bool controls : 1 = false;  // It is a part of the control flow, or may end the invocation.
  bool declares : 1 = false;  // It declares or describes something: a type, a variable, a line.

  bool operator==(const Effects&) const = default;
};

// Any extended instruction or call has every effect of code.
Effects EffectsOf(Op op);
// The same, but it knows GLSL.std.450, debug information, and that a volatile load is a write too.
Effects EffectsOf(const Module& module, const Instruction& instruction);

// Whether the instruction can go if its result is unused, and gives the same result if repeated.
inline bool IsPure(Op op) { return EffectsOf(op) == Effects{}; }

}  // namespace qptr::ir

#endif  // QPTR_QPTR_EFFECTS_H_
