// Cuts long runs of indices and steps with a copy, which starts a new base.
//
// Each access lists all the dynamic offsets between its pointer and its base. Bounding their number
// keeps that work, and the code that adds them up, linear.

#ifndef QPTR_LEGALIZE_DERIVATIONS_H_
#define QPTR_LEGALIZE_DERIVATIONS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool CutLongDerivations(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_DERIVATIONS_H_
