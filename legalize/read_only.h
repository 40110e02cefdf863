// Marks NonWritable each Restrict buffer of a converted Kernel that nothing writes, so that a
// driver may read it through its faster caches.
//
// No other buffer is marked, whatever its `const` says. The host may bind it to an argument that is
// written, and drivers move a load from NonWritable memory past any store.

#ifndef QPTR_LEGALIZE_READ_ONLY_H_
#define QPTR_LEGALIZE_READ_ONLY_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Says whether the module changed.
bool MarkReadOnlyBuffers(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_READ_ONLY_H_
