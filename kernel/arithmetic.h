// The arithmetic of Kernels that Vulkan lacks, restricts or leaves undefined. Internal.

#ifndef QPTR_KERNEL_ARITHMETIC_H_
#define QPTR_KERNEL_ARITHMETIC_H_

#include "qptr/builder.h"

namespace qptr::ir {

// Whether any instruction with this opcode may have to be translated.
bool IsKernelArithmetic(Op op);

// Emits what takes the instruction's place. False if Vulkan has it as it is.
bool TranslateArithmetic(Builder& builder, const Instruction& instruction);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ARITHMETIC_H_
