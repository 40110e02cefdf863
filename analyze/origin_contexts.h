// Provenance with call sites. Internal.
//
// It solves a draft in which calls have copies of their functions, local variables included. A
// value then has what any of its copies has. So a call's result may have less than its function's.

#ifndef QPTR_ANALYZE_ORIGIN_CONTEXTS_H_
#define QPTR_ANALYZE_ORIGIN_CONTEXTS_H_

#include "analyze/origin_table.h"
#include "analyze/roots.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// If the draft takes too long to solve, the calls are not told apart.
OriginTable SolveOriginsInContexts(const Module& module, const CallGraph& calls, const Roots& roots,
                                   ProvenanceModel model);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_ORIGIN_CONTEXTS_H_
