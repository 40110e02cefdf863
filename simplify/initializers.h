// Turns the initializers that point to variables into stores at the start of the entry points that
// can see them. The pass `constants` would put them in every entry point, and so make each use
// those variables.

#ifndef QPTR_SIMPLIFY_INITIALIZERS_H_
#define QPTR_SIMPLIFY_INITIALIZERS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool StoreInitializersPerEntryPoint(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_INITIALIZERS_H_
