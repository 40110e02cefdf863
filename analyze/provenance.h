// Finds the allocations that each pointer may point into, and at which offsets.
//
// One worklist solver runs over the whole module. It follows pointers through phis, calls,
// composite values, integers and local memory. A value's flags and targets only grow; there are at
// most `kMostTargets` targets before they merge into the crowd, and offsets are widened after a
// few changes. So each value changes a bounded number of times, and the work is linear.

#ifndef QPTR_ANALYZE_PROVENANCE_H_
#define QPTR_ANALYZE_PROVENANCE_H_

#include <cstdint>
#include <vector>

#include "analyze/offsets.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

inline constexpr size_t kMostTargets = 16;

struct PointerTarget {
  bool operator==(const PointerTarget&) const = default;

  Id root;
  Offsets offsets;
};

// What a pointer, or a scalar that may hold one, can be. With nothing set, it is never defined.
struct Origins {
  enum Flag : uint8_t {
    kNull = 1,
    kSmall = 2,    // A small constant, such as the dangling pointer of an empty slice.
    kNumber = 4,   // Any other integer. As a pointer, it is an address.
    kBlurred = 8,  // Computed from the targets in a way that need not give a pointer.
    kCrowd = 16,   // Anywhere in any root of the crowd.
  };

  bool Has(Flag flag) const { return (flags & flag) != 0; }
  bool IsLogical() const { return !targets.empty() || Has(kCrowd); }
  bool MayBeAddress() const { return Has(kNumber) || (Has(kSmall) && !IsLogical()); }

  uint8_t flags = 0;
  std::vector<PointerTarget> targets;  // By root.
};

class Provenance {
 public:
  Provenance(const Module& module, const CallGraph& calls, const Roots& roots);

  // Of a pointer or a scalar; for a function, of its result.
  const Origins& Of(Id value) const {
    return origins_[value < first_node_.size() ? first_node_[value] : 0];
  }
  // Of each scalar of a value. An array's elements count once.
  std::span<const Origins> OfParts(Id value) const;

  // The roots of all pointers that have too many to list.
  const std::vector<Id>& crowd() const { return crowd_; }

  // The offsets hold if every allocation starts at a multiple of this.
  uint32_t alignment() const { return alignment_; }

 private:
  friend class ProvenanceSolver;

  std::vector<Origins> origins_;  // By node. Node 0 is never defined.
  std::vector<uint32_t> first_node_;
  std::vector<uint8_t> node_count_;
  std::vector<Id> crowd_;
  uint32_t alignment_ = 4;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_PROVENANCE_H_
