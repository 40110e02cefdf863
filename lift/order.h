// Orders the globals so that each follows what it refers to. Internal.

#ifndef QPTR_LIFT_ORDER_H_
#define QPTR_LIFT_ORDER_H_

#include "qptr/module.h"

namespace qptr::ir {

// Keeps the order that they have wherever it can. Each cycle of types gets an OpTypeForwardPointer,
// and so does a pointer member that leads to a narrow type which the module can only store.
// `is_in_order` says that none refers to itself or to a later one.
void OrderGlobals(Module& module, bool is_in_order);

}  // namespace qptr::ir

#endif  // QPTR_LIFT_ORDER_H_
