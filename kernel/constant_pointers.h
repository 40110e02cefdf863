// Lowers the constant expressions on pointers, which a lowered Kernel still has typed. Internal.

#ifndef QPTR_KERNEL_CONSTANT_POINTERS_H_
#define QPTR_KERNEL_CONSTANT_POINTERS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Leaves offsets, steps and conversions among the globals in place of chains and casts.
void LowerConstantPointers(Module& module, Shapes& shapes, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_CONSTANT_POINTERS_H_
