// Connects the stores of handles in local variables with the loads that may read them. Internal.

#ifndef QPTR_ANALYZE_HANDLE_MEMORY_H_
#define QPTR_ANALYZE_HANDLE_MEMORY_H_

#include "analyze/layouts.h"
#include "analyze/leaves.h"
#include "analyze/offsets.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// The offsets that a place may have in its allocation.
Offsets OffsetsOf(const Module& module, const Place& place);

// A handle whose bytes are copied may come out wherever the same entry point loads a handle from
// bytes that were stored. Any other reading of its bytes is reported.
void ConnectHandleMemory(const Module& module, const Pointers& pointers, LeafGraph& graph,
                         Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_HANDLE_MEMORY_H_
