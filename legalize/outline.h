// Generates a function, so that a loop or a switch leaves its user's control flow alone. Internal.

#ifndef QPTR_LEGALIZE_OUTLINE_H_
#define QPTR_LEGALIZE_OUTLINE_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "analyze/layouts.h"
#include "qptr/builder.h"

namespace qptr::ir {

// From its construction until `Finish` or `Call`, the builder writes the body of the function.
class Outline {
 public:
  // A `result_type` of 0 is void.
  Outline(Builder& builder, std::string_view name, Id result_type);

  Id Parameter(Id type);
  // The caller's `value` inside the function: itself if it is global, else a parameter.
  Id Pass(Id value);
  // The same for a pointer, of which only the base is passed as one. The layouts, if they have been
  // analyzed, learn of the new parameter.
  Id PassPointer(const Place& place, Layouts* layouts = nullptr);
  Id Variable(Id type, uint32_t size);

  Id block() const { return block_; }
  void StartBlock(Id label);
  // Runs `body(index)` for each index below `count`. The body starts no block.
  void Loop(Id count, absl::FunctionRef<void(Id)> body);
  // Ends the block with a switch. `body(n)` emits case n and gives the result; the last case is the
  // default, and has no label.
  void Switch(Id selector, Words labels, absl::FunctionRef<Id(size_t)> body);
  void Return(Id value = 0);

  // Gives the function, or calls it with what was passed and gives the result.
  Id Finish();
  Id Call();

 private:
  Builder& builder_;
  Module& module_;
  std::vector<Instruction> outer_code_;
  Id function_;
  Id result_type_;
  Id entry_;
  Id block_;
  std::vector<Instruction> parameters_;
  std::vector<Instruction> variables_;
  Operands call_;
  absl::flat_hash_map<Id, Id> passed_;
};

// Whether every function can name `value`.
bool IsGlobalValue(const Module& module, Id value);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_OUTLINE_H_
