// Replaces pointers to functions by numbers, and calls through them by direct calls.

#ifndef QPTR_SIMPLIFY_FUNCTION_POINTERS_H_
#define QPTR_SIMPLIFY_FUNCTION_POINTERS_H_

#include "absl/functional/function_ref.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Leaves nothing of SPV_INTEL_function_pointers, and no function that only a pointer named and no
// call can reach. `prepare` is given copies of the module, and does to them what provenance needs.
Diagnostics RemoveFunctionPointers(Module& module, absl::FunctionRef<void(Module&)> prepare);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_FUNCTION_POINTERS_H_
