// Picks out the instructions that removing the flow of pointers may change. Internal.

#ifndef QPTR_LEGALIZE_FLOW_SITES_H_
#define QPTR_LEGALIZE_FLOW_SITES_H_

#include "analyze/provenance.h"
#include "analyze/roots.h"
#include "qptr/module.h"
#include "qptr/positions.h"

namespace qptr::ir {

// Leaves out what has nothing to do with pointers, what derives one from a root, and the loads and
// stores of other values through those. Takes in the label and the end of each block that gives a
// phi its pointer.
Positions FindFlowSites(const Module& module, const Roots& roots, const Provenance& provenance);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_FLOW_SITES_H_
