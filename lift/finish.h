// Makes a module whose instructions are all SPIR-V again into a whole one. Internal.

#ifndef QPTR_LIFT_FINISH_H_
#define QPTR_LIFT_FINISH_H_

#include "qptr/module.h"

namespace qptr::ir {

// Completes the interface lists, drops the types and constants that nothing uses, orders the
// globals, and declares the capabilities, extensions and addressing model that its pointers need.
void FinishModule(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LIFT_FINISH_H_
