// Gives a Kernel's atomics, barriers and fences the scopes and semantics that Vulkan has. Internal.

#ifndef QPTR_KERNEL_SYNCHRONIZATION_H_
#define QPTR_KERNEL_SYNCHRONIZATION_H_

#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

// Whether it is an atomic, a barrier or a fence.
bool Synchronizes(Op op);

// Emits what takes the instruction's place. False if it is none of those.
bool TranslateSynchronization(Builder& builder, const Instruction& instruction, Reporter& reporter);

// Whether a translated instruction orders the accesses to buffers.
bool OrdersBuffers(const Module& module, const Instruction& instruction);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_SYNCHRONIZATION_H_
