#include "structure/last_arms.h"

namespace qptr::ir::structure {

LastArms::LastArms(const LoopForest& forest, const ForwardDominators& dominators,
                   absl::FunctionRef<bool(Node)> is_join)
    : forest_(forest),
      joins_(dominators.order().size(), 0),
      is_last_(dominators.order().size(), false) {
  const Nodes after_entry = dominators.order().subspan(1);
  for (const Node step : after_entry) joins_[dominators.parent(step)] += is_join(step) ? 1 : 0;
  for (const Node step : after_entry) {
    const Node header = forest.IsHeader(step) ? forest.outer(step) : forest.innermost(step);
    is_last_[step] =
        header != kNoNode && PassesOnly(is_join(step) ? 1 : 0, dominators.parent(step), header);
  }
}

// Whether the step has just so many joins, and no other follows it. An inner loop counts as one
// step.
bool LastArms::PassesOnly(uint32_t joins, Node step, Node header) const {
  const Node own = forest_.innermost(step);
  if (own != header) return is_last_[own];
  return (step == header || is_last_[step]) && joins_[step] == joins;
}

}  // namespace qptr::ir::structure
