// Says when a converted Kernel's load or store may change places with other code. Internal.

#ifndef QPTR_LEGALIZE_REORDERING_H_
#define QPTR_LEGALIZE_REORDERING_H_

#include "analyze/layouts.h"
#include "qptr/module.h"
#include "qptr/operations.h"

namespace qptr::ir {

// Whether a load or store in `root` is a plain one of a single storage buffer.
bool MayBeReordered(const Module& module, const Instruction& access, const Root& root);

// Whether such an access, of that kind, does the same on either side of `other`.
bool MayPass(const Module& module, const Pointers& pointers, Access::Kind kind, const Root& buffer,
             const Instruction& other);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_REORDERING_H_
