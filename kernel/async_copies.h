// Makes asynchronous copies at once. Internal.

#ifndef QPTR_KERNEL_ASYNC_COPIES_H_
#define QPTR_KERNEL_ASYNC_COPIES_H_

#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs the types and classes that the pointers declare, which give a copy its elements and the
// side that has the stride. Leaves a loop in which each invocation copies its share, and a null
// event. Waiting for the event is then a barrier.
Diagnostics ExpandAsyncCopies(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ASYNC_COPIES_H_
