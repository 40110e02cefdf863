// Mends the constant chains in which LLVM's back end counts bytes as if they were elements.
// Internal.

#ifndef QPTR_LOWER_BYTE_CHAINS_H_
#define QPTR_LOWER_BYTE_CHAINS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Up to LLVM 22, `&table[2]` in an initializer is a chain on the whole table with the indices 0 and
// 8, whose result points to a byte. This gives such a chain a cast to bytes as its base. It needs a
// module as the reader gives it.
void MendByteChains(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_BYTE_CHAINS_H_
