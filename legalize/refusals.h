// Reports what no module for the target can express.

#ifndef QPTR_LEGALIZE_REFUSALS_H_
#define QPTR_LEGALIZE_REFUSALS_H_

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

void RefuseRecursion(const CallGraph::Order& order, Reporter& reporter);

// Whether RefuseStores may find more with provenance than without.
bool StoresNeedProvenance(const Module& module, const Pointers& pointers);

// Writes to read-only memory, and logical pointers that are stored where others can read them.
// `provenance` may be null if it is not needed.
void RefuseStores(const Module& module, const Pointers& pointers, const Provenance* provenance,
                  Reporter& reporter);

// The accesses that the layouts have no plan for.
void RefuseAccesses(const Module& module, Layouts& layouts, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_REFUSALS_H_
