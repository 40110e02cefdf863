// Internal: decorations that promise something of the input's accesses, but not of the output's.

#ifndef QPTR_LEGALIZE_PROMISES_H_
#define QPTR_LEGALIZE_PROMISES_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs the layouts of the present code. Leaves no RelaxedPrecision on memory that holds the bits
// of another type, no NonReadable where a store becomes atomics, and no Restrict on memory that
// is accessed as another type, as through a view. A buffer whose volatile accesses become atomics
// is Volatile.
void ReviseDecorations(Module& module, Layouts& layouts);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_PROMISES_H_
