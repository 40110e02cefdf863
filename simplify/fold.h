// Folds what chooses a pointer or a handle, where the choice is a constant: selects, phis with one
// value, parts of composites that were just put together, and whatever comes from a branch that is
// never taken. Control flow stays as it is. A specialization constant is no constant here.

#ifndef QPTR_SIMPLIFY_FOLD_H_
#define QPTR_SIMPLIFY_FOLD_H_

#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool FoldChoices(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_FOLD_H_
