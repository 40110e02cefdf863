// Carries the matrix layout beside each pointer that may have several. Internal.
//
// The layout is a number, its *code*, which goes through phis, selects, parameters and results of
// its own. A composite value or a variable that holds such pointers gets a *shadow* of the same
// type, and what is done to the one is done to the other. There each of them lies moved on by its
// code, so the code is the difference of the two loads. All other memory is its own shadow, which
// gives what is loaded from it the code 0.

#ifndef QPTR_LOWER_LAYOUT_CODES_H_
#define QPTR_LOWER_LAYOUT_CODES_H_

#include "lower/lowering.h"
#include "lower/pointer_graph.h"
#include "qptr/call_graph.h"

namespace qptr::ir {

// Takes a module that is not yet lowered, with its contexts propagated. Leaves the codes in the
// contexts, and some operations of the IR among the typed instructions.
void AddLayoutCodes(Lowering& lowering, const PointerGraph& graph, const CallGraph& calls);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_LAYOUT_CODES_H_
