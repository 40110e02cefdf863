// Gives every pointer a type again.
//
// Takes a legalized module and its layouts. Leaves SPIR-V: variables of the chosen types, access
// chains in place of offsets, typed or untyped as the target asks, and the capabilities, interface
// lists and forward pointers that all this needs.

#ifndef QPTR_LIFT_LIFT_H_
#define QPTR_LIFT_LIFT_H_

#include "analyze/layouts.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

Diagnostics Lift(Module& module, const Target& target, Layouts& layouts);

}  // namespace qptr::ir

#endif  // QPTR_LIFT_LIFT_H_
