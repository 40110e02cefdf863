// Writes each pointer as a base, a constant and a sum of scaled indices.

#ifndef QPTR_ANALYZE_PLACES_H_
#define QPTR_ANALYZE_PLACES_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "qptr/id_map.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// One dynamic part of an offset: `index * stride`.
struct Term {
  // Whether the index can only be zero.
  bool IsTrivial() const { return count == 1 && length == 0; }

  Id index = 0;
  uint32_t stride = 1;
  uint32_t count = 0;    // The index is below it. Zero: there is no upper bound.
  Id length = 0;         // The specialization constant that replaces the count.
  Id source = 0;         // The qptr.index or qptr.step that adds it.
  bool is_step = false;  // The index may be negative.
  int64_t lead = 0;      // The constant offset that is added after it.
};

using Terms = absl::InlinedVector<Term, 2>;

struct Place {
  Id base = 0;  // A variable, or a pointer that is not derived from one other.
  int64_t offset = 0;
  Terms terms;
  absl::InlinedVector<Id, 1> descriptors;  // The indices into an array of buffers.
  uint32_t view = 0;
  bool non_uniform = false;
};

class Places {
 public:
  Places() = default;
  // One pass: a pointer's definition comes after that of the pointer that it is derived from.
  explicit Places(const Module& module);
  // The same, from where the derivations are in the code.
  Places(const Module& module, Words positions);

  // Takes in a pointer that was derived since, in a few steps, and gives it back.
  Id Learn(Id pointer);

  Id Base(Id pointer) const { return Find(pointer).base; }
  // Whether the pointer is its base.
  bool IsBase(Id pointer) const {
    const Derivation found = Find(pointer);
    return found.offset == 0 && found.dynamic == 0;
  }
  // The largest power of two that divides every stride.
  uint32_t StrideAlignment(Id pointer) const {
    return LowestBit(Find(pointer).stride_bits | 1U << 31);
  }
  // Whether any stride is no multiple of the largest scalar.
  bool has_fine_strides() const { return has_fine_strides_; }
  Place Of(Id pointer) const;
  // Internal: what those read first, by id, for a loop to fetch ahead.
  Words table() const { return numbers_; }

 private:
  struct Derivation {
    Id base = 0;
    Id dynamic = 0;  // The latest qptr.index, qptr.step or qptr.element on the way.
    int64_t offset = 0;
    uint32_t stride_bits = 0;
    uint32_t view : 31 = 0;
    uint32_t non_uniform : 1 = 0;
  };

  void Add(const Instruction& instruction);
  // Whether a pointer is derived is hard to predict, so this does not branch on it.
  Derivation Find(Id pointer) const {
    if (pointer >= numbers_.size()) return {.base = pointer};
    const uint32_t number = numbers_[pointer];
    Derivation found = derivations_[number];
    found.base |= pointer & -static_cast<Id>(number == 0);
    return found;
  }

  const Module* module_ = nullptr;
  std::vector<uint32_t> numbers_;        // By id, in `derivations_`.
  std::vector<Derivation> derivations_;  // The first is empty, for what is not derived.
  bool has_fine_strides_ = false;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PLACES_H_
