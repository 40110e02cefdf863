// Refuses by name what a Kernel may have and no Vulkan shader can. Internal.

#ifndef QPTR_KERNEL_UNSUPPORTED_H_
#define QPTR_KERNEL_UNSUPPORTED_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// For a module in which all else is translated.
void RefuseUnsupported(const Module& module, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_UNSUPPORTED_H_
