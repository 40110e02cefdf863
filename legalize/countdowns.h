// Takes the countdown of bytes out of a loop. Internal.
//
// Clang ends a walk of a pointer with a count of the bytes that are left, which may need more than
// 32 bits where the number of elements does not. The loop comes to test an index again, or else to
// count rounds, which can be narrowed. A count of the way between two words goes too, if an index
// takes that way.

#ifndef QPTR_LEGALIZE_COUNTDOWNS_H_
#define QPTR_LEGALIZE_COUNTDOWNS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Says whether it changed any.
bool UndoCountdowns(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_COUNTDOWNS_H_
