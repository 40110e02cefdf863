// What specialization constants are if the host gives them no value. Internal.

#ifndef QPTR_QPTR_DEFAULT_VALUES_H_
#define QPTR_QPTR_DEFAULT_VALUES_H_

#include <cstdint>

#include "qptr/module.h"

namespace qptr::ir {

// The bits of an integer or boolean constant. A part of its expression that is undefined, or that
// lies past a bound on the work, counts as 1: the output is right at every value, and this one only
// gives shapes their nominal sizes.
uint64_t DefaultValue(const Module& module, Id constant);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_DEFAULT_VALUES_H_
