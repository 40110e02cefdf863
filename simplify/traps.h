// Makes each qptr.trap end its invocation.

#ifndef QPTR_SIMPLIFY_TRAPS_H_
#define QPTR_SIMPLIFY_TRAPS_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"
#include "qptr/options.h"

namespace qptr::ir {

// A trap notes its code and returns, and so does each caller. The entry point writes the trap
// buffer, if the target has one, and the module then gets its table of sites. Leaves no qptr.trap,
// and no merge instruction in the functions that may trap.
Diagnostics UnwindTraps(Module& module, const Target& target);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_TRAPS_H_
