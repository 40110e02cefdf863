// Clears away what a pass has left without a purpose.

#ifndef QPTR_QPTR_DEAD_CODE_H_
#define QPTR_QPTR_DEAD_CODE_H_

#include "absl/functional/function_ref.h"
#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir {

// Removes the values that nothing with an effect depends on, among those that `may_go`: results of
// pure instructions and phis, plain loads, parameters, the results of functions, and local
// variables that are only written, with their stores. Debug information keeps no value alive.
void RemoveDeadValues(Module& module, absl::FunctionRef<bool(const Instruction&)> may_go);

// Removes the names, annotations, interface entries and debug information of what is no longer
// defined.
void ForgetUndefined(Module& module);

// Gives each function of the module's code the type that its result and parameters call for.
void MatchFunctionTypes(Builder& builder);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DEAD_CODE_H_
