// Builds the graph of the provenance analysis for a module as it stands, and solves it. Internal.

#ifndef QPTR_ANALYZE_ORIGIN_SOLVER_H_
#define QPTR_ANALYZE_ORIGIN_SOLVER_H_

#include "analyze/origin_table.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// All calls of a function share its facts, whatever `model` says of call sites. Without fields,
// only memory is merged, and pointers keep their offsets.
OriginTable SolveOrigins(const Module& module, const CallGraph& calls, const Roots& roots,
                         ProvenanceModel model);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_SOLVER_H_
