// Changes to a draft, on which provenance is solved before the module is ready for it. Internal.

#ifndef QPTR_SIMPLIFY_DRAFTS_H_
#define QPTR_SIMPLIFY_DRAFTS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Makes a Kernel's program-scope variables Private, since only the module's own code writes them,
// and forgets what its kernels declare.
void CloseKernels(Module& draft);

// Replaces the entry points by one that calls them with any arguments, and gives it. Kernels hand
// pointers to one another in the host's memory, and a library needs a place for its initializers.
Id JoinEntryPoints(Module& draft);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_DRAFTS_H_
