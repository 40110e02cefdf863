// Rewrites atomics that the memory behind them cannot have.

#ifndef QPTR_LEGALIZE_ATOMICS_H_
#define QPTR_LEGALIZE_ATOMICS_H_

#include "analyze/layouts.h"
#include "qptr/builder.h"
#include "qptr/module.h"

namespace qptr::ir {

// Atomics on memory that no other invocation sees become plain accesses. Says whether any did.
bool RemoveLocalAtomics(Module& module, const Pointers& pointers);

// Emits `atomic` on the integer at `pointer`, of another type of the same size, and gives its
// result. Float arithmetic becomes a generated compare-exchange loop.
Id EmitAtomicAs(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                Id integer);

// The same for an integer that is wider than the atomic's scalar, which starts at its bit `bit`.
// All but a load becomes a loop.
Id EmitAtomicInWord(Builder& builder, Layouts& layouts, const Instruction& atomic, Id pointer,
                    Id integer, Id bit);

}  // namespace qptr::ir

#endif  // QPTR_LEGALIZE_ATOMICS_H_
