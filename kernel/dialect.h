// Translates the instructions that mean something else in a Kernel, or that only a Kernel has, and
// refuses by name those that Vulkan has no form for.
//
// Needs flat pointers, and no call of OpenCL.std. Leaves only instructions that a loose shader may
// have.

#ifndef QPTR_KERNEL_DIALECT_H_
#define QPTR_KERNEL_DIALECT_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

Diagnostics TranslateDialect(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_DIALECT_H_
