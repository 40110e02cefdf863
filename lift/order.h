// Orders the globals so that each follows what it refers to. Internal.

#ifndef QPTR_LIFT_ORDER_H_
#define QPTR_LIFT_ORDER_H_

#include <vector>

#include "qptr/module.h"

namespace qptr::ir {

// Keeps the order that they have wherever it can. Each cycle of types gets an OpTypeForwardPointer,
// and so does a pointer member that leads to a narrow type which the module can only store.
std::vector<Instruction> OrderGlobals(Module& module, const std::vector<Instruction>& globals);

}  // namespace qptr::ir

#endif  // QPTR_LIFT_ORDER_H_
