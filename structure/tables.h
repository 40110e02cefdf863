// Tables by block, step or piece, which take few allocations or none. Internal.

#ifndef QPTR_STRUCTURE_TABLES_H_
#define QPTR_STRUCTURE_TABLES_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/container/inlined_vector.h"
#include "qptr/graph.h"

namespace qptr::ir::structure {

inline constexpr size_t kUsualSteps = 32;

// Numbers in it have no value unless the constructor is given one.
template <typename T>
using Table = absl::FixedArray<T, kUsualSteps>;

template <typename T>
using List = absl::InlinedVector<T, kUsualSteps>;

// Many short lists in one array. Each is named by a number that starts as kNoNode.
template <typename Item>
class LinkedLists {
 public:
  size_t size() const { return entries_.size(); }

  // Each list is a ring, which is held by its last entry.
  void Add(uint32_t& list, const Item& item) {
    const uint32_t added = entries_.size();
    if (added == 0) entries_.reserve(kUsualSteps);
    const uint32_t first = list == kNoNode ? added : std::exchange(entries_[list].next, added);
    entries_.push_back({item, first});
    list = added;
  }
  template <typename Visit>
  void ForEach(uint32_t list, Visit visit) const {
    if (list == kNoNode) return;
    uint32_t at = list;
    do {
      at = entries_[at].next;
      visit(entries_[at].item);
    } while (at != list);
  }

 private:
  struct Entry {
    Item item;
    uint32_t next = 0;
  };

  std::vector<Entry> entries_;
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_TABLES_H_
