// Gives a local the room that its own function shows it to need. Internal.

#ifndef QPTR_KERNEL_SMALL_LOCALS_H_
#define QPTR_KERNEL_SMALL_LOCALS_H_

#include "qptr/module.h"
#include "qptr/shape.h"

namespace qptr::ir {

// LLVM's back end guesses the types of locals, and may take a pointer's for that of its pointee.
// The variable's lifetime, or an access at its start, still has the true size. It then loses its
// type.
void GrowSmallLocals(Module& module, Shapes& shapes);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_SMALL_LOCALS_H_
