// The comparisons that are known to hold in a block or on an edge, because of the branches that
// lead there. Internal.
//
// A guard of an edge also holds in all that the edge dominates. Its values are defined above the
// edge, so they cannot be computed anew without the edge being taken again.

#ifndef QPTR_ANALYZE_RANGE_GUARDS_H_
#define QPTR_ANALYZE_RANGE_GUARDS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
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

  enum Scope : bool {
    kAll,
    kIntegersOnDemand  // None of bools, and a function's are found when they are first asked for.
  };

  RangeGuards(const ValueFlow& flow, Scope scope);

  // Visits the guards of one value, or the nearest if it has very many.
  void ForEachAt(Id value, const FlowSite& site, Visit visit) const {
    if (IsTested(value) && site.function != nullptr) ForEachIn(value, site, visit);
  }
  // Visits some of what follows for one value from a condition's being `truth`.
  void ForEachUnder(Id value, Id condition, bool truth, Visit visit) const;
  // The constants that a counter is compared with, and their neighbors.
  std::span<const uint64_t> StopsOf(Id value) const;

 private:
  static constexpr int kDeepestCondition = 4;
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct OnEdge {
    RangeGuard guard;
    Node block = 0;
    Node next = 0;

    std::tuple<Id, Node, Node> key() const { return {guard.value, block, next}; }
  };
  struct Dominating {
    RangeGuard guard;
    Node block = 0;
    uint32_t number = 0;     // Of the block, in the preorder of the dominator tree.
    uint32_t outer = kNone;  // The nearest guard of the same value that holds in `block`.

    std::pair<Id, uint32_t> key() const { return {guard.value, number}; }
  };
  // Those of one function, sorted by their keys.
  struct Table {
    std::vector<OnEdge> on_edges;
    std::vector<Dominating> dominating;
  };

  bool IsTested(Id value) const { return value < is_tested_.size() && is_tested_[value]; }
  void MarkTested(Id value);
  const Table& TableOf(const FunctionView& function) const;
  void ForEachIn(Id value, const FlowSite& site, Visit visit) const;
  void ForEachOfBranch(const FunctionView& function, Node block,
                       absl::FunctionRef<void(Node, const RangeGuard&)> visit) const;
  void ForEachImplied(Id condition, bool truth, Visit visit, int depth = kDeepestCondition) const;
  void ForEachImpliedByPhi(const Instruction& phi, bool truth, Visit visit, int depth) const;
  void AddStops(const RangeGuard& guard) const;

  const ValueFlow& flow_;
  const Module& module_;
  const Scope scope_;
  std::vector<bool> is_tested_;  // By id. No other value has a guard.
  mutable std::vector<std::optional<Table>> tables_;
  mutable absl::flat_hash_map<Id, absl::InlinedVector<uint64_t, 3>> stops_;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_RANGE_GUARDS_H_
