// Union-find over dense numbers.

#ifndef QPTR_QPTR_DISJOINT_SETS_H_
#define QPTR_QPTR_DISJOINT_SETS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace qptr::ir {

// Every number starts alone, and costs nothing until it is joined.
class DisjointSets {
 public:
  uint32_t Find(uint32_t member) const {
    while (member < parents_.size() && parents_[member] != member) {
      member = parents_[member] = parents_[parents_[member]];
    }
    return member;
  }

  // The joined set keeps the representative of `kept`.
  void Join(uint32_t kept, uint32_t other) {
    kept = Find(kept);
    other = Find(other);
    if (const size_t last = std::max(kept, other); last >= parents_.size()) Grow(last);
    parents_[other] = kept;
  }

 private:
  void Grow(size_t last) {
    constexpr size_t kSpareMembers = 32;
    const size_t first = parents_.size();
    parents_.resize(last + last / 2 + kSpareMembers);
    std::iota(parents_.begin() + first, parents_.end(), first);
  }

  mutable std::vector<uint32_t> parents_;  // Finding shortens paths.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DISJOINT_SETS_H_
