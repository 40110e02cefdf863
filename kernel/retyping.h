// Replaces some scalar, vector or opaque types throughout a module, for a pass that rewrites the
// instructions on them. Internal.

#ifndef QPTR_KERNEL_RETYPING_H_
#define QPTR_KERNEL_RETYPING_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/id_scanner.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Values keep their ids. So do structs and arrays, which get the decorations that keep their
// layout. A struct that would shrink gets a last, empty member at its end.
class Retyping {
 public:
  // `replace(type)` gives what stands for a type, or 0 to keep it. From here on,
  // the module gives each value its new type.
  Retyping(Builder& builder, absl::FunctionRef<Id(const Instruction&)> replace);

  // These take the types that the module had.
  bool IsReplaced(Id type) const { return leaves_.contains(type); }
  bool Holds(Id type) const;
  Id New(Id type) const { return leaves_.ValueOr(type, signatures_.ValueOr(type, type)); }
  const Shape& OldShape(Id type) { return old_shapes_.Of(type); }
  Id OldTypeOf(Id value) const { return old_types_.ValueOr(value, module_.TypeOf(value)); }

  // Whether the result or an operand has a replaced type.
  bool IsOnReplaced(const Instruction& instruction) const;
  // Adds the empty member to the parts of a struct that has got one.
  void Pad(Id type, Operands& parts);
  // An instruction that does the same on the new types.
  Instruction Retyped(const Instruction& instruction);

  // Replaces each global other than a type by `global(it)`, and has `code(it)` emit what stands for
  // each instruction of the code, unless it gives false. Then drops the old types.
  void Rewrite(absl::FunctionRef<Instruction(const Instruction&)> global,
               absl::FunctionRef<bool(const Instruction&)> code);

 private:
  bool FindHolder(Id type);
  void KeepLayout(const Shape& old, Shapes& shapes);
  void KeepStructLayout(const Shape& old, Operands& members, Shapes& shapes);
  Id Empty() { return builder_.Global(Op::TypeStruct, 0, {}); }

  Builder& builder_;
  Module& module_;
  const size_t old_globals_;
  const Id old_bound_;
  Shapes old_shapes_;
  IdMap<Id> leaves_;
  IdMap<Id> signatures_;
  absl::flat_hash_map<Id, bool> is_holder_;
  std::vector<Id> inner_first_;  // The holders.
  absl::flat_hash_set<Id> padded_;
  IdMap<Id> old_types_;
  const IdScanner scanner_{module_};
  std::vector<uint8_t> is_changed_;  // By id: the types that are replaced or padded.
};

// Whether the instruction only passes values on, whatever their types.
bool OnlyMovesValues(const Module& module, const Instruction& instruction);

// A part of a composite, with no new instruction if the composite was just made of its parts.
Id PartOf(Builder& builder, Id type, Id composite, uint32_t number);

Id ArrayType(Builder& builder, Id element, uint32_t count);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_RETYPING_H_
