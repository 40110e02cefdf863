// Makes pointers of the functions that are passed as arguments. Internal.

#ifndef QPTR_LOWER_FUNCTION_ARGUMENTS_H_
#define QPTR_LOWER_FUNCTION_ARGUMENTS_H_

#include "qptr/module.h"

namespace qptr::ir {

// The SPIR-V LLVM translator writes `sort(compare)` with the OpFunction itself as the argument. The
// reader takes that in a module with function pointers, and this gives the call the address.
void PassFunctionsByAddress(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LOWER_FUNCTION_ARGUMENTS_H_
