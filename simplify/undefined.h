// Drops the writes that turn out to go to read-only memory, and the lengths of what has none.
//
// The pass `refusals` has reported those that could go nowhere else in the input. Any other has
// become so in one copy of its function, or by what was folded, and is undefined there if it runs.

#ifndef QPTR_SIMPLIFY_UNDEFINED_H_
#define QPTR_SIMPLIFY_UNDEFINED_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs each logical pointer to be derived from a root. Says whether the module changed.
bool DropUndefinedWrites(Module& module, const Pointers& pointers);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_UNDEFINED_H_
