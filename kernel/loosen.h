// Gives a lowered Kernel flat pointers: what they declare is forgotten, and the analysis will find
// where they point.
//
// No cast, qptr.typed, qptr.index or constant expression on typed pointers is left, and no offset
// of an offset. Types that differed only in their pointers are one type. A ByVal parameter is
// copied. Merge instructions, lifetimes and other hints go. Only the parameters of kernels, which
// nothing calls any more, keep their qptr.declare. Variables keep their classes.

#ifndef QPTR_KERNEL_LOOSEN_H_
#define QPTR_KERNEL_LOOSEN_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Also gives the module the version of SPIR-V that it will have for the target.
Diagnostics LoosenPointers(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_LOOSEN_H_
