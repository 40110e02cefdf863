// Carries out the plans of the layout analysis.
//
// Afterwards each access through a logical pointer lies on a congruent node of its view, with one
// index for each array on the way, and each access through an address is aligned and has a type
// that the target allows there.

#ifndef QPTR_LEGALIZE_ACCESSES_H_
#define QPTR_LEGALIZE_ACCESSES_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

bool NeedsRewriting(const Module& module, const Layouts& layouts);
void RewriteAccesses(Module& module, Layouts& layouts);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_ACCESSES_H_
