// Makes an offset in bytes count in units of what the access promises to be aligned to, so that a
// byte-addressed buffer of words becomes an array of words.

#ifndef QPTR_LEGALIZE_REALIGN_H_
#define QPTR_LEGALIZE_REALIGN_H_

#include "analyze/layouts.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool Realign(Module& module, const Pointers& pointers);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_REALIGN_H_
