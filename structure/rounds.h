// Chooses where one round of a loop ends, if the loop has convergent code. Internal.
//
// Invocations wait for each other only within a round. One that starts the next round early misses
// a barrier that the others then reach without it. So a cycle stays a natural loop only if its back
// edges cannot cause that. Otherwise it becomes a knot:
//
// - With barriers, a round ends just after each. All invocations pass the same barriers in the
//   same order, so wherever they start a round, they all come to the same one in it.
// - Without, a round ends just after each step whose post-dominator is outside the cycle. No such
//   step lies between a branch and a post-dominator in the cycle, so those two share a round.
//
// The cycles that remain within a round are then treated alike.

#ifndef QPTR_STRUCTURE_ROUNDS_H_
#define QPTR_STRUCTURE_ROUNDS_H_

#include <optional>

#include "qptr/module.h"
#include "structure/knots.h"
#include "structure/steps.h"

namespace qptr::ir::structure {

// Tying these leaves each cycle through convergent code in a natural loop. The work is linear for
// each level of such loops, and counts as growth of `module`. Gives nothing if that is exhausted,
// or if they nest past SPIR-V's limit.
std::optional<Knots> FindUnevenLoops(const Steps& steps, Module& module);

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_ROUNDS_H_
