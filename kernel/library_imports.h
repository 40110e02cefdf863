// The calls of OpenCL's library that clang 22 does not translate. Internal.

#ifndef QPTR_KERNEL_LIBRARY_IMPORTS_H_
#define QPTR_KERNEL_LIBRARY_IMPORTS_H_

#include "qptr/module.h"

namespace qptr::ir::library {

// `convert_half` and `convert_double` are imports, and become conversions. `any` and `all` are
// OpAny and OpAll of their integers, and get the test of each one's sign. `convert_int` of a
// uint and the like convert to their operand's own type, and become copies.
void MendUntranslatedCalls(Module& module);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_IMPORTS_H_
