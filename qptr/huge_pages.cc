#include "qptr/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace qptr::ir {

// It is only advice, so a refusal changes nothing.
void AdviseHugePages(void* start, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

}  // namespace qptr::ir
