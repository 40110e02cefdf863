// Takes away the local variables in which unoptimized code parks a value, as it does with each
// parameter. They are a large part of such code, which every later pass would have to go through.
//
// A variable goes if it is only stored and loaded as its type, and each load is sure to give one
// value: that of its only store, which lies in the variable's own block or stores a global.

#ifndef QPTR_KERNEL_SPILLS_H_
#define QPTR_KERNEL_SPILLS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Needs what `loosen` leaves. Says whether the module changed.
bool ForwardSpills(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_SPILLS_H_
