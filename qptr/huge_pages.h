// Internal: room for the arrays that grow with a module.

#ifndef QPTR_QPTR_HUGE_PAGES_H_
#define QPTR_QPTR_HUGE_PAGES_H_

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace qptr::ir {

// Asks the system to back new memory with huge pages, if there is very much of it. Faulting in
// small ones takes a fifth of the time on a module of a million instructions.
inline void AdviseHugePages(void* start, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  // Glibc mostly maps a block of this size by itself, so the advice ends when the block does.
  constexpr size_t kLeastBytes = 16 * kHugePage;
  // It is only advice, so a refusal changes nothing.
  if (bytes >= kLeastBytes && std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

template <typename T>
void ReserveHuge(std::vector<T>& array, size_t count) {
  if (count <= array.capacity()) return;
  array.reserve(count);
  AdviseHugePages(array.data(), count * sizeof(T));
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_HUGE_PAGES_H_
