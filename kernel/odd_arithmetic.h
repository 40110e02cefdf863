// What SPIR-V's integer instructions compute, on limbs. Internal.

#ifndef QPTR_KERNEL_ODD_ARITHMETIC_H_
#define QPTR_KERNEL_ODD_ARITHMETIC_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "kernel/limbs.h"
#include "qptr/builder.h"

namespace qptr::ir {

using ReadLimbs = absl::FunctionRef<Limbs(Id)>;

// The result of a comparison, or 0 for any other instruction.
Id CompareLimbs(Builder& builder, LimbMath& math, const Instruction& instruction, ReadLimbs read);

// The result of an instruction that makes an integer of `bits` from integers, if it is known. The
// result may have another width, and is then unsigned.
std::optional<Limbs> ComputeLimbs(Builder& builder, LimbMath& math, const Instruction& instruction,
                                  uint32_t bits, ReadLimbs read);

}  // namespace qptr::ir

#endif  // QPTR_KERNEL_ODD_ARITHMETIC_H_
