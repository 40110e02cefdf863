// Prepares the loads of handles for the removal of flow, which `handles` follows.
//
// A pointer that flows becomes an index, which must not be taken for one that the input had: it may
// differ between invocations, and the device may not allow it at all. So a handle that is loaded
// through such a pointer is marked, by a select of it or itself on an undefined condition.
//
// A handle that moves has to be told by its descriptor. So a parameter that it is loaded through is
// made to flow, by a copy.

#ifndef QPTR_SIMPLIFY_HANDLE_LOADS_H_
#define QPTR_SIMPLIFY_HANDLE_LOADS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool MarkHandleLoads(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_HANDLE_LOADS_H_
