// Orders and subtracts the integers of two pointers into one allocation, by their offsets.
// Internal.
//
// Both addresses are the allocation's start plus an offset, so the start cancels, and no sum wraps.
// A step keeps all its bits, as it does in an address: `start + limit` is never accessed, and may
// lie far past the end. Only a pointer that flows as an index has 32. One that flows as two words
// may have carried into its tag, which cancels only against the same base. Code that checks bounds
// does not come here.

#ifndef QPTR_LEGALIZE_DISTANCES_H_
#define QPTR_LEGALIZE_DISTANCES_H_

#include <cstdint>
#include <optional>

#include "legalize/editing.h"
#include "legalize/encodings.h"
#include "qptr/builder.h"
#include "qptr/id_map.h"

namespace qptr::ir {

class Distances {
 public:
  Distances(Builder& builder, const Places& places, Encodings& encodings);

  // Emits a comparison or a difference of such integers, or a difference over a constant. Says
  // whether the instruction was one.
  bool Rewrite(const Instruction& instruction);
  // Whether a value has lost a use that way.
  bool IsBypassed(Id value) const { return bypassed_.contains(value); }

 private:
  struct Offsets {
    Linear left, right;
    int64_t unit = 1;  // Divides both.
    bool is_wide = false;
  };
  // A difference is `count` times `unit` bytes.
  struct Difference {
    Id count = 0;
    int64_t unit = 1;
  };

  std::optional<Offsets> OffsetsOf(const Instruction& user);
  Id Emit(const Linear& bytes, const Offsets& offsets);
  Id Apply(Op op, Id type, Id value, int64_t constant);
  bool Subtract(const Instruction& difference);
  bool Divide(const Instruction& quotient);

  Builder& builder_;
  Module& module_;
  const Places& places_;
  Encodings& encodings_;
  IdMap<Id> pointers_;  // By their integers.
  IdMap<Difference> differences_;
  IdMap<Id> bypassed_;
};

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_DISTANCES_H_
