// The comparisons that are known to hold in a block or on an edge, because of the branches that
// lead there. Internal.
//
// A guard of an edge also holds in all that the edge dominates. Its values are defined above the
// edge, so they cannot be computed anew without the edge being taken again.

#ifndef QPTR_ANALYZE_RANGE_GUARDS_H_
#define QPTR_ANALYZE_RANGE_GUARDS_H_

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "analyze/value_flow.h"

namespace qptr::ir {

// `value` compares so with `other`, or if that is zero, with `literal`.
struct RangeGuard {
  Id value = 0;
  Op comparison = Op::Nop;
  Id other = 0;
  uint64_t literal = 0;
};

// Values are named by their `ValueFlow::SourceOf`.
class RangeGuards {
 public:
  using Visit = absl::FunctionRef<void(const RangeGuard&)>;

  explicit RangeGuards(const ValueFlow& flow);

  // Visits the guards of one value, or the nearest if it has very many.
  void ForEachAt(Id value, const FlowSite& site, Visit visit) const;
  // Visits some of what follows from a condition's being `truth`.
  void ForEachImplied(Id condition, bool truth, Visit visit, int depth = kDeepestCondition) const;
  // The constants that a counter is compared with, and their neighbors.
  std::span<const uint64_t> StopsOf(Id value) const;

 private:
  static constexpr int kDeepestCondition = 4;
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct Dominating {
    RangeGuard guard;
    Node block = 0;
    uint32_t outer = kNone;  // The nearest guard of the same value that holds in `block`.
  };
  using ValueIn = std::pair<Id, const FunctionView*>;

  void AddFunction(const FunctionView& function);
  void ForEachOfBranch(const FunctionView& function, Node block,
                       absl::FunctionRef<void(Node, const RangeGuard&)> visit) const;
  void ForEachImpliedByPhi(const Instruction& phi, bool truth, Visit visit, int depth) const;
  void AddStops(const RangeGuard& guard);

  const ValueFlow& flow_;
  const Module& module_;
  // In the preorder of the dominator tree.
  absl::flat_hash_map<ValueIn, std::vector<Dominating>> dominating_;
  // By value, and the labels of the edge.
  absl::flat_hash_map<std::tuple<Id, Id, Id>, std::vector<RangeGuard>> on_edges_;
  absl::flat_hash_map<Id, std::vector<uint64_t>> stops_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGE_GUARDS_H_
