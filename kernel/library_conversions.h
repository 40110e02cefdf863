// Conversions that saturate, or round in a stated way. Vulkan has neither.

#ifndef QPTR_KERNEL_LIBRARY_CONVERSIONS_H_
#define QPTR_KERNEL_LIBRARY_CONVERSIONS_H_

#include "kernel/library_emitter.h"
#include "qptr/instruction.h"
#include "qptr/module.h"
#include "spirv/unified1/spirv.hpp11"

namespace qptr::ir::library {

bool IsSpecialConversion(const Module& module, const Instruction& instruction);
// The value of one, or 0 if it does not take its types.
Id Convert(Emitter& e, const Instruction& conversion);

// The bits of the half that a float or a double rounds to, in a word.
Id HalfBits(Emitter& e, Id value, spv::FPRoundingMode mode);
// A half as a float, and back to the nearest. Values of other types stay as they are.
Id PromoteHalf(Emitter& e, Id value);
Id Demote(Emitter& e, Id type, Id value);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_CONVERSIONS_H_
