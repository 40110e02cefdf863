// Offsets and addresses as integers that are as wide as a pointer, and wrap as one does. Internal.
//
// No capability is added for them: without Int64, eight bytes are two words.

#ifndef QPTR_CHECKS_DISTANCES_H_
#define QPTR_CHECKS_DISTANCES_H_

#include <cstdint>

#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir::checks {

// The sum of a value, if that is not 0, and a constant. Adding constants emits nothing.
struct Distance {
  Distance Plus(int64_t bytes) const { return {value, constant + static_cast<uint64_t>(bytes)}; }

  Id value = 0;
  uint64_t constant = 0;
};

// Each member emits what it says.
class Distances {
 public:
  explicit Distances(Builder& builder);

  Id type();
  uint32_t size() const { return form_ == kWord ? 4 : 8; }

  Distance AddressOf(Id pointer) { return {builder_.Emit(Op::QToAddress, type(), {pointer})}; }
  Distance FromWord(Id word);
  // Adds `index`, which has a sign, times `stride`.
  Distance Step(Distance from, Id index, uint32_t stride);

  // As one value of `type()`.
  Id Whole(Distance distance);
  Id LowWord(Distance distance);
  Id HighWord(Id whole);
  // Whether it is greater than a word, both without sign.
  Id IsAbove(Id whole, Id word);

 private:
  enum Form : uint8_t { kWord, kLong, kPair };

  Id Join(Id low, Id high);
  Id WordOf(Id pair, uint32_t number);
  Id Add(Id a, Id b);
  Id TwoWords() { return builder_.Global(Op::TypeStruct, 0, {builder_.Uint(), builder_.Uint()}); }

  Builder& builder_;
  const Form form_;
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_DISTANCES_H_
