// Points out accesses of a converted kernel that are unlikely to do what its author meant.
// Internal.

#ifndef QPTR_LEGALIZE_WARNINGS_H_
#define QPTR_LEGALIZE_WARNINGS_H_

#include "analyze/layouts.h"
#include "analyze/provenance.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Gives the first of each kind: one through a pointer that only the host could have made, in a
// module with no addresses, and one that indexes a local array whose length the compiler has lost.
Diagnostics WarnOfAccesses(const Module& module, const Pointers& pointers,
                           const Provenance& provenance);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_WARNINGS_H_
