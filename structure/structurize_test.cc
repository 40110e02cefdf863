#include "structure/structurize.h"

#include <algorithm>

#include "gtest/gtest.h"
#include "qptr/named_operands.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

constexpr char kLongSwitch[] = R"(qptr.ir 1 spirv=1.5
OpCapability Shader
OpCapability Linkage
OpCapability Int64
OpMemoryModel Logical GLSL450
%void = OpTypeVoid
%u32 = OpTypeInt 32 0
%u64 = OpTypeInt 64 0
%fn = OpTypeFunction %void %u32
%f = OpFunction %void None %fn
%word = OpFunctionParameter %u32
%entry = OpLabel
  %copy = OpCopyObject %u64 %word
  OpSwitch %copy %done 0x7ffffff000000001 %case 0x7ffffff000000002 %case
%case = OpLabel
  OpBranch %done
%done = OpLabel
  OpReturn
OpFunctionEnd
)";

TEST(Structurize, RefusesASwitchWhoseLiteralsSeemLabels) {
  Module module;
  ASSERT_TRUE(ParseModule(kLongSwitch, module).empty());
  Instruction& choice = *std::ranges::find(module.code, Op::Switch, &Instruction::op);
  const as::Unary copy(module.Def(as::Switch(choice).selector()));
  choice = module.With(choice, as::Switch::kSelector, copy.operand());

  const Diagnostics faults = Structurize(module);
  ASSERT_EQ(faults.size(), 1);
  EXPECT_EQ(faults[0].problem, Problem::kMalformed);
  EXPECT_EQ(faults[0].message, "the selector of a switch is a copy of a value of another width");
}

}  // namespace
}  // namespace qptr::ir
