// Replaces vectors that Vulkan lacks by arrays. Internal.

#ifndef QPTR_KERNEL_LONG_VECTORS_H_
#define QPTR_KERNEL_LONG_VECTORS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// A vector of 8 or 16 becomes an array of vectors of 4. One of another length that Vulkan lacks,
// or of odd integers, becomes an array of scalars.
Diagnostics SplitLongVectors(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_LONG_VECTORS_H_
