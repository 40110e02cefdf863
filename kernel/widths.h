// Replaces the vectors and integers that Vulkan lacks. Internal.

#ifndef QPTR_KERNEL_WIDTHS_H_
#define QPTR_KERNEL_WIDTHS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs loosened pointers. Leaves only vectors of 2 to 4 components and integers of 8, 16, 32 and
// 64 bits, and no width that the module did not have, other than 32. Memory keeps its bytes, and
// structs and arrays their offsets and sizes.
Diagnostics RemoveOddWidths(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_WIDTHS_H_
