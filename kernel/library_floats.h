// The math, common and geometric functions of OpenCL.std.

#ifndef QPTR_KERNEL_LIBRARY_FLOATS_H_
#define QPTR_KERNEL_LIBRARY_FLOATS_H_

#include "kernel/library_emitter.h"
#include "qptr/instruction.h"

namespace qptr::ir::library {

// Each takes the arguments of a call that fits its signature. One that `is_fast` may be as inexact
// as GLSL.std.450.
Id MathFunction(Emitter& e, Builtin builtin, Id type, Words arguments, bool is_fast);
// A function whose last argument points to where its second result goes.
Id TwoResultFunction(Emitter& e, Builtin builtin, Id type, Words arguments);
Id GeometricFunction(Emitter& e, Builtin builtin, Id type, Words arguments);

// OpFRem or OpFMod, which Vulkan computes from a rounded quotient.
Id ExactRemainder(Emitter& e, const Instruction& remainder);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_FLOATS_H_
