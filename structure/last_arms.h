// Finds the steps from which control gets to the end of a loop's round just by leaving the
// constructs that it is in, with no join to get past. Internal.
//
// It goes by the dominators, and may err about nested loops. That costs only a worse choice.

#ifndef QPTR_STRUCTURE_LAST_ARMS_H_
#define QPTR_STRUCTURE_LAST_ARMS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "qptr/graph.h"
#include "qptr/loops.h"
#include "structure/forward_dominators.h"
#include "structure/tables.h"

namespace qptr::ir::structure {

class LastArms {
 public:
  // `is_join` says whether several ways meet at a step, before the end of a round.
  LastArms(const LoopForest& forest, const ForwardDominators& dominators,
           absl::FunctionRef<bool(Node)> is_join);

  // For a step in the loop of `header`, or in one within that.
  bool EndsRound(Node step, Node header) const { return PassesOnly(0, step, header); }

 private:
  bool PassesOnly(uint32_t joins, Node step, Node header) const;

  const LoopForest& forest_;
  Table<uint32_t> joins_;  // Among each step's children.
  Table<bool> is_last_;  // No join follows what the step dominates. A header is in its outer loop.
};

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_LAST_ARMS_H_
