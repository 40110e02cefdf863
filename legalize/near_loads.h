// Brings together a converted Kernel's loads of neighbors in a buffer, as of a node's members. C
// reads each where it is needed, and a driver joins loads only within a block. Neighbors have the
// very same indices, and fit into one load.
//
// A load moves up to its neighbor only if each runs exactly when the other does, and nothing
// between them could change the bytes or order them. So no load runs that did not before.

#ifndef QPTR_LEGALIZE_NEAR_LOADS_H_
#define QPTR_LEGALIZE_NEAR_LOADS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Says whether the module changed.
bool GatherNearLoads(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_NEAR_LOADS_H_
