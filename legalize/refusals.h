// Reports what no module for the target can express.

#ifndef QPTR_LEGALIZE_REFUSALS_H_
#define QPTR_LEGALIZE_REFUSALS_H_

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

void RefuseRecursion(const CallGraph::Order& order, Reporter& reporter);

// Writes to read-only memory, and logical pointers that are stored where others can read them.
// `provenance` may be null if no logical pointer flows.
void RefuseStores(const Module& module, const Pointers& pointers, const Provenance* provenance,
                  Reporter& reporter);

// The accesses that the layouts have no plan for.
void RefuseAccesses(const Module& module, Layouts& layouts, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_REFUSALS_H_
