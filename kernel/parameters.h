// Spells out what the parameters of a Kernel's functions imply. Internal.

#ifndef QPTR_KERNEL_PARAMETERS_H_
#define QPTR_KERNEL_PARAMETERS_H_

#include "qptr/builder.h"
#include "qptr/call_graph.h"
#include "qptr/shape.h"

namespace qptr::ir {

// A kernel may be called, and a shader's entry point may not. So each entry point that names a
// function which is also used otherwise gets one of its own, which calls that.
void WrapCalledKernels(Builder& builder, const CallGraph& calls);

// Gives each ByVal parameter a variable, and copies its bytes there.
void CopyByValueParameters(Builder& builder, Shapes& shapes);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_PARAMETERS_H_
