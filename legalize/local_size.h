// Internal: workgroup sizes, for front ends that cannot declare them.

#ifndef QPTR_LEGALIZE_LOCAL_SIZE_H_
#define QPTR_LEGALIZE_LOCAL_SIZE_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Gives the target's local size, if it has one, to each compute, task and mesh entry point that has
// none. One that has a size keeps it, since its code may count on it. Says whether any got it.
bool SupplyLocalSize(Module& module, const Target& target);

// Reports each compute entry point that has no size, which Vulkan does not allow.
Diagnostics CheckLocalSize(const Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_LOCAL_SIZE_H_
