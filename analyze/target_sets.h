// The lists of targets that the provenance analysis meets, numbered and shared. Internal.
//
// Most nodes have one of a few lists. So passing facts on is copying or comparing a number.

#ifndef QPTR_ANALYZE_TARGET_SETS_H_
#define QPTR_ANALYZE_TARGET_SETS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "analyze/hash_index.h"
#include "analyze/offsets.h"
#include "analyze/origins.h"

namespace qptr::ir {

using TargetSet = uint32_t;  // Zero is the empty one.
using TargetSpan = std::span<const PointerTarget>;

inline uint64_t HashOf(uint64_t seed, const Offsets& offsets) {
  const uint64_t start = Stir(seed << 32 | offsets.stride, offsets.anchor);
  return Stir(Stir(start, offsets.least), offsets.greatest);
}

class TargetSets {
 public:
  struct Joined {
    TargetSet set;
    bool has_spread;  // Some target of the first set has more offsets in it.
  };

  // It takes its work, and the memory that it keeps, from `steps`.
  TargetSets(size_t expected, int64_t& steps);

  // By root. It lasts as long as this does.
  TargetSpan operator[](TargetSet set) const { return {sets_[set].first, sets_[set].size}; }

  // For targets that are in order. Two numbers for one list cost a little time, and nothing else.
  TargetSet Of(TargetSpan targets);
  TargetSet Of(const PointerTarget& target) { return Of(TargetSpan(&target, 1)); }
  // Never searches for an equal list.
  TargetSet OfNew(TargetSpan targets);
  TargetSet OfStart(Id root) { return OfNew(std::array{PointerTarget{root, {}}}); }

  // The same targets, each at the offsets that `change(const PointerTarget&)` gives.
  template <typename Change>
  TargetSet Map(TargetSet set, Change change) {
    scratch_.clear();
    bool is_same = true;
    for (const PointerTarget& target : (*this)[set])
      is_same &= scratch_.emplace_back(target.root, change(target)).offsets == target.offsets;
    steps_ -= sets_[set].size;
    return is_same ? set : Of(scratch_);
  }

  // The same targets, each at any offset.
  TargetSet Blurred(TargetSet set) {
    return sets_[set].blurred != kUnknown ? sets_[set].blurred : Blur(set);
  }
  bool IsBlurred(TargetSet set) const { return sets_[set].blurred == set; }

  Joined Join(TargetSet first, TargetSet second) {
    if (first == 0 || second == 0 || first == second) return {first | second, false};
    Recent& recent = recent_[Stir(0, uint64_t{first} << 32 | second) % recent_.size()];
    if (recent.first != first || recent.second != second)
      recent = {first, second, Merge(first, second)};
    return recent.joined;
  }
  // Lifts each bound in which a target of `set` has outgrown what it had in `before`.
  TargetSet Widened(TargetSet set, TargetSet before);

 private:
  static constexpr TargetSet kUnknown = ~0U;

  struct Entry {
    const PointerTarget* first;
    uint32_t size;
    TargetSet blurred;
  };

  struct Recent {
    TargetSet first;
    TargetSet second;
    Joined joined;
  };

  TargetSet Blur(TargetSet set);
  Joined Merge(TargetSet first, TargetSet second);

  int64_t& steps_;
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<Entry> sets_;
  HashIndex index_;
  std::array<Recent, 512> recent_ = {};
  Targets scratch_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_TARGET_SETS_H_
