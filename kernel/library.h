// Replaces OpenCL.std, and the arithmetic of Kernels that Vulkan lacks or does less exactly.

#ifndef QPTR_KERNEL_LIBRARY_H_
#define QPTR_KERNEL_LIBRARY_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs loosened pointers. Leaves no instruction of OpenCL.std but printf, no OpFRem or OpFMod, and
// no conversion that saturates or states its rounding. In their place are core instructions,
// GLSL.std.450 on the types that Vulkan has, and calls of functions from the math library, which
// have no merge instructions. No scalar type is added but bool, 32-bit ones, and wider integers for
// those of odd widths.
//
// In a shader for Vulkan it refuses OpenCL.std instead, which the validator would let by.
Diagnostics LinkLibrary(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_LIBRARY_H_
