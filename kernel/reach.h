// Drops the functions, variables and constants that no kernel reaches.

#ifndef QPTR_KERNEL_REACH_H_
#define QPTR_KERNEL_REACH_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs a lowered Kernel, and refuses one with no kernel. Types stay, and so do the constants that
// a host may specialize. Of the debug information, names and lines stay: the sets that describe a
// Kernel's variables are not Vulkan's.
Diagnostics DropUnreached(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_REACH_H_
