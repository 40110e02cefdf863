// Lowers the constant expressions that a Kernel's pointers and layouts depend on. Internal.

#ifndef QPTR_KERNEL_CONSTANT_POINTERS_H_
#define QPTR_KERNEL_CONSTANT_POINTERS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Leaves offsets, steps and conversions among the globals in place of chains and casts.
void LowerConstantPointers(Module& module, Shapes& shapes, Reporter& reporter);

// Makes a plain constant of each integer that is computed from plain constants alone.
void FoldIntegers(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_CONSTANT_POINTERS_H_
