// Union-find over dense numbers.

#ifndef QPTR_QPTR_DISJOINT_SETS_H_
#define QPTR_QPTR_DISJOINT_SETS_H_

#include <cstdint>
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
    while (parents_.size() <= kept || parents_.size() <= other) {
      parents_.push_back(static_cast<uint32_t>(parents_.size()));
    }
    parents_[other] = kept;
  }

 private:
  mutable std::vector<uint32_t> parents_;  // Finding shortens paths.
};

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DISJOINT_SETS_H_
