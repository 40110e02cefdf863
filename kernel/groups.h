// Gives work-group and subgroup functions their Vulkan forms. Internal.

#ifndef QPTR_KERNEL_GROUPS_H_
#define QPTR_KERNEL_GROUPS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs loosened pointers, and no asynchronous copy. Leaves no OpGroup* but the non-uniform ones,
// at Subgroup scope and on types of 32 or 64 bits, and no event. Work-group functions become calls
// that use barriers and Workgroup memory.
Diagnostics ConvertGroupFunctions(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_GROUPS_H_
