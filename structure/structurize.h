// Gives any control flow the merge instructions that a shader needs.
//
// No block is copied, and each invocation runs the old blocks in the old order. The output grows
// linearly. Code that came from ifs, loops and switches gets them back, with no variable.
//
// Invocations that part at a branch are together again at its post-dominator:
//
// 1. Each block with several ways in is a merge block, or stands behind one, whose construct holds
//    all those ways. So within a round of the loops around it, all invocations that run a block
//    have met before it. The exceptions are a case that another falls into and a continue target
//    with several ways in, and neither is used where a barrier or a group operation would notice.
// 2. Convergent code that is on no cycle of a loop comes after that loop's merge block. So it waits
//    for all that leave the loop, in whichever round and by whichever exit.
// 3. A loop with a barrier or a group operation never starts a new round between a branch and its
//    post-dominator in that loop, unless barriers keep all invocations in step: see rounds.h.
//
// None of this asks whether a block is a post-dominator of all paths, so an early return or a trap
// that no invocation takes changes nothing. A call is as convergent as the function that it names.

#ifndef QPTR_STRUCTURE_STRUCTURIZE_H_
#define QPTR_STRUCTURE_STRUCTURIZE_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs a lowered module. Changes only the functions that branch and have no merge instruction, and
// none of a module that stays a Kernel. Those lose their unreachable blocks, and may gain Function
// variables, for pointers and handles too.
Diagnostics Structurize(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_STRUCTURE_STRUCTURIZE_H_
