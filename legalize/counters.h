// Keeps one of the counters of a converted Kernel's loop that always agree.
//
// LLVM gives each array that a loop walks a pointer of its own. Once those are indices, several
// start at one value and take the same steps.

#ifndef QPTR_LEGALIZE_COUNTERS_H_
#define QPTR_LEGALIZE_COUNTERS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Leaves any other module alone. Says whether the module changed.
bool MergeCounters(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_COUNTERS_H_
