// Lets cooperative matrices be loaded from, and stored to, memory of any type.
//
// The pointer of such an instruction only says where the matrix starts and what its stride counts.
// Where the memory does not have the pointer's type, the pointer becomes one to words and the
// stride is rescaled. Vulkan wants both aligned to a row or to 16 bytes, so nothing is lost.

#ifndef QPTR_LEGALIZE_RUNS_H_
#define QPTR_LEGALIZE_RUNS_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Needs each logical pointer to be derived from a root. Says whether the module changed.
bool RunOverWords(Module& module, const Pointers& pointers);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_RUNS_H_
