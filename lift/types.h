// Declares the SPIR-V types of shapes and of pointers. Internal.

#ifndef QPTR_LIFT_TYPES_H_
#define QPTR_LIFT_TYPES_H_

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "analyze/layouts.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {

// A value of the output. Lifting leaves the definitions of the old ids alone, so the type is here.
struct Value {
  Id id = 0;
  Id type = 0;
};

// A shape as some memory holds it. Only at the top of a variable or a pointee may it be a block.
struct Held {
  const Shape* shape;
  Flavor flavor = Flavor::kAsDeclared;
  bool is_top = false;

  Held Part(uint32_t number) const { return {shape->Part(number).shape, flavor}; }
};

class LiftedTypes {
 public:
  LiftedTypes(Builder& builder, const Target& target, Layouts& layouts);

  Id Of(Held held);
  Id OfAddress(const AddressType& address);
  Id PointerTo(StorageClass storage, Id pointee, uint32_t stride = 0);
  Id UntypedPointer(StorageClass storage, uint32_t stride = 0);
  // A length of zero makes a runtime array, and a stride of zero one with no layout.
  Id Array(Id element, Id length, uint32_t stride);
  // The integer that holds an address: 64 bits, or two words in a module without them.
  Id AddressInteger();
  bool IsAddressInteger(Id type) const;
  bool has_untyped_addresses() const { return has_untyped_addresses_; }
  Held Pointee(const AddressType& address) const;

  // Gives the runtime array that a local shape ends in the length that `declared` implies.
  void CloseArray(const Shape& view, const Shape& declared);

  Id Cast(Value address, Id type);
  // Between congruent shapes.
  Id Convert(Id value, Held from, Held to);

  // Defines the pointer types that were promised, and puts them into the declared types.
  void Finish();

 private:
  Id& Interned(Op op, uint32_t first, uint32_t second, uint32_t stride);  // Zero if it is new.
  Id& InternedPointer(StorageClass storage, Id pointee, uint32_t stride);
  Id Build(Held held);
  Id BuildStruct(Held held);
  Id LengthOf(const Shape& array);
  bool MatchLogically(Held a, Held b);
  void DefinePointer(Id id, const AddressType& address);
  void PatchMembers(Instruction& type);

  Builder& builder_;
  Module& module_;
  Layouts& layouts_;
  const bool has_untyped_addresses_;
  const bool casts_through_integers_;
  IdMap<std::array<Id, 3>> built_;  // By shape, and then by flavor.

  // Nearly all pointer types have no stride. These are by pointee, with one for each class.
  IdMap<absl::InlinedVector<std::pair<StorageClass, Id>, 2>> plain_pointers_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, Id> interned_;
  absl::flat_hash_map<uint32_t, Id> closed_lengths_;  // By shape.
  IdMap<Id> declared_addresses_;
  IdMap<Id> region_addresses_;
  // A pointee may lead back to its own pointer, so these get their ids before their definitions.
  std::vector<std::pair<Id, AddressType>> promised_;
  IdMap<std::vector<Instruction>> names_;  // Of structs, once one needs a twin.
};

}  // namespace qptr::ir

#endif  // QPTR_LIFT_TYPES_H_
