// Turns integer arithmetic on addresses back into offsets from a pointer, so that a program written
// with integers shows its fields. Needs a module in which no logical pointer is an integer.

#ifndef QPTR_LEGALIZE_ADDRESSES_H_
#define QPTR_LEGALIZE_ADDRESSES_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool RecoverAddressArithmetic(Module& module, const Pointers& pointers);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_ADDRESSES_H_
