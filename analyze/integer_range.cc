#include "analyze/integer_range.h"

#include <algorithm>
#include <bit>

#include "analyze/integer_bits.h"

namespace qptr::ir {
namespace {

using bits::Extend;
using bits::Mask;
using bits::Sign;

// The least number from `bound` on that has the bits, if there is one below 2^64.
std::optional<uint64_t> LeastFrom(uint64_t bound, uint64_t zeros, uint64_t ones) {
  const uint64_t wrong = (bound & zeros) | (~bound & ones);
  if (wrong == 0) return bound;
  // Set a bit that is no lower than the highest wrong one, and clear what may be below it.
  const uint64_t settable = ~bound & ~zeros & ~Mask(std::bit_width(wrong) - 1);
  if (settable == 0) return std::nullopt;
  const int place = std::countr_zero(settable);
  return (bound & ~Mask(place)) | uint64_t{1} << place | ones;
}

// Those of the numbers in `range` that lie from `least` to `greatest`, which have the same sign.
IntegerRange Half(const IntegerRange& range, uint64_t least, uint64_t greatest) {
  const uint64_t mask = Mask(range.width);
  const uint64_t zeros = range.zeros | ~mask;
  const std::optional<uint64_t> first = LeastFrom(std::max(least, range.umin), zeros, range.ones);
  const std::optional<uint64_t> inverted =
      LeastFrom(~std::min(greatest, range.umax), range.ones, zeros);
  if (!first || !inverted || *first > ~*inverted) return {};
  const uint64_t last = ~*inverted;
  const uint64_t shared = mask & ~Mask(std::bit_width(*first ^ last));
  return {.width = range.width,
          .zeros = range.zeros | (~last & shared),
          .ones = range.ones | (last & shared),
          .umin = *first,
          .umax = last,
          .smin = Extend(*first, range.width),
          .smax = Extend(last, range.width)};
}

// Among numbers of one sign, the two orders agree.
IntegerRange Tighten(const IntegerRange& range) {
  if ((range.zeros & range.ones) != 0) return {};
  const auto half = [&](int64_t least, int64_t greatest) {
    const uint64_t mask = Mask(range.width);
    return least > greatest ? IntegerRange() : Half(range, least & mask, greatest & mask);
  };
  return half(std::max<int64_t>(range.smin, 0), range.smax)
      .Join(half(range.smin, std::min<int64_t>(range.smax, -1)));
}

}  // namespace

IntegerRange IntegerRange::Any(uint32_t width) {
  return {.width = width,
          .umax = Mask(width),
          .smin = Extend(Sign(width), width),
          .smax = static_cast<int64_t>(Sign(width) - 1)};
}

IntegerRange IntegerRange::Exactly(uint32_t width, uint64_t bits) {
  bits &= Mask(width);
  return {width, ~bits & Mask(width), bits, bits, bits, Extend(bits, width), Extend(bits, width)};
}

IntegerRange IntegerRange::Unsigned(uint32_t width, uint64_t least, uint64_t greatest) {
  IntegerRange range = Any(width);
  range.umin = least;
  range.umax = std::min(range.umax, greatest);
  return Tighten(range);
}

IntegerRange IntegerRange::Signed(uint32_t width, int64_t least, int64_t greatest) {
  IntegerRange range = Any(width);
  range.smin = std::max(range.smin, least);
  range.smax = std::min(range.smax, greatest);
  return Tighten(range);
}

IntegerRange IntegerRange::Bits(uint32_t width, uint64_t zeros, uint64_t ones) {
  IntegerRange range = Any(width);
  range.zeros = zeros & Mask(width);
  range.ones = ones & Mask(width);
  return Tighten(range);
}

bool IntegerRange::Contains(uint64_t bits) const {
  return !IsEmpty() && (bits & zeros) == 0 && (bits & ones) == ones && umin <= bits &&
         bits <= umax && smin <= Extend(bits, width) && Extend(bits, width) <= smax;
}

uint32_t IntegerRange::trailing_zeros() const { return std::countr_one(zeros); }

IntegerRange IntegerRange::Join(const IntegerRange& other) const {
  if (IsEmpty() || other.IsEmpty()) return IsEmpty() ? other : *this;
  if (width != other.width) return Any(std::max(width, other.width));
  return {.width = width,
          .zeros = zeros & other.zeros,
          .ones = ones & other.ones,
          .umin = std::min(umin, other.umin),
          .umax = std::max(umax, other.umax),
          .smin = std::min(smin, other.smin),
          .smax = std::max(smax, other.smax)};
}

IntegerRange IntegerRange::Meet(const IntegerRange& other) const {
  if (IsEmpty() || other.IsEmpty()) return {};
  if (width != other.width) return *this;
  return Tighten({.width = width,
                  .zeros = zeros | other.zeros,
                  .ones = ones | other.ones,
                  .umin = std::max(umin, other.umin),
                  .umax = std::min(umax, other.umax),
                  .smin = std::max(smin, other.smin),
                  .smax = std::min(smax, other.smax)});
}

IntegerRange IntegerRange::WidenTo(const IntegerRange& before,
                                   std::span<const uint64_t> stops) const {
  if (IsEmpty() || before.width != width) return *this;
  IntegerRange wide = Any(width);
  const auto stop_at = [&](uint64_t stop) {
    stop &= Mask(width);
    const int64_t with_sign = Extend(stop, width);
    if (stop <= umin) wide.umin = std::max(wide.umin, stop);
    if (stop >= umax) wide.umax = std::min(wide.umax, stop);
    if (with_sign <= smin) wide.smin = std::max(wide.smin, with_sign);
    if (with_sign >= smax) wide.smax = std::min(wide.smax, with_sign);
  };
  std::ranges::for_each(stops, stop_at);
  // A counter that stops short of the end can take one more step without wrapping.
  const uint64_t sign = Sign(width);
  for (const uint64_t stop : {uint64_t{0}, sign / 2, sign - 2, sign - 1})
    std::ranges::for_each(std::initializer_list<uint64_t>{stop, ~stop}, stop_at);
  if (umin == before.umin) wide.umin = umin;
  if (umax == before.umax) wide.umax = umax;
  if (smin == before.smin) wide.smin = smin;
  if (smax == before.smax) wide.smax = smax;
  // The high bits would hold the bounds back, and go one at a time.
  const uint64_t low = Mask(std::countr_one(zeros | ones));
  wide.zeros = zeros & low;
  wide.ones = ones & low;
  return Tighten(wide);
}

}  // namespace qptr::ir
