// Arithmetic on the lowest bits of a word. Internal.

#ifndef QPTR_ANALYZE_INTEGER_BITS_H_
#define QPTR_ANALYZE_INTEGER_BITS_H_

#include <cstdint>

namespace qptr::ir::bits {

constexpr uint64_t Mask(uint32_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// These take a width from 1 to 64.
constexpr uint64_t Sign(uint32_t width) { return uint64_t{1} << (width - 1); }
constexpr int64_t Extend(uint64_t bits, uint32_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

}  // namespace qptr::ir::bits

#endif  // QPTR_ANALYZE_INTEGER_BITS_H_
