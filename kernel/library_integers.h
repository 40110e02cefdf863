// The integer functions of OpenCL.std, built inline for any width.

#ifndef QPTR_KERNEL_LIBRARY_INTEGERS_H_
#define QPTR_KERNEL_LIBRARY_INTEGERS_H_

#include "kernel/library_emitter.h"
#include "qptr/builder.h"

namespace qptr::ir::library {

// One lane of such a function.
Id IntegerFunction(Emitter& e, Builtin builtin, const Operands& arguments);

Id Minimum(Emitter& e, Id a, Id b, bool is_signed);
Id Maximum(Emitter& e, Id a, Id b, bool is_signed);
Id Magnitude(Emitter& e, Id value);
// The number of the highest bit that is set, or -1, in 32 bits.
Id HighestBit(Emitter& e, Id value);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_INTEGERS_H_
