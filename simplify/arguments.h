// Passes the small local variables that hold pointers or handles by value, so that `promote` can
// take them: those that are arguments, and Private ones.
//
// The callee gets the contents as an argument, keeps them in a variable of its own, and if it may
// change them returns them with its result. That does the same because nothing else can reach the
// variable during the call: its address is only passed on whole, and never twice in one call. A
// Private variable starts in each entry point, and follows the calls to wherever it is used.

#ifndef QPTR_SIMPLIFY_ARGUMENTS_H_
#define QPTR_SIMPLIFY_ARGUMENTS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `constants` and `copies` leave. Says whether the module changed.
bool PassContentsByValue(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_ARGUMENTS_H_
