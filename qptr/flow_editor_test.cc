#include "qptr/flow_editor.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/function_view.h"
#include "qptr/text.h"
#include "qptr/writer.h"
#include "spirv-tools/libspirv.hpp"

namespace qptr::ir {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kStart[] = R"(qptr.ir 1 spirv=1.5
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%u32 = OpTypeInt 32 0
%f32 = OpTypeFloat 32
%bool = OpTypeBool
%image = OpTypeImage %f32 2D 0 0 0 1 Unknown
%sampler = OpTypeSampler
%both = OpTypeSampledImage %image
%fn = OpTypeFunction %u32 %u32 %bool %image %sampler
%f = OpFunction %u32 None %fn
%n = OpFunctionParameter %u32
%c = OpFunctionParameter %bool
%t = OpFunctionParameter %image
%s = OpFunctionParameter %sampler
%entry = OpLabel
  OpBranch %head
%head = OpLabel
)";
constexpr char kEnd[] = "%done = OpLabel\n OpReturnValue %n\n OpFunctionEnd\n";

constexpr char kOneBlockLoop[] = R"(
  %i = OpPhi %u32 %n %entry %next %head
  %next = OpIAdd %u32 %i %n
  OpLoopMerge %done %head None
  OpBranchConditional %c %head %done
)";

using Edit = absl::FunctionRef<void(const Instruction&, Builder&, FlowEditor&)>;

// Calls `edit` before each instruction, and gives the text and what the validator says of it.
std::string Edited(std::string_view head, Edit edit) {
  Module module;
  EXPECT_TRUE(ParseModule(absl::StrCat(kStart, head, kEnd), module).empty());
  Builder builder(module);
  FlowEditor editor(builder);
  for (const Instruction& instruction : module.code) {
    edit(instruction, builder, editor);
    builder.code.push_back(instruction);
  }
  editor.Finish();
  builder.Commit();
  std::string text = PrintModule(module);
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_5);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { absl::StrAppend(&text, message); });
  if (!tools.Validate(WriteSpirv(module))) text += "\ninvalid";
  return text;
}

// Puts a switch with a phi before each addition and each use of a sampled image.
void AddSwitch(const Instruction& instruction, Builder& builder, FlowEditor& editor) {
  if (instruction.op != Op::IAdd && instruction.op != Op::Image) return;
  const Id zero = builder.Constant(0), header = editor.block();
  const Id arm = builder.module().NewId(), merge = builder.module().NewId();
  builder.Emit(Op::SelectionMerge, 0, {merge, 0});
  builder.Emit(Op::Switch, 0, {zero, merge, 1, arm});
  editor.StartPiece(arm);
  builder.Emit(Op::Branch, 0, {merge});
  editor.StartPiece(merge);
  builder.Emit(Op::Phi, builder.Uint(), {zero, header, zero, arm});
}

void SplitEveryEdge(const Instruction& instruction, Builder& builder, FlowEditor& editor) {
  ForEachTarget(builder.module(), instruction,
                [&](size_t index) { editor.SplitEdge(editor.block(), instruction[index]); });
}

TEST(FlowEditor, SplitsALoopOfOneBlock) {
  EXPECT_THAT(Edited(kOneBlockLoop, AddSwitch), Not(HasSubstr("invalid")));
}

TEST(FlowEditor, SplitsAHeaderWithTwoWaysIntoItsLoop) {
  const std::string text = Edited(R"(
      %sum = OpIAdd %u32 %n %n
      OpLoopMerge %done %latch None
      OpBranchConditional %c %a %b
    %a = OpLabel
      %x = OpPhi %u32 %sum %head
      OpBranch %done
    %b = OpLabel
      OpBranch %latch
    %latch = OpLabel
      OpBranch %head
)",
                                  AddSwitch);
  EXPECT_THAT(text, Not(HasSubstr("invalid")));
  EXPECT_THAT(text, HasSubstr("OpUnreachable"));
}

TEST(FlowEditor, MakesASampledImageAgainInThePieceThatUsesIt) {
  EXPECT_THAT(Edited(R"(
      %sampled = OpSampledImage %both %t %s
      %again = OpImage %image %sampled
      OpBranch %done
)",
                     AddSwitch),
              Not(HasSubstr("invalid")));
}

TEST(FlowEditor, SplitsTheEdgesOfASelection) {
  const std::string text = Edited(R"(
      OpSelectionMerge %join None
      OpBranchConditional %c %then %join
    %then = OpLabel
      OpBranch %join
    %join = OpLabel
      %x = OpPhi %u32 %n %head %n %then
      OpBranch %done
)",
                                  SplitEveryEdge);
  EXPECT_THAT(text, Not(HasSubstr("invalid")));
  EXPECT_THAT(text, Not(HasSubstr("%n %then")));
}

TEST(FlowEditor, DropsTheMergesThatCannotHoldABlockOnAnEdge) {
  EXPECT_THAT(Edited(kOneBlockLoop, SplitEveryEdge), Not(HasSubstr("OpLoopMerge")));
}

}  // namespace
}  // namespace qptr::ir
