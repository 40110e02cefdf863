// Finds the functions that each call through a pointer may call. Internal.
//
// Provenance follows only pointers to variables, and only direct calls. So it is asked about a
// draft of the module, in which each function's address is a variable and each call goes to the
// targets found so far. That repeats until it finds no more, starting from none.

#ifndef QPTR_SIMPLIFY_CALL_TARGETS_H_
#define QPTR_SIMPLIFY_CALL_TARGETS_H_

#include "absl/functional/function_ref.h"
#include "qptr/module.h"
#include "simplify/indirect_calls.h"

namespace qptr::ir {

// `prepare` does to a draft what provenance needs done.
CallTargets FindCallTargets(const Module& module, absl::FunctionRef<void(Module&)> prepare);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_CALL_TARGETS_H_
