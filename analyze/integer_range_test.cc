// Holds the lattice and the rules of known bits and ranges to every number of a small width.

#include "analyze/integer_range.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "analyze/integer_bits.h"
#include "analyze/range_rules.h"
#include "gtest/gtest.h"
#include "qptr/grammar.h"

namespace qptr::ir {
namespace {

using bits::Extend;
using bits::Mask;

constexpr Op kComparisons[] = {Op::IEqual,           Op::INotEqual,      Op::ULessThan,
                               Op::ULessThanEqual,   Op::UGreaterThan,   Op::UGreaterThanEqual,
                               Op::SLessThan,        Op::SLessThanEqual, Op::SGreaterThan,
                               Op::SGreaterThanEqual};
constexpr Op kArithmetic[] = {Op::IAdd,
                              Op::ISub,
                              Op::IMul,
                              Op::UDiv,
                              Op::UMod,
                              Op::SDiv,
                              Op::SRem,
                              Op::SMod,
                              Op::BitwiseAnd,
                              Op::BitwiseOr,
                              Op::BitwiseXor,
                              Op::ShiftLeftLogical,
                              Op::ShiftRightLogical,
                              Op::ShiftRightArithmetic};

// Nothing if the result is undefined.
std::optional<uint64_t> Evaluate(Op op, uint32_t width, uint64_t a, uint64_t b) {
  const __int128 x = Extend(a, width), y = Extend(b, width);
  const bool divides =
      op == Op::UDiv || op == Op::UMod || op == Op::SDiv || op == Op::SRem || op == Op::SMod;
  const bool shifts =
      op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic;
  if ((divides && b == 0) || (shifts && b >= width)) return std::nullopt;
  switch (op) {
    case Op::IAdd:
      return a + b;
    case Op::ISub:
      return a - b;
    case Op::IMul:
      return a * b;
    case Op::UDiv:
      return a / b;
    case Op::UMod:
      return a % b;
    case Op::SDiv:
      return x / y;
    case Op::SRem:
      return x % y;
    case Op::SMod:
      return (x % y + y) % y;
    case Op::BitwiseAnd:
    case Op::LogicalAnd:
      return a & b;
    case Op::BitwiseOr:
    case Op::LogicalOr:
      return a | b;
    case Op::BitwiseXor:
      return a ^ b;
    case Op::ShiftLeftLogical:
      return a << b;
    case Op::ShiftRightLogical:
      return a >> b;
    case Op::ShiftRightArithmetic:
      return x >> b;
    case Op::IEqual:
    case Op::LogicalEqual:
      return a == b;
    case Op::INotEqual:
    case Op::LogicalNotEqual:
      return a != b;
    case Op::ULessThan:
      return a < b;
    case Op::ULessThanEqual:
      return a <= b;
    case Op::UGreaterThan:
      return a > b;
    case Op::UGreaterThanEqual:
      return a >= b;
    case Op::SLessThan:
      return x < y;
    case Op::SLessThanEqual:
      return x <= y;
    case Op::SGreaterThan:
      return x > y;
    case Op::SGreaterThanEqual:
      return x >= y;
    case Op::UConvert:
      return a;
    case Op::SConvert:
      return x;
    case Op::BitCount:
      return std::popcount(a);
    case Op::Not:
      return ~a;
    case Op::SNegate:
      return -a;
    default:
      return std::nullopt;
  }
}

// A range, and some or all of its numbers.
struct Sample {
  IntegerRange range;
  std::vector<uint64_t> numbers;
};

// The least range of each set of numbers, with all that it contains.
std::vector<Sample> AllRanges(uint32_t width) {
  std::vector<Sample> all;
  for (uint32_t set = 1; set < 1U << (1U << width); ++set) {
    Sample sample;
    for (uint64_t number = 0; number <= Mask(width); ++number) {
      if ((set >> number & 1) == 0) continue;
      sample.range = sample.range.Join(IntegerRange::Exactly(width, number));
      sample.numbers.push_back(number);
    }
    size_t contained = 0;
    for (uint64_t number = 0; number <= Mask(width); ++number)
      contained += sample.range.Contains(number);
    if (contained == sample.numbers.size()) all.push_back(sample);
  }
  return all;
}

// Numbers near the powers of two, where the rules have their cases.
Sample RandomRange(uint32_t width, std::mt19937_64& random) {
  Sample sample;
  uint64_t number = (uint64_t{1} << random() % width) + random() % 5 - 2;
  if (random() % 3 == 0) number = -number;
  for (uint64_t count = 1 + random() % 3; count > 0; --count) {
    sample.numbers.push_back(number & Mask(width));
    sample.range = sample.range.Join(IntegerRange::Exactly(width, number));
    number += random() >> (random() % 2 == 0 ? 61 : random() % 64);
  }
  return sample;
}

bool Covers(const IntegerRange& range, uint32_t width, std::optional<uint64_t> result) {
  return result ? range.Contains(*result & Mask(width)) : range == IntegerRange::Any(width);
}

template <typename Check>
bool ForAll(const Sample& a, const Sample& b, Check check) {
  return std::ranges::all_of(a.numbers, [&](uint64_t x) {
    return std::ranges::all_of(b.numbers, [&](uint64_t y) { return check(x, y); });
  });
}

void CheckBinary(Op op, uint32_t result_width, const Sample& a, const Sample& b) {
  const IntegerRange result = BinaryRange(op, result_width, a.range, b.range);
  ASSERT_TRUE(ForAll(a, b,
                     [&](uint64_t x, uint64_t y) {
                       return Covers(result, result_width, Evaluate(op, a.range.width, x, y));
                     }))
      << OpName(op) << testing::PrintToString(a.numbers) << testing::PrintToString(b.numbers);
}

void CheckPair(const Sample& a, const Sample& b) {
  const uint32_t width = a.range.width;
  for (const Op op : kArithmetic) CheckBinary(op, width, a, b);
  for (const Op op : kComparisons) {
    CheckBinary(op, 1, a, b);
    const IntegerRange where = RangeWhere(a.range, op, b.range);
    const IntegerRange chosen = ChosenRange(a.range, op, b.range);
    const Op swapped = SwappedComparison(op);
    ASSERT_TRUE(ForAll(a, b,
                       [&](uint64_t x, uint64_t y) {
                         const bool holds = Evaluate(op, width, x, y) == 1;
                         return (!holds || where.Contains(x)) && chosen.Contains(holds ? x : y) &&
                                holds == (Evaluate(swapped, width, y, x) == 1);
                       }))
        << OpName(op) << testing::PrintToString(a.numbers) << testing::PrintToString(b.numbers);
  }
  const IntegerRange joined = a.range.Join(b.range), met = a.range.Meet(b.range);
  const IntegerRange widened = joined.WidenTo(a.range, b.numbers);
  ASSERT_TRUE(ForAll(a, b,
                     [&](uint64_t x, uint64_t y) {
                       return joined.Contains(x) && joined.Contains(y) && widened.Contains(x) &&
                              widened.Contains(y) && met.Contains(x) == b.range.Contains(x);
                     }))
      << testing::PrintToString(a.numbers) << testing::PrintToString(b.numbers);
}

void CheckUnary(const Sample& a, uint32_t width) {
  for (const Op op : {Op::UConvert, Op::SConvert, Op::BitCount, Op::Not, Op::SNegate}) {
    if ((op == Op::Not || op == Op::SNegate) && width != a.range.width) continue;
    const IntegerRange result = UnaryRange(op, width, a.range);
    for (const uint64_t x : a.numbers)
      ASSERT_TRUE(Covers(result, width, Evaluate(op, a.range.width, x, 0)))
          << OpName(op) << " " << x;
  }
}

TEST(IntegerRangeTest, EveryRuleCoversEveryResultOfUpToThreeBits) {
  for (const uint32_t width : {1, 2, 3}) {
    const std::vector<Sample> all = AllRanges(width);
    ASSERT_GT(all.size(), 1U << width);
    for (const Sample& a : all) {
      for (const Sample& b : all) ASSERT_NO_FATAL_FAILURE(CheckPair(a, b));
    }
  }
}

TEST(IntegerRangeTest, EveryUnaryRuleCoversEveryResultOfFourBits) {
  for (const Sample& a : AllRanges(4)) {
    for (const uint32_t width : {2, 4, 6, 64}) ASSERT_NO_FATAL_FAILURE(CheckUnary(a, width));
  }
}

TEST(IntegerRangeTest, TheRulesOfBoolsCoverEveryResult) {
  for (const Op op : {Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual}) {
    for (const Sample& a : AllRanges(1)) {
      for (const Sample& b : AllRanges(1)) CheckBinary(op, 1, a, b);
    }
  }
}

TEST(IntegerRangeTest, TheRulesHoldAtRealWidths) {
  std::mt19937_64 random(1);
  for (const uint32_t width : {8, 32, 64}) {
    for (int round = 0; round < 3000; ++round) {
      const Sample a = RandomRange(width, random), b = RandomRange(width, random);
      ASSERT_NO_FATAL_FAILURE(CheckPair(a, b));
      for (const uint32_t to : {8, 32, 64}) ASSERT_NO_FATAL_FAILURE(CheckUnary(a, to));
    }
  }
}

TEST(IntegerRangeTest, BitsAndBoundsTightenEachOther) {
  const IntegerRange range = IntegerRange::Unsigned(32, 1, 63).Meet(IntegerRange::Bits(32, 3, 0));
  EXPECT_EQ(range.umin, 4);
  EXPECT_EQ(range.smax, 60);
  EXPECT_EQ(range.zeros, 0xFFFFFFC3);
  EXPECT_EQ(range.trailing_zeros(), 2);
  EXPECT_TRUE(range.IsIndexBelow(61));
  EXPECT_FALSE(range.IsIndexBelow(60));
  EXPECT_FALSE(IntegerRange::Exactly(8, 200).IsIndexBelow(256));
}

}  // namespace
}  // namespace qptr::ir
