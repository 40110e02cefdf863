// Internal: room for the arrays that grow with a module.

#ifndef QPTR_QPTR_HUGE_PAGES_H_
#define QPTR_QPTR_HUGE_PAGES_H_

#include <cstddef>
#include <vector>

namespace qptr::ir {

// Asks the system to back the whole huge pages among these bytes as such. With small pages, a large
// module spends a fifth of its time on faults and on translating addresses.
void AdviseHugePages(void* start, size_t bytes);

// As `reserve`, with that advice.
template <typename Item>
void ReserveLarge(std::vector<Item>& items, size_t count) {
  if (count <= items.capacity()) return;
  items.reserve(count);
  AdviseHugePages(items.data(), count * sizeof(Item));
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_HUGE_PAGES_H_
