#include "analyze/offsets.h"

#include <cstdint>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "qptr/builder.h"

namespace qptr::ir {
namespace {

constexpr int64_t kWindow = 96;

// The members near zero, which is enough to compare with plain sets.
std::set<int64_t> Members(const Offsets& offsets, int64_t window = kWindow) {
  std::set<int64_t> members;
  for (int64_t value = std::max(offsets.least, -window);
       value <= std::min(offsets.greatest, window); ++value) {
    if (offsets.IsExact() || (value - offsets.anchor) % offsets.stride == 0) members.insert(value);
  }
  return members;
}

bool Contains(const Offsets& offsets, int64_t value) {
  return Members(offsets, 4 * kWindow).contains(value);
}

std::vector<Offsets> Samples() {
  std::vector<Offsets> samples;
  for (const int64_t start : {-7, 0, 4, 18}) {
    for (const Offsets& run :
         {Offsets::Exactly(0), Offsets::Run(4, 3), Offsets::Run(12, 0), Offsets::MultiplesOf(8)}) {
      samples.push_back(Offsets::Exactly(start) + run);
    }
  }
  return samples;
}

TEST(OffsetsTest, JoinIsTheProgressionThroughBoth) {
  EXPECT_EQ(Members(Offsets::Exactly(4).Join(Offsets::Exactly(12))), (std::set<int64_t>{4, 12}));
  EXPECT_EQ(Members(Offsets::Run(8, 2).Join(Offsets::Exactly(12))),
            (std::set<int64_t>{0, 4, 8, 12}));
}

TEST(OffsetsTest, JoinObeysTheLatticeLaws) {
  for (const Offsets& a : Samples()) {
    EXPECT_EQ(a.Join(a), a);
    for (const Offsets& b : Samples()) {
      EXPECT_EQ(a.Join(b), b.Join(a));
      EXPECT_EQ(a.Join(b).Join(a), a.Join(b));
      for (const Offsets& c : Samples()) EXPECT_EQ(a.Join(b).Join(c), a.Join(b.Join(c)));
    }
  }
}

TEST(OffsetsTest, OperationsHoldEveryConcreteResult) {
  for (const Offsets& a : Samples()) {
    for (const int64_t x : Members(a, 30)) {
      EXPECT_TRUE(Contains(-a, -x));
      EXPECT_TRUE(Contains(a.AlignedDown(8), RoundDown(x, 8)));
      for (const Offsets& b : Samples()) {
        EXPECT_TRUE(Contains(a.Join(b), x));
        for (const int64_t y : Members(b, 30)) {
          EXPECT_TRUE(Contains(a + b, x + y));
          EXPECT_TRUE(a.MayOverlap(4, b, 2) || x + 4 <= y || y + 2 <= x);
        }
      }
    }
  }
}

TEST(OffsetsTest, MembersOfOneArrayOfStructsDoNotOverlap) {
  const Offsets pointers = Offsets::Run(16, 0);
  EXPECT_FALSE(pointers.MayOverlap(8, pointers + Offsets::Exactly(8), 4));
  EXPECT_TRUE(pointers.MayOverlap(8, pointers + Offsets::Exactly(4), 4));
}

TEST(OffsetsTest, WideningACursorKeepsItsStartAndEnds) {
  const Offsets start = Offsets::Exactly(8);
  const Offsets widened = start.Join(start + Offsets::Exactly(4)).Widen(start);
  EXPECT_EQ(widened, Offsets::Exactly(8) + Offsets::Run(4, 0));
  EXPECT_EQ(widened.Join(widened + Offsets::Exactly(4)), widened);
}

TEST(OffsetsTest, ProductsKeepOnlyWhatSurvivesWrapping) {
  Module module;
  Builder builder(module);
  const Id unknown = builder.Emit(Op::Undef, builder.Uint(), {});
  const Offsets values =
      KnownValues(module, builder.Apply(Op::IAdd, builder.Apply(Op::IMul, unknown, 12), 7));
  EXPECT_EQ(values.stride, 4U);
  EXPECT_EQ(values.anchor, 3);
}

TEST(OffsetsTest, AnOrSetsTheLowBitsThatAreKnown) {
  Module module;
  Builder builder(module);
  const Id unknown = builder.Emit(Op::Undef, builder.Uint(), {});
  const Id odd = builder.Apply(Op::IAdd, builder.Apply(Op::IMul, unknown, 8), 3);
  const Offsets values = KnownValues(module, builder.Apply(Op::BitwiseOr, odd, 22));
  EXPECT_EQ(values.stride, 8U);
  EXPECT_EQ(values.anchor, 7);
}

TEST(OffsetsTest, MultiplesNeedBothTheStrideAndTheAnchor) {
  EXPECT_TRUE((Offsets::Exactly(-4) + Offsets::MultiplesOf(8)).AreMultiplesOf(4));
  EXPECT_FALSE((Offsets::Exactly(2) + Offsets::MultiplesOf(8)).AreMultiplesOf(4));
  EXPECT_FALSE(Offsets::MultiplesOf(6).AreMultiplesOf(4));
}

TEST(OffsetsTest, ASumKeepsTheLowBitsThatNoTermCanChange) {
  Residue sum{8, 1};
  sum.Add(Offsets::Exactly(1) + Offsets::MultiplesOf(2), 6);
  EXPECT_EQ(sum.modulus, 4U);
  EXPECT_EQ(sum.remainder % 4, 3U);
  sum.Add(Offsets::Exactly(-2), 1);
  EXPECT_EQ(sum.modulus, 4U);
  EXPECT_EQ(sum.remainder % 4, 1U);
}

}  // namespace
}  // namespace qptr::ir
