// The operations that work on each component alike. Internal.

#ifndef QPTR_TESTS_FUZZ_REFERENCE_ARITHMETIC_H_
#define QPTR_TESTS_FUZZ_REFERENCE_ARITHMETIC_H_

#include <array>
#include <cstdint>
#include <optional>

#include "spirv/unified1/spirv.hpp11"

namespace qptr::fuzz::reference {

constexpr uint64_t LowBits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

// An integer of `size` bytes, read as two's complement.
constexpr int64_t AsSigned(uint64_t bits, uint64_t size) {
  const uint64_t sign = uint64_t{1} << (8 * size - 1);
  return static_cast<int64_t>((bits ^ sign) - sign);
}

// The first operand has `size` bytes, and the caller cuts the result to its own. For an atomic, the
// first operand is what memory holds, and so is the result. Nothing if it is unknown or undefined.
std::optional<uint64_t> Compute(spv::Op op, const std::array<uint64_t, 4>& operands, uint64_t size);

}  // namespace qptr::fuzz::reference

#endif  // QPTR_TESTS_FUZZ_REFERENCE_ARITHMETIC_H_
