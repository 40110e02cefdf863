// Keeps the bytes that integers of odd widths have in memory. Internal.

#ifndef QPTR_KERNEL_ODD_MEMORY_H_
#define QPTR_KERNEL_ODD_MEMORY_H_

#include <cstdint>

#include "kernel/limbs.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"

namespace qptr::ir {

// These touch the integer's whole bytes and no more. `access` has an alignment.
Limbs LoadLimbs(Builder& builder, LimbMath& math, uint32_t bits, const Access& access);
void StoreLimbs(Builder& builder, LimbMath& math, const Limbs& value, const Access& access);

// Without Int8 or Int16, the word that holds a small integer is larger than its place in memory.
// A variable with such places loses its declared type, and is initialized with words.
void UntypeCrampedVariables(Builder& builder, const LimbMath& math, Reporter& reporter);

// The same access, `offset` bytes further on.
Access AccessAt(Builder& builder, Access access, int64_t offset);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ODD_MEMORY_H_
