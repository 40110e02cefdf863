// Moves the test of a converted Kernel's loop back to its start.
//
// LLVM rotates `while (c) body` into `if (c) do body while (c)`. On a GPU that costs a second
// branch, and a second copy of each value that leaves the loop. This undoes it for a loop of one
// block, where the outer test plainly holds only if the inner one would for the starting values.

#ifndef QPTR_LEGALIZE_UNROTATE_H_
#define QPTR_LEGALIZE_UNROTATE_H_

#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Leaves any other module alone. Says whether the module changed.
bool UnrotateLoops(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_UNROTATE_H_
