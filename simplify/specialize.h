// Gives a function a copy for each pattern of variables that it is called with.
//
// A pattern has the variables behind each pointer and each moving handle among the arguments, also
// inside composite values. A whole variable that may stay an argument counts only by its class and
// type. Copies do the same whichever call gets which, so a pattern may be a guess: it is traced
// through values and results, and what is loaded counts as the variable that it is loaded from.
//
// Callers come first. The copies may add kCopiesPerInstruction times the module's code and
// kFreeCopies instructions; after that, a function's further patterns share one last copy.

#ifndef QPTR_SIMPLIFY_SPECIALIZE_H_
#define QPTR_SIMPLIFY_SPECIALIZE_H_

#include <cstddef>

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

inline constexpr size_t kCopiesPerInstruction = 2;
inline constexpr size_t kFreeCopies = 1024;

// Says whether the module changed.
bool SpecializeFunctions(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_SPECIALIZE_H_
