// Finds the calls that end a program, such as C's `abort` and Rust's panics.

#ifndef QPTR_KERNEL_ABORTS_H_
#define QPTR_KERNEL_ABORTS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// Needs what `loosen` leaves. Puts a qptr.trap in place of each call of an import that
// OpUnreachable follows, and drops what only those calls needed.
Diagnostics MarkAborts(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ABORTS_H_
