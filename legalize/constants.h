// Moves constants that hold or depend on pointers into the functions that use them, where they can
// be rewritten like any other value. An initializer with such a value becomes a store.

#ifndef QPTR_LEGALIZE_CONSTANTS_H_
#define QPTR_LEGALIZE_CONSTANTS_H_

#include "qptr/module.h"

namespace qptr::ir {

void SinkPointerConstants(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_CONSTANTS_H_
