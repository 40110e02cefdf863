// Finds a place for the variables that outlive a kernel. Internal.

#ifndef QPTR_KERNEL_PROGRAM_SCOPE_H_
#define QPTR_KERNEL_PROGRAM_SCOPE_H_

#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/shape.h"

namespace qptr::ir {

// A few constants become Private variables. Otherwise all become places in one storage buffer,
// whose first contents the reflection gives. Its address is known, so those hold their pointers as
// they are, and a qptr.holds tells the analysis of each.
void PlaceProgramScope(Builder& builder, Shapes& shapes, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_PROGRAM_SCOPE_H_
