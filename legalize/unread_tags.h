// Keeps only the offset of a pointer that lies in a kernel's own memory, if nothing reads its tag.
// A stack of pointers into one buffer then takes as many registers as a stack of indices.
//
// A load whose high word is never used reads the low word alone. A store then leaves out a high
// word that no read of its variable can overlap, which is judged modulo the strides of all its
// accesses. Nothing outside the module sees these variables, so no value changes.

#ifndef QPTR_LEGALIZE_UNREAD_TAGS_H_
#define QPTR_LEGALIZE_UNREAD_TAGS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs what `flow` leaves. Changes only a converted Kernel, and says whether it did.
bool DropUnreadTags(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_UNREAD_TAGS_H_
