// Turns each cycle of the call graph into one function with a loop, and gives it and arrays of
// run-time length the stack.

#ifndef QPTR_SIMPLIFY_RECURSION_H_
#define QPTR_SIMPLIFY_RECURSION_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs no function pointer, and the lengths of arrays in bytes. Leaves a qptr.trap where the stack
// may be full, the parts of the stack, and no merge instruction in the functions that it changes.
// If the target has no stack it refuses the arrays, and leaves the cycles to `refusals`.
Diagnostics UseStack(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_RECURSION_H_
