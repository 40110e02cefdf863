// Internal: the instructions that `Pointers` is built from.

#ifndef QPTR_ANALYZE_POINTER_SITES_H_
#define QPTR_ANALYZE_POINTER_SITES_H_

#include <cstdint>
#include <vector>

#include "absl/container/fixed_array.h"
#include "analyze/places.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"

namespace qptr::ir {

// Places in the code, in order. One scan finds them all, as most passes need them anew.
class PointerSites {
 public:
  explicit PointerSites(const Module& module);
  PointerSites(const PointerSites&) = delete;
  PointerSites& operator=(const PointerSites&) = delete;

  Words derivations;
  Words starts;    // Each OpFunction, and each pointer that is not derived from another.
  Words stores;    // Each qptr.store.
  Words users;     // Whatever else may use a pointer as a value, but for calls.
  Words accesses;  // Whatever `IsAccess`.

  std::vector<uint32_t> rare_accesses;  // Those of them that are no loads or stores.

  // As `ir::IsPointer`, from a table that is small enough to stay in the cache.
  bool IsPointer(Id value) const { return value < is_pointer_.size() && is_pointer_[value] != 0; }

 private:
  absl::FixedArray<uint8_t, 1024> is_pointer_;  // By id.
  absl::FixedArray<uint32_t, 2048> positions_;  // Of all five lists.
};

Roots FindRoots(const Module& module, const CallGraph& calls, const CallGraph::Order& order,
                const Places& places, const PointerSites& sites);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_POINTER_SITES_H_
