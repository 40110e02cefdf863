#include "qptr/function_view.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

using ::testing::ElementsAre;

constexpr char kLoop[] = R"(qptr.ir 1 spirv=1.5
OpCapability Shader
OpMemoryModel Logical GLSL450
%u64 = OpTypeInt 64 0
%fn = OpTypeFunction %u64 %u64
%f = OpFunction %u64 None %fn
%n = OpFunctionParameter %u64
%entry = OpLabel
  OpBranch %head
%head = OpLabel
  %i = OpPhi %u64 %n %entry %next %latch
  OpLoopMerge %done %latch None
  OpBranch %body
%body = OpLabel
  OpSwitch %i %latch 1 %done 0x100000000 %done
%latch = OpLabel
  %next = OpIAdd %u64 %i %n
  OpBranch %head
%done = OpLabel
  OpReturnValue %i
OpFunctionEnd
)";
enum : Node { kEntry, kHead, kBody, kLatch, kDone };

std::vector<Node> AsVector(Nodes nodes) { return {nodes.begin(), nodes.end()}; }

TEST(FunctionView, ShowsBlocksAndTheirRelations) {
  Module module;
  ASSERT_TRUE(ParseModule(kLoop, module).empty());
  const FunctionView view(module, FunctionRanges(module).at(0));
  ASSERT_EQ(view.size(), 5U);
  EXPECT_THAT(AsVector(view.graph().successors(kBody)), ElementsAre(kLatch, kDone));
  EXPECT_THAT(AsVector(view.graph().predecessors(kHead)), ElementsAre(kEntry, kLatch));
  EXPECT_EQ(view.Find(view.merge(kHead)[0]), kDone);
  EXPECT_EQ(view.merge(kBody).op, Op::Nop);
  EXPECT_EQ(view.dominators().parent(kDone), kBody);
  EXPECT_EQ(view.post_dominators().parent(kBody), kDone);
  EXPECT_EQ(view.loops().innermost(kLatch), kHead);
  EXPECT_EQ(view.loops().innermost(kDone), kNoNode);
}

TEST(FunctionView, PlacesAPhisUseInThePredecessor) {
  Module module;
  ASSERT_TRUE(ParseModule(kLoop, module).empty());
  const FunctionView view(module, FunctionRanges(module).at(0));
  const Instruction phi = view.code(kHead)[1];
  std::vector<Node> blocks;
  for (const Use& use : view.uses().Of(phi[0])) blocks.push_back(use.block);
  EXPECT_THAT(blocks, ElementsAre(kEntry, kLatch));
  EXPECT_EQ(view.uses().HomeOf(phi[2]), kLatch);
  EXPECT_EQ(view.uses().HomeOf(phi.type), kNoNode);
}

}  // namespace
}  // namespace qptr::ir
