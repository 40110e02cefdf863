// Replaces the images, samplers and acceleration structures that move by numbers, and loads each
// from its descriptor again where it is used.
//
// It needs each logical pointer to be derived from a root, so it follows the removal of flow, which
// has turned a choice among pointers to handles into one among handles. It leaves no handle in a
// phi, a select, a result, a composite value or a local variable, and no number that no use needs.

#ifndef QPTR_LEGALIZE_HANDLES_H_
#define QPTR_LEGALIZE_HANDLES_H_

#include "analyze/analyses.h"
#include "qptr/diagnostic.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool NumberHandles(Module& module, Analyses& analyses, Reporter& reporter);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_HANDLES_H_
