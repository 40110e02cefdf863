// Makes printf write to a buffer, as clspv's hosts expect. Internal.

#ifndef QPTR_KERNEL_PRINTF_H_
#define QPTR_KERNEL_PRINTF_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs loosened pointers. Leaves calls that append records to a buffer, the reflection of that
// buffer and of the strings, and no use of a string that only printf needed.
Diagnostics ConvertPrintf(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_PRINTF_H_
