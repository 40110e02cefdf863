// Keeps entry points from coming to use each other's variables.
//
// The facts about a function or a variable hold for all entry points at once, and so would a switch
// that is made from them. Where that would name another entry point's variable, each entry point
// gets its own copy of every shared function and every Private or Workgroup variable that a pointer
// or a handle passes through. No two of them ever see the same instance of such a variable, so that
// changes nothing else. The functions that no entry point reaches count as one more.
//
// This has no budget but the limit on growth. It needs what `constants` and `copies` leave.

#ifndef QPTR_SIMPLIFY_ENTRY_POINTS_H_
#define QPTR_SIMPLIFY_ENTRY_POINTS_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

// Says whether the module changed.
bool SeparateEntryPoints(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_ENTRY_POINTS_H_
