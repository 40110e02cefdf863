#include "api/pipeline.h"

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "api/test_modules.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/text.h"

namespace qptr::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Lowered(const std::string& input, const Options& options = {}) {
  Pipeline pipeline(options);
  EXPECT_TRUE(pipeline.LoadBytes(input) && pipeline.Lower());
  return ir::PrintModule(pipeline.module());
}

TEST(Pipeline, RunsEachStageOnceAndThenItsHook) {
  std::vector<Stage> stages;
  Pipeline pipeline({}, [&](Stage stage, ir::Module&) {
    stages.push_back(stage);
    return ir::Diagnostics();
  });
  EXPECT_TRUE(pipeline.LoadBytes(Shader()) && pipeline.Lower() && pipeline.Lower());
  EXPECT_THAT(stages, ElementsAre(Stage::kRead, Stage::kLower));
  EXPECT_TRUE(pipeline.Finish().ok());
  EXPECT_THAT(stages, ElementsAre(Stage::kRead, Stage::kLower, Stage::kLegalize, Stage::kLift));
}

// Validates a module in which the OpIAdd adds floats, after it has been given the opcode `op`.
Diagnostic FaultOfBadSum(ir::Op op) {
  Pipeline pipeline({}, [op](Stage stage, ir::Module& module) {
    for (ir::Instruction& sum : module.code) {
      if (stage != Stage::kLift || sum.op != ir::Op::IAdd) continue;
      const ir::Id type = module.NewId(), one = module.NewId();
      module.globals.push_back(module.Make(ir::Op::TypeFloat, 0, type, {32}));
      module.globals.push_back(module.Make(ir::Op::ConstantNull, type, one, {}));
      sum = module.Make(op, sum.type, sum.result, {one, one}, sum.origin);
    }
    return ir::Diagnostics();
  });
  pipeline.LoadBytes(Shader({.body = "%x = OpIAdd %uint %one %one"}));
  const Result result = pipeline.Finish();
  EXPECT_FALSE(result.ok());
  return result.diagnostics.empty() ? Diagnostic() : result.diagnostics.front();
}

TEST(Pipeline, TakesTheBlameForAnInstructionOfItsOwn) {
  const Diagnostic fault = FaultOfBadSum(ir::Op::BitwiseOr);
  EXPECT_EQ(fault.problem, Problem::kInternal);
  EXPECT_THAT(fault.hint, HasSubstr("a fault in qptr, not in the input"));
  EXPECT_THAT(fault.instruction, HasSubstr("OpIAdd"));
}

TEST(Pipeline, LeavesTheInputTheBlameForAnInstructionThatItPassedOn) {
  const Diagnostic fault = FaultOfBadSum(ir::Op::IAdd);
  EXPECT_EQ(fault.problem, Problem::kMalformed);
  EXPECT_THAT(fault.hint, HasSubstr("must be valid in the input"));
}

TEST(Pipeline, AHookCanChangeTheModule) {
  Pipeline pipeline({}, [](Stage stage, ir::Module& module) {
    for (ir::Instruction& instruction : module.code) {
      if (stage != Stage::kLower || instruction.op != ir::Op::IAdd) continue;
      instruction.op = ir::Op::ISub;
      module.Define(instruction);
    }
    return ir::Diagnostics();
  });
  pipeline.LoadBytes(Shader({.body = "%x = OpIAdd %uint %one %one"}));
  EXPECT_EQ(pipeline.Finish().words,
            LegalizeBytes(Shader({.body = "%x = OpISub %uint %one %one"})).words);
}

TEST(Pipeline, AHookCanStopIt) {
  Pipeline pipeline({}, [](Stage, ir::Module&) { return ir::Diagnostics{{.message = "no"}}; });
  EXPECT_FALSE(pipeline.LoadBytes(Shader()));
  const Result result = pipeline.Finish();
  EXPECT_FALSE(result.ok());
  EXPECT_EQ(Messages(result), "no\n");
}

TEST(Pipeline, ChecksDominanceWhicheverStepComesFirst) {
  const std::string input = Shader({.globals = "%bool = OpTypeBool %yes = OpConstantTrue %bool",
                                    .body = R"(OpSelectionMerge %end None
                                               OpBranchConditional %yes %then %end
                                               %then = OpLabel
                                               %x = OpIAdd %uint %one %one
                                               OpBranch %end
                                               %end = OpLabel
                                               %y = OpIAdd %uint %x %one)"});
  for (const auto step : {&Pipeline::Lower, &Pipeline::Legalize, &Pipeline::Lift}) {
    Pipeline pipeline({});
    ASSERT_TRUE(pipeline.LoadBytes(input));
    (pipeline.*step)();
    EXPECT_THAT(Messages(pipeline.Finish()), HasSubstr("%x is not defined on every way"));
  }
}

TEST(Pipeline, LoadsExactlyOneModule) {
  EXPECT_THAT(Messages(Pipeline({}).Finish()), HasSubstr("no module"));
  Pipeline pipeline({});
  EXPECT_TRUE(pipeline.LoadBytes(Shader()));
  EXPECT_FALSE(pipeline.LoadBytes(Shader()));
}

TEST(Pipeline, TakesItsOwnTextWithCrlfAndAByteOrderMark) {
  const std::string text = Lowered(StoreAfter("OpTypeFloat 32"));
  const Result plain = LegalizeBytes(text);
  ASSERT_TRUE(plain.ok()) << Messages(plain);
  EXPECT_EQ(LegalizeBytes("\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}})).words,
            plain.words);
}

TEST(Pipeline, TextKeepsThePointerModelThatItWasLoweredUnder) {
  const std::string text = Lowered(Shader(), {.model = {.pointer_size = 4}});
  EXPECT_TRUE(LegalizeBytes(text).ok());
  EXPECT_TRUE(LegalizeBytes(text, {.model = {.pointer_size = 4}}).ok());
  EXPECT_THAT(Messages(LegalizeBytes(text, {.model = {.bool_size = 1}})),
              HasSubstr("another pointer model"));
}

}  // namespace
}  // namespace qptr::test
