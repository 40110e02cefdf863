// Generates a function, so that a loop or a switch leaves its user's control flow alone. Internal.

#ifndef QPTR_QPTR_FUNCTION_BUILDER_H_
#define QPTR_QPTR_FUNCTION_BUILDER_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "qptr/builder.h"

namespace qptr::ir {

// From its construction until `Finish` or `Call`, the builder writes the body of the function. A
// value that is only for storage goes in and out widened, so calls are made by EmitGeneratedCall.
class FunctionBuilder {
 public:
  // A `result_type` of 0 is void.
  FunctionBuilder(Builder& builder, std::string_view name, Id result_type);

  // One of a storage-only type has to be asked for in the first block.
  Id Parameter(Id type);
  // The caller's `value` inside the function: itself if it is global, else a parameter.
  Id Pass(Id value);
  Id Variable(Id type, uint32_t size);

  Id block() const { return block_; }
  void StartBlock(Id label);
  // Runs `body(index)` for each index below `count`.
  void Loop(Id count, absl::FunctionRef<void(Id)> body);
  // Ends the block with a switch. `body(n)` emits case n and gives the result; the last case is the
  // default, and has no label.
  void Switch(Id selector, Words labels, absl::FunctionRef<Id(size_t)> body);
  void Return(Id value = 0);

  // Gives the function, or calls it with what was passed and gives the result.
  Id Finish();
  Id Call();
  // The function, and what was passed to it.
  const Operands& call() const { return call_; }

 protected:
  Builder& builder() const { return builder_; }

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

#endif  // QPTR_QPTR_FUNCTION_BUILDER_H_
