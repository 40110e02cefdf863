// Mends what LLVM's back end gets wrong in the code of ordinary programs. Internal.

#ifndef QPTR_LOWER_BACK_END_SLIPS_H_
#define QPTR_LOWER_BACK_END_SLIPS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Up to LLVM 22, a phi may name the pair that a compare-exchange gives instead of its old value,
// the mask that widens a bool may take a source of another width, and a workgroup's barrier has its
// memory's scope as the scope of execution. Constant chains have a slip too: see byte_chains.h.
// This needs a module as the reader gives it, and leaves those of other generators alone.
void MendBackEndSlips(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_BACK_END_SLIPS_H_
