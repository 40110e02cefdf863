// Checks the invariants of a lowered module:
//
// 1. It keeps the rules that structure.h lists, and Module::Def gives the instructions that the
//    sections hold.
// 2. No typed pointer type, variable, load, store, copy, chain or pointer conversion is left,
//    except on descriptor heaps and in a Kernel's OpSpecConstantOp.
// 3. There is at most one qptr.type, and no value has a qptr.declared as its type.
// 4. The results and operands of the quasi-pointer operations, and the pointers of atomics and
//    pointer comparisons, are quasi-pointers, integers, constants and types as docs/ir.md says.
// 5. A variable is in the Function class if it is in a function, and only a Uniform one is a
//    BufferBlock. qptr.difference and qptr.length have a stride other than 0.

#ifndef QPTR_QPTR_VERIFIER_H_
#define QPTR_QPTR_VERIFIER_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

Diagnostics Verify(const Module& module);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_VERIFIER_H_
