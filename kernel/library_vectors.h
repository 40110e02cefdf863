// The instructions of OpenCL.std that move lanes: loads, stores, shuffles and selections.

#ifndef QPTR_KERNEL_LIBRARY_VECTORS_H_
#define QPTR_KERNEL_LIBRARY_VECTORS_H_

#include "kernel/library_emitter.h"
#include "qptr/instruction.h"

namespace qptr::ir::library {

// Each takes the arguments of a call that fits its signature.
Id LoadLanes(Emitter& e, Builtin builtin, Id type, Words arguments);
void StoreLanes(Emitter& e, Builtin builtin, Words arguments);
Id ShuffleLanes(Emitter& e, Id type, Words arguments);
Id SelectLanes(Emitter& e, Builtin builtin, Id type, Words arguments);

// Stores them one after another, counting on no more than a scalar's alignment.
void StoreScalars(Emitter& e, Id pointer, Words scalars);

}  // namespace qptr::ir::library

#endif  // QPTR_KERNEL_LIBRARY_VECTORS_H_
