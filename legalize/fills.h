// Fills a Kernel's memory by words, where LLVM calls a function of its own that sets each byte.
//
// That function is what a memset of unknown length becomes, and so is a loop that clears an array.
// In a buffer with no 8-bit storage, each of its bytes would take two atomics.

#ifndef QPTR_LEGALIZE_FILLS_H_
#define QPTR_LEGALIZE_FILLS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Needs what `loosen` leaves. Replaces the calls whose length is plainly whole words, and says
// whether there were any.
bool FillByWords(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_FILLS_H_
