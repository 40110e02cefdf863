// Writes functions without merge instructions, so that a pass may branch anywhere. Internal.

#ifndef QPTR_SIMPLIFY_REFLOW_H_
#define QPTR_SIMPLIFY_REFLOW_H_

#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "qptr/builder.h"
#include "qptr/module.h"
#include "qptr/named_operands.h"

namespace qptr::ir {

// The functions need the structurizer afterwards.
class Reflow {
 public:
  explicit Reflow(Builder& builder) : builder_(builder), module_(builder.module()) {}

  // Passes on an instruction of the old code, unless it is a merge.
  void Pass(const Instruction& instruction);
  // Starts a block.
  void StartBlock(Id label);
  // Starts another piece of the present block. Phis will name the last piece instead of the block.
  void StartPiece(Id label);
  void Branch(Id label) { builder_.Emit(Op::Branch, 0, {label}); }
  // Branches to `label`, or goes on in a new piece.
  void LeaveIf(Id condition, Id label);

  // Mends the phis, and commits the builder's code.
  void Commit();

 private:
  Builder& builder_;
  Module& module_;
  Id block_ = 0;
  absl::flat_hash_map<Id, Id> last_pieces_;
};

// Declares a variable among the globals.
Id NewGlobalVariable(Builder& builder, StorageClass storage, Id type, uint32_t size,
                     std::string_view name, Id initializer = 0);

inline Id LoadFrom(Builder& builder, Id type, Id pointer) {
  return builder.Load(type, {.pointer = pointer});
}
inline void StoreTo(Builder& builder, Id pointer, Id value) {
  builder.Store(value, {.pointer = pointer});
}

// The pointer itself, where lowering has given an instruction a qptr.typed.
inline Id Untyped(const Module& module, Id value) {
  const Instruction definition = module.Def(value);
  return definition.op == Op::QTyped ? as::QTyped(definition).pointer() : value;
}

// Removes each qptr.typed that nothing uses.
void DropUnusedTyped(Module& module);

// Removes the declared type that an interface gave a pointer.
void Undeclare(Module& module, Id value);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_REFLOW_H_
