// Gives each natural loop one way in and one way back, and chooses what follows it. Internal.
//
// Code on a path out of a loop may stay in the loop's body, as that before a `break` does, or come
// after the loop. It costs nothing to put one path after the loop if all others lead to it or end
// the function. Further ones cost a test of the state, and go there only if they are convergent,
// or too large to be run once for each round in which some invocation leaves.

#ifndef QPTR_STRUCTURE_LOOP_FRAMES_H_
#define QPTR_STRUCTURE_LOOP_FRAMES_H_

#include <vector>

#include "qptr/graph.h"
#include "structure/steps.h"

namespace qptr::ir::structure {

// Needs a reducible graph. Leaves a kLoop step before each header, and back edges only from its
// continue target to that step. Gives an edge from it to each step that must come after the loop.
std::vector<Edge> FrameLoops(Steps& steps, const Cycles& cycles);

}  // namespace qptr::ir::structure

#endif  // QPTR_STRUCTURE_LOOP_FRAMES_H_
