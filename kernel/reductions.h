// The operations that group functions combine values with. Internal.

#ifndef QPTR_KERNEL_REDUCTIONS_H_
#define QPTR_KERNEL_REDUCTIONS_H_

#include <cstdint>

#include "qptr/builder.h"

namespace qptr::ir {

struct Reduction {
  enum Identity : uint8_t { kZero, kOne, kAllOnes, kGreatest, kLeast };

  // Null for an instruction that is no reduction or scan.
  static const Reduction* Of(Op op);

  Id Combine(Builder& builder, Id a, Id b) const;
  // For a scalar type of at most 64 bits.
  Id IdentityOf(Builder& builder, Id type) const;

  Op uniform;
  Op non_uniform;
  Op operand_type;
  Op op;          // On numbers, with 1 and 0 for bools.
  uint32_t glsl;  // If `op` is OpExtInst.
  Identity identity;
};

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_REDUCTIONS_H_
