// The bits of scalars as 32-bit words, and back, with no other integer type. Internal.

#ifndef QPTR_KERNEL_BIT_PACKING_H_
#define QPTR_KERNEL_BIT_PACKING_H_

#include <cstdint>

#include "qptr/builder.h"

namespace qptr::ir {

inline constexpr uint32_t kWordBits = 32;
inline constexpr uint32_t kWidestInteger = 4096;

constexpr uint32_t WordCount(uint32_t bits) { return (bits + kWordBits - 1) / kWordBits; }

// A scalar type counts as one component.
Id ComponentType(const Module& module, Id type);
uint32_t ComponentCount(const Module& module, Id type);
Operands ComponentsOf(Builder& builder, Id value);
// Of a component: 1 for a bool, and 0 for what is no number.
uint32_t ComponentBits(const Module& module, Id type);

// The scalars lie end to end, the first in the lowest bits. The rest of the last word is zero.
Operands PackWords(Builder& builder, Words scalars);
// Bits past the last word are zero.
Operands UnpackWords(Builder& builder, Words words, Id scalar_type, uint32_t count);

// A scalar or a vector of `type`.
Id Assemble(Builder& builder, Id type, Words components);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_BIT_PACKING_H_
