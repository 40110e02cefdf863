// Internal: puts derived pointers in the form that the analyses count on.

#ifndef QPTR_LEGALIZE_DERIVATIONS_H_
#define QPTR_LEGALIZE_DERIVATIONS_H_

#include "qptr/module.h"

namespace qptr::ir {

// Makes each qptr.view an offset of 0. Its number belongs to the layouts of an earlier run, and the
// next may have other views. Says whether the module changed.
bool ForgetViews(Module& module);

// Cuts long runs of indices and steps with a copy, which starts a new base. Says whether it did.
//
// Each access lists all the dynamic offsets between its pointer and its base. Bounding their number
// keeps that work, and the code that adds them up, linear.
bool CutLongDerivations(Module& module);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_DERIVATIONS_H_
