#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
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

}  // namespace
}  // namespace qptr::fuzz
