// Copies of a module, to try things on. Internal.

#ifndef QPTR_QPTR_DRAFT_H_
#define QPTR_QPTR_DRAFT_H_

#include "qptr/module.h"

namespace qptr::ir {

// It has the same ids, and a limit on growth of its own. Its instructions' operands still lie in
// the original, which has to outlive it. The input's words and spellings are left out.
Module DraftOf(const Module& module);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DRAFT_H_
