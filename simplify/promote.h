// Turns the Function variables that hold pointers, handles or a converted Kernel's integers of 64
// bits into values, field by field.
//
// Bytes that are accessed as several types, or at a dynamic index, stay in memory, and so does all
// of a variable whose address is used as a value. What was never written reads as zero. A
// DebugDeclare becomes a DebugValue wherever a field changes. Control flow stays as it is, with or
// without merges.
//
// A variable's address may be kept in another, so this takes up to kPromotionRounds rounds. A
// function that would need phis out of proportion to its size is left alone.

#ifndef QPTR_SIMPLIFY_PROMOTE_H_
#define QPTR_SIMPLIFY_PROMOTE_H_

#include "analyze/analyses.h"
#include "qptr/module.h"

namespace qptr::ir {

inline constexpr int kPromotionRounds = 4;

// Needs what `constants` and `copies` leave. Says whether the module changed.
bool PromoteLocals(Module& module, Analyses& analyses);

}  // namespace qptr::ir

#endif  // QPTR_SIMPLIFY_PROMOTE_H_
