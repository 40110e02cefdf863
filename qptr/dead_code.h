// Finds what keeps what alive, and clears away what a pass has left without a purpose.

#ifndef QPTR_QPTR_DEAD_CODE_H_
#define QPTR_QPTR_DEAD_CODE_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/graph.h"
#include "qptr/module.h"

namespace qptr::ir {

// From each function and global to the functions that it names, and to the ids that `is_followed`.
// Debug information names nothing.
Lists FindNamed(const Module& module, const std::vector<bool>& is_followed);
// The same for every global value but the plain numbers.
Lists FindNamed(const Module& module);

// Removes the values that nothing with an effect depends on, among those that `may_go`: results of
// pure instructions and phis, plain loads, parameters, the results of functions, and local
// variables that are only written, with their stores. Debug information keeps no value alive.
void RemoveDeadValues(Module& module, absl::FunctionRef<bool(const Instruction&)> may_go);
// The same among a list of values that has no function or parameter, which is faster. Their names
// and descriptions stay until `ForgetUndefined`.
void RemoveDeadAmong(Module& module, std::span<const Id> values);

// Removes the names, annotations, interface entries and debug information of what is no longer
// defined.
void ForgetUndefined(Module& module);

// Gives each function of the module's code the type that its result and parameters call for.
void MatchFunctionTypes(Builder& builder);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DEAD_CODE_H_
