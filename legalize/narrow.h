// Computes a converted Kernel's 64-bit integers in 32 bits, where that gives the same results.
// OpenCL's size_t has 64 bits, and a GPU takes from two to hundreds of instructions for each step.
//
// - The low word of a sum, product, left shift, bitwise operation or choice depends only on those
//   of its operands. It is all that a truncation takes.
// - It is also all that an index into a variable or buffer takes: no allocation has 4 GiB, and
//   lifting adds the indices of an access modulo 2^32. A check of bounds has its own uses of the
//   index, which keep every bit that they can tell apart.
// - A comparison, quotient, right shift or conversion needs only the low words of operands that fit
//   in them. That is proved, and rests on no promise about wrapping.
//
// Any other use needs the whole value, and so do those that it is computed from. That spreads
// backward, once over each operand. No value is computed in both widths, and memory stays as it is.

#ifndef QPTR_LEGALIZE_NARROW_H_
#define QPTR_LEGALIZE_NARROW_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Leaves any other module alone. Says whether the module changed.
bool NarrowIntegers(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_NARROW_H_
