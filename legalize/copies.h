// Turns copies into loads and stores: a few for a small copy, and a generated loop for the others.
// Kernels keep their sized copies.

#ifndef QPTR_LEGALIZE_COPIES_H_
#define QPTR_LEGALIZE_COPIES_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool ExpandCopies(Module& module, const Pointers& pointers);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_COPIES_H_
