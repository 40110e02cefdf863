// Takes an image instruction's derivatives beforehand, so that it may run where invocations have
// parted. Internal.

#ifndef QPTR_LEGALIZE_GRADIENTS_H_
#define QPTR_LEGALIZE_GRADIENTS_H_

#include "qptr/builder.h"

namespace qptr::ir {

// Whether the instruction takes the derivatives of its coordinate, and cannot be given them.
bool KeepsDerivatives(const Instruction& instruction);

// If the instruction samples with an implicit level of detail, emits its derivatives and gives its
// twin with explicit gradients, which is in no section and defines nothing yet. Else gives it back.
Instruction WithGradients(Builder& builder, const Instruction& instruction);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_GRADIENTS_H_
