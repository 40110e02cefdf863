// What is known of an integer: some of its bits, and its bounds with and without a sign.

#ifndef QPTR_ANALYZE_INTEGER_RANGE_H_
#define QPTR_ANALYZE_INTEGER_RANGE_H_

#include <cstdint>
#include <optional>
#include <span>

namespace qptr::ir {

// The numbers of `width` bits that meet all of the conditions. A bool has one bit. The default is
// the empty set: the value is never computed.
struct IntegerRange {
  // Each takes a width from 1 to 64.
  static IntegerRange Any(uint32_t width);
  static IntegerRange Exactly(uint32_t width, uint64_t bits);
  static IntegerRange Unsigned(uint32_t width, uint64_t least, uint64_t greatest);
  static IntegerRange Signed(uint32_t width, int64_t least, int64_t greatest);
  static IntegerRange Bits(uint32_t width, uint64_t zeros, uint64_t ones);

  bool IsEmpty() const { return width == 0; }
  bool Contains(uint64_t bits) const;
  std::optional<uint64_t> constant() const {
    return !IsEmpty() && umin == umax ? std::optional(umin) : std::nullopt;
  }
  // Whether each of the numbers, taken with a sign as an index is, lies in [0, count).
  bool IsIndexBelow(uint64_t count) const { return IsEmpty() || (smin >= 0 && umax < count); }
  // How many of the lowest bits are zero.
  uint32_t trailing_zeros() const;

  bool operator==(const IntegerRange&) const = default;
  IntegerRange Join(const IntegerRange& other) const;
  // Covers what is in both, and lets the bits and the bounds tighten each other.
  IntegerRange Meet(const IntegerRange& other) const;
  // Moves each bound that has outgrown `before` to the next of `stops`, or of a few fixed ones.
  IntegerRange WidenTo(const IntegerRange& before, std::span<const uint64_t> stops) const;

  uint32_t width = 0;
  uint64_t zeros = 0;  // The bits that are known to be 0,
  uint64_t ones = 0;   // and 1.
  uint64_t umin = 0;
  uint64_t umax = 0;
  int64_t smin = 0;
  int64_t smax = 0;
};

}  // namespace qptr::ir

#endif  // QPTR_ANALYZE_INTEGER_RANGE_H_
