// Joins a converted Kernel's narrow stores that fill a word of a buffer, as those of a pixel's
// channels do. Where a buffer has no 8- or 16-bit storage, each would be two atomics.
//
// The stores lie in one block, with nothing between them that could see the word or order it. The
// new store stands where the last one did.

#ifndef QPTR_LEGALIZE_JOINED_STORES_H_
#define QPTR_LEGALIZE_JOINED_STORES_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Says whether the module changed.
bool JoinNarrowStores(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_JOINED_STORES_H_
