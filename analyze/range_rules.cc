#include "analyze/range_rules.h"

#include <algorithm>
#include <bit>

#include "analyze/integer_bits.h"

namespace qptr::ir {
namespace {

using bits::Extend;
using bits::Mask;
using Range = IntegerRange;
using Wide = __int128;

// What the numbers from `least` to `greatest` wrap to.
Range Wrapped(uint32_t width, Wide least, Wide greatest) {
  const uint64_t mask = Mask(width);
  if (greatest - mask >= least) return Range::Any(width);
  const uint64_t first = least & mask, last = greatest & mask;
  if (first <= last) return Range::Unsigned(width, first, last);
  return Range::Unsigned(width, first, mask).Join(Range::Unsigned(width, 0, last));
}

Range Not(const Range& a) {
  const uint64_t mask = Mask(a.width);
  return {a.width, a.ones, a.zeros, ~a.umax & mask, ~a.umin & mask, ~a.smax, ~a.smin};
}

// A bit of the sum is known if those of the operands are, and the least and the greatest sum carry
// the same into it.
Range Add(const Range& a, const Range& b, int carry) {
  const uint64_t least = a.ones + b.ones + carry, greatest = ~a.zeros + ~b.zeros + carry;
  const uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & ~(least ^ greatest);
  return Range::Bits(a.width, ~least & known, least & known)
      .Meet(Wrapped(a.width, Wide{a.umin} + b.umin + carry, Wide{a.umax} + b.umax + carry))
      .Meet(Wrapped(a.width, Wide{a.smin} + b.smin + carry, Wide{a.smax} + b.smax + carry));
}

Range Multiply(const Range& a, const Range& b) {
  const auto known = [](const Range& x) -> uint32_t { return std::countr_one(x.zeros | x.ones); };
  // The unknown part of each operand is multiplied by the other's factors of two.
  const uint64_t low = Mask(std::min(known(a) + b.trailing_zeros(), known(b) + a.trailing_zeros()));
  const uint64_t product = a.ones * b.ones;
  const auto [least, greatest] = std::minmax(
      {Wide{a.smin} * b.smin, Wide{a.smin} * b.smax, Wide{a.smax} * b.smin, Wide{a.smax} * b.smax});
  const Range range =
      Range::Bits(a.width, ~product & low, product & low).Meet(Wrapped(a.width, least, greatest));
  if (std::bit_width(a.umax) + std::bit_width(b.umax) > 126) return range;
  return range.Meet(Wrapped(a.width, Wide{a.umin} * b.umin, Wide{a.umax} * b.umax));
}

Range ShiftBy(Op op, const Range& a, uint32_t count) {
  const uint32_t width = a.width;
  if (op == Op::ShiftLeftLogical) {
    return Range::Bits(width, a.zeros << count | Mask(count), a.ones << count)
        .Meet(Multiply(a, Range::Exactly(width, uint64_t{1} << count)));
  }
  if (op == Op::ShiftRightLogical) {
    return Range::Bits(width, a.zeros >> count, a.ones >> count)
        .Meet(Range::Unsigned(width, a.umin >> count, a.umax >> count));
  }
  return Range::Bits(width, Extend(a.zeros, width) >> count, Extend(a.ones, width) >> count)
      .Meet(Range::Signed(width, a.smin >> count, a.smax >> count));
}

Range Shift(Op op, const Range& a, const Range& counts) {
  if (counts.umax >= a.width) return Range::Any(a.width);
  Range range;
  for (uint64_t count = counts.umin; count <= counts.umax; ++count) {
    if (counts.Contains(count)) range = range.Join(ShiftBy(op, a, count));
  }
  return range;
}

Range Remainder(const Range& a, const Range& b) {
  if (a.umax < b.umin) return a;
  // Taking away multiples of the divisor leaves the bits below its factors of two.
  const uint64_t low = Mask(b.trailing_zeros());
  return Range::Unsigned(a.width, 0, std::min(a.umax, b.umax - 1))
      .Meet(Range::Bits(a.width, a.zeros & low, a.ones & low));
}

// For a divisor above zero.
Range DivideSigned(Op op, const Range& a, const Range& b) {
  if (op == Op::SDiv) {
    return Range::Signed(a.width, std::min(a.smin / b.smin, a.smin / b.smax),
                         std::max(a.smax / b.smin, a.smax / b.smax));
  }
  // Vulkan leaves the remainder of a negative number undefined, and devices do differ.
  return a.smin >= 0 ? Remainder(a, b) : Range::Any(a.width);
}

Range Compare(Op op, const Range& a, const Range& b) {
  const bool may_hold = !RangeWhere(a, op, b).IsEmpty();
  const bool may_fail = !RangeWhere(a, NegatedComparison(op), b).IsEmpty();
  return Range::Unsigned(1, may_fail ? 0 : 1, may_hold ? 1 : 0);
}

// Only a bound can be left out.
Range Without(const Range& a, uint64_t bits) {
  if (a.constant() == bits) return {};
  Range rest = a;
  if (rest.umin == bits) ++rest.umin;
  if (rest.umax == bits) --rest.umax;
  if (rest.smin == Extend(bits, a.width)) ++rest.smin;
  if (rest.smax == Extend(bits, a.width)) --rest.smax;
  return rest.Meet(a);
}

struct Comparison {
  Op op, negated, swapped;
};

Comparison FindComparison(Op op) {
  static constexpr Comparison kComparisons[] = {
      {Op::IEqual, Op::INotEqual, Op::IEqual},
      {Op::INotEqual, Op::IEqual, Op::INotEqual},
      {Op::ULessThan, Op::UGreaterThanEqual, Op::UGreaterThan},
      {Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual},
      {Op::UGreaterThan, Op::ULessThanEqual, Op::ULessThan},
      {Op::UGreaterThanEqual, Op::ULessThan, Op::ULessThanEqual},
      {Op::SLessThan, Op::SGreaterThanEqual, Op::SGreaterThan},
      {Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual},
      {Op::SGreaterThan, Op::SLessThanEqual, Op::SLessThan},
      {Op::SGreaterThanEqual, Op::SLessThan, Op::SLessThanEqual},
  };
  const auto* found = std::ranges::find(kComparisons, op, &Comparison::op);
  return found != std::end(kComparisons) ? *found : Comparison{Op::Nop, Op::Nop, Op::Nop};
}

}  // namespace

Op NegatedComparison(Op op) { return FindComparison(op).negated; }
Op SwappedComparison(Op op) { return FindComparison(op).swapped; }

Range RangeWhere(const Range& a, Op comparison, const Range& b) {
  if (a.IsEmpty() || b.IsEmpty()) return {};
  if (a.width != b.width) return a;
  const uint32_t width = a.width;
  const Range any = Range::Any(width);
  switch (comparison) {
    case Op::IEqual:
      return a.Meet(b);
    case Op::INotEqual:
      return b.constant() ? Without(a, b.umin) : a;
    case Op::ULessThan:
      return b.umax == 0 ? Range() : a.Meet(Range::Unsigned(width, 0, b.umax - 1));
    case Op::ULessThanEqual:
      return a.Meet(Range::Unsigned(width, 0, b.umax));
    case Op::UGreaterThan:
      return b.umin == any.umax ? Range() : a.Meet(Range::Unsigned(width, b.umin + 1, any.umax));
    case Op::UGreaterThanEqual:
      return a.Meet(Range::Unsigned(width, b.umin, any.umax));
    case Op::SLessThan:
      return b.smax == any.smin ? Range() : a.Meet(Range::Signed(width, any.smin, b.smax - 1));
    case Op::SLessThanEqual:
      return a.Meet(Range::Signed(width, any.smin, b.smax));
    case Op::SGreaterThan:
      return b.smin == any.smax ? Range() : a.Meet(Range::Signed(width, b.smin + 1, any.smax));
    case Op::SGreaterThanEqual:
      return a.Meet(Range::Signed(width, b.smin, any.smax));
    default:
      return a;
  }
}

Range ChosenRange(const Range& a, Op comparison, const Range& b) {
  return RangeWhere(a, comparison, b)
      .Join(RangeWhere(b, SwappedComparison(NegatedComparison(comparison)), a));
}

Range UnaryRange(Op op, uint32_t width, const Range& a) {
  if (a.IsEmpty()) return {};
  switch (op) {
    case Op::UConvert:
      return Range::Bits(width, a.zeros, a.ones)
          .Meet(Wrapped(width, a.umin, a.umax))
          .Meet(width <= a.width ? Wrapped(width, a.smin, a.smax) : Range::Any(width));
    case Op::SConvert:
      return Range::Bits(width, Extend(a.zeros, a.width), Extend(a.ones, a.width))
          .Meet(Wrapped(width, a.smin, a.smax))
          .Meet(width <= a.width ? Wrapped(width, a.umin, a.umax) : Range::Any(width));
    case Op::BitCount:
      return Wrapped(width, std::popcount(a.ones), Wide{a.width} - std::popcount(a.zeros));
    case Op::Not:
    case Op::LogicalNot:
      return width == a.width ? Not(a) : Range::Any(width);
    case Op::SNegate:
      return BinaryRange(Op::ISub, width, Range::Exactly(width, 0), a);
    default:
      return Range::Any(width);
  }
}

Range BinaryRange(Op op, uint32_t width, const Range& a, const Range& b) {
  if (a.IsEmpty() || b.IsEmpty()) return {};
  const Range any = Range::Any(width);
  if (NegatedComparison(op) != Op::Nop) return width == 1 ? Compare(op, a, b) : any;
  if (a.width != width) return any;
  if (op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic)
    return Shift(op, a, b);
  if (b.width != width) return any;
  switch (op) {
    case Op::IAdd:
      return Add(a, b, 0);
    case Op::ISub:
      return Add(a, Not(b), 1);
    case Op::IMul:
      return Multiply(a, b);
    case Op::UDiv:
      return b.umin == 0 ? any : Range::Unsigned(width, a.umin / b.umax, a.umax / b.umin);
    case Op::UMod:
      return b.umin == 0 ? any : Remainder(a, b);
    case Op::SDiv:
    case Op::SRem:
    case Op::SMod:
      return b.smin <= 0 ? any : DivideSigned(op, a, b);
    case Op::BitwiseAnd:
    case Op::LogicalAnd:
      return Range::Bits(width, a.zeros | b.zeros, a.ones & b.ones)
          .Meet(Range::Unsigned(width, 0, std::min(a.umax, b.umax)));
    case Op::BitwiseOr:
    case Op::LogicalOr:
      return Range::Bits(width, a.zeros & b.zeros, a.ones | b.ones)
          .Meet(Range::Unsigned(width, std::max(a.umin, b.umin), any.umax));
    case Op::BitwiseXor:
    case Op::LogicalNotEqual:
      return Range::Bits(width, (a.zeros & b.zeros) | (a.ones & b.ones),
                         (a.zeros & b.ones) | (a.ones & b.zeros));
    case Op::LogicalEqual:
      return width == 1 ? Compare(Op::IEqual, a, b) : any;
    default:
      return any;
  }
}

}  // namespace qptr::ir
