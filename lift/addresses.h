// Lifts physical pointers: those of PhysicalStorageBuffer, and all of a kernel's. Internal.
//
// They can be cast, so every place has some form. A chain on the pointee comes first, then a cast,
// and integer arithmetic last.

#ifndef QPTR_LIFT_ADDRESSES_H_
#define QPTR_LIFT_ADDRESSES_H_

#include <optional>

#include "analyze/layouts.h"
#include "lift/types.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"
#include "qptr/member_qualifiers.h"

namespace qptr::ir {

// A pointer of the output, and what it points to.
struct Reached {
  Value pointer;
  Held node;
  uint32_t qualifiers = 0;  // The AccessFlags that members of an address's type already give it.
};

class Addresses {
 public:
  Addresses(Builder& builder, Layouts& layouts, LiftedTypes& types)
      : builder_(builder), module_(builder.module()), layouts_(layouts), types_(types) {}

  // `value` stands for the quasi-pointer `base`, and is cast to the type of its region.
  void Bind(Id base, Value value, const AddressType& type);
  AddressType TypeOf(Id base) { return layouts_.regions().TypeOf(base); }

  // A pointer to a node that is congruent to `wanted`.
  Reached Reach(Id pointer, const Shape& wanted);
  Id As(Id pointer, const AddressType& type);
  // Casts `lifted`, which stands for `pointer`, to a pointer to exactly this shape's type.
  Id Retype(Id pointer, Value lifted, const Shape& pointee);
  // With whichever type takes the least work.
  Value AsAny(Id pointer);

  void LiftToAddress(const Instruction& conversion);
  void LiftFromAddress(const Instruction& conversion);
  void LiftComparison(const Instruction& comparison);
  void LiftDifference(const Instruction& difference);

 private:
  struct Base {
    Value value;
    AddressType type;
  };

  Base BaseOf(Id base);
  StorageClass StorageOf(const Base& base) const;
  bool CanStep(const Shape& pointee, int64_t stride) const;
  uint32_t QualifiersAlong(const Path& path);
  std::optional<Reached> ByChain(const Base& base, const Place& place, const Shape* wanted);
  Value Chain(Id type, Value base, Id base_pointee, Id element, Words indices);
  Id StepType(StorageClass storage, uint32_t unit, uint32_t stride, Id& pointee);
  Value ByCasts(const Base& base, const Place& place);
  Value ByIntegers(const Base& base, const Place& place);
  Id Add(Id address, Id low, Id high);
  Id Number(int64_t value);

  Builder& builder_;
  Module& module_;
  Layouts& layouts_;
  LiftedTypes& types_;
  IdMap<Base> bases_;
  std::optional<MemberQualifiers> qualifiers_;
};

}  // namespace qptr::ir

#endif  // QPTR_LIFT_ADDRESSES_H_
