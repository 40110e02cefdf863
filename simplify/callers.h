// Questions about the call graph, for the passes that change it. Internal.

#ifndef QPTR_SIMPLIFY_CALLERS_H_
#define QPTR_SIMPLIFY_CALLERS_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "qptr/call_graph.h"
#include "qptr/module.h"

namespace qptr::ir {

// Each largest set of functions that can all call one another, and each other function that calls
// itself.
std::vector<std::vector<Id>> FindCycles(const CallGraph& calls);

// The functions that have an instruction that `matches`, and all that may call them.
absl::flat_hash_set<Id> FunctionsThatReach(const Module& module,
                                           absl::FunctionRef<bool(const Instruction&)> matches);

// `roots`, and all that they may call.
absl::flat_hash_set<Id> FunctionsReachedFrom(const CallGraph& calls, std::span<const Id> roots);

// Whether another module may call the function. None calls into a kernel that becomes a shader.
inline bool IsLinked(const Module& module, Id function) {
  return !module.HasFlatPointers() && module.Has(function, Decoration::LinkageAttributes);
}

// The functions that stay though nothing calls them: entry points, linked ones, and those that the
// input has without a call or a pointer to them.
std::vector<Id> RootFunctions(const Module& module);

// Removes the functions that `roots` do not reach.
void KeepReachedFunctions(Module& module, std::span<const Id> roots);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_CALLERS_H_
