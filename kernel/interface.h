// Makes a compute shader of each kernel, and describes to the host what it needs.
//
// Needs flat pointers and Vulkan's instructions. Leaves a loose shader with no Kernel's class,
// built-in, capability or execution mode. docs/kernels.md describes the interface.

#ifndef QPTR_KERNEL_INTERFACE_H_
#define QPTR_KERNEL_INTERFACE_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

Diagnostics BuildInterface(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_INTERFACE_H_
