#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "api/pipeline.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/fuzz/graphs/check.h"
#include "tests/fuzz/graphs/graph_generator.h"

namespace qptr::fuzz {
namespace {

using ::testing::HasSubstr;
using Blocks = std::vector<SketchedBlock>;

TEST(Graphs, RandomOnesAreStructuredAndMeetAtBarriers) {
  uint32_t with_meetings = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const GraphVerdict verdict = CheckGraphShader(RandomGraphShader(BytesOfSeed(seed)));
    ASSERT_EQ(verdict.failure, "") << "seed " << seed;
    with_meetings += verdict.meetings > 0 ? 1 : 0;
  }
  EXPECT_GT(with_meetings, 30U);
}

// A loop that each invocation leaves in another round, and a barrier on its way out.
std::string LeavingLoop(const char* merge) {
  return ShaderAround(absl::StrCat(R"(OpBranch %loop
%loop = OpLabel
%i = OpPhi %uint %n0 %entry %next %latch
%next = OpIAdd %uint %i %n1
%done = OpIEqual %bool %i %id
)",
                                   merge, R"(
OpBranchConditional %done %out %latch
%out = OpLabel
OpControlBarrier %n2 %n2 %n0
OpBranch %merge
%latch = OpLabel
OpBranch %loop
%merge = OpLabel
OpReturn
)"));
}

TEST(Graphs, TheCheckSeesABarrierThatIsLeftInsideALoop) {
  EXPECT_THAT(CheckGraphShader(LeavingLoop("OpLoopMerge %merge %latch None")).failure,
              HasSubstr("apart at a barrier"));
  const GraphVerdict structurized = CheckGraphShader(LeavingLoop(""));
  EXPECT_EQ(structurized.failure, "");
  EXPECT_EQ(structurized.meetings, kGraphInvocations - 1);
}

// These are deep enough to be flattened.
constexpr uint32_t kLevels = 130;

// Blocks 1 to kLevels lead one to the next, and each may go to `other(level)` instead. As many more
// follow, which go to `after(level)`, and then the last.
template <typename Other, typename After>
void ExpectRight(Other other, After after) {
  Blocks blocks(2 * kLevels + 2);
  blocks.front().targets = {1};
  for (uint32_t level = 1; level <= kLevels; ++level) {
    blocks[level] = {{level + 1, other(level)}, true};
    blocks[kLevels + level] = {after(level), true};
  }
  for (uint32_t seed = 0; seed < 2; ++seed) {
    EXPECT_EQ(CheckGraphShader(GraphShader(blocks, BytesOfSeed(seed))).failure, "") << seed;
  }
}

using Targets = std::vector<uint32_t>;

TEST(DeepGraphs, ElseIf) {
  ExpectRight([](uint32_t level) { return kLevels + level; },
              [](uint32_t) { return Targets{2 * kLevels + 1}; });
}

TEST(DeepGraphs, Cleanups) {
  ExpectRight([](uint32_t level) { return 2 * kLevels + 1 - level; },
              [](uint32_t level) { return Targets{kLevels + level + 1}; });
}

TEST(DeepGraphs, LoopsWithExits) {
  ExpectRight([](uint32_t level) { return 2 * kLevels + 2 - (level + 1) / 2; },
              [](uint32_t level) { return Targets{kLevels + level + 1, kLevels + 1 - level}; });
}

// Block i goes on to the next or to block 7 * i, with another value for each one's phi. A switch
// leads to the last 40, which are more than there are banks of shared variables.
std::string Knot(uint32_t size, std::string_view start = "") {
  constexpr uint32_t kCases = 40;
  const auto jump = [&](uint32_t block) { return 1 + block * 7 % size; };
  std::vector<uint32_t> jumpers(size + 1);
  for (uint32_t block = 1; block <= size; ++block) jumpers[jump(block)] = block;
  std::string body = absl::StrCat(start, R"(%step0 = OpIMul %uint %id %n13
OpBranch %b0
%b0 = OpLabel
OpSwitch %step0 %b1)");
  for (uint32_t at = 0; at < kCases; ++at) absl::StrAppend(&body, " ", at, " %b", size - at);
  for (uint32_t block = 1; block <= size; ++block) {
    absl::SubstituteAndAppend(&body, "\n%b$0 = OpLabel\n%in$0 = OpPhi %uint %step$1 %b$1", block,
                              block - 1);
    if (jumpers[block] != block - 1)
      absl::SubstituteAndAppend(&body, " %leap$0 %b$0", jumpers[block]);
    if (size - block < kCases) absl::SubstituteAndAppend(&body, " %n$0 %b0", size - block);
    absl::SubstituteAndAppend(&body, R"(
%step$0 = OpIAdd %uint %in$0 %n1
%leap$0 = OpIAdd %uint %in$0 %n3
%jumps$0 = OpULessThan %bool %in$0 %n60
OpBranchConditional %jumps$0 %b$1 %b$2)",
                              block, jump(block), block + 1);
  }
  absl::SubstituteAndAppend(&body, "\n%b$0 = OpLabel\nOpStore %result %step$1\nOpReturn\n",
                            size + 1, size);
  return ShaderAround(body);
}

size_t VariablesAfterStructurizing(std::string_view shader) {
  Pipeline pipeline({});
  EXPECT_TRUE(pipeline.LoadBytes(shader) && pipeline.RunPass("structurize"));
  return std::ranges::count(pipeline.module().code, ir::Op::QVariable, &ir::Instruction::op);
}

TEST(Knots, ComputeTheSameThroughSharedVariables) {
  for (const uint32_t size : {100, 150, 200}) {
    EXPECT_EQ(CheckGraphShader(Knot(size)).failure, "") << size;
  }
}

TEST(Knots, HaveNoVariableForEachBlock) {
  EXPECT_LT(VariablesAfterStructurizing(Knot(1000)), 120U);
}

// Else half of a pointer could meet other numbers, and would be taken for part of an address.
TEST(Knots, ShareNoVariableIfNumbersMayBePointers) {
  EXPECT_GT(VariablesAfterStructurizing(Knot(1000, "%half = OpConvertPtrToU %uint %data\n")),
            1000U);
}

}  // namespace
}  // namespace qptr::fuzz
