// Finds the accesses that need atomics so as not to race on bytes that are not their own. Internal.
//
// An access that *cuts* a word reads or changes all of it for the sake of some of its bytes. Where
// another access writes other bytes of that word, or the first one writes, both have to be atomic.
// One that becomes atomic cuts its words in turn, so accesses to parts of words are clustered by
// the words that they may share, and a cluster is *contended* as a whole: if it has a cut and a
// write. An access to whole words overlaps the bytes of the others, so the input orders it already.
//
// Aliased variables on one binding, and Workgroup blocks, lie at the same offsets. Other Aliased
// variables and addresses may lie anywhere in one another.

#ifndef QPTR_ANALYZE_CONTENTION_H_
#define QPTR_ANALYZE_CONTENTION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "analyze/layouts.h"

namespace qptr::ir {

struct Contention {
  struct Member {
    uint32_t position;
    const Allocation* allocation;
    bool needs_other_view;  // Its present one has no words for the atomics.
  };

  std::vector<Member> accesses;  // Those that are not yet known to be contended.
  bool has_addresses = false;
};

// With `everywhere`, every cluster is contended.
Contention FindContention(const Module& module, Layouts& layouts, std::span<const Plan> plans,
                          std::span<const uint32_t> through_addresses, bool everywhere);

// Whether an address can be used to reach `size` bytes and no more.
bool HasNarrowAddressAccess(const Module& module, Layouts& layouts, uint32_t size);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_CONTENTION_H_
