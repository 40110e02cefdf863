#include "api/pipeline.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "api/passes.h"
#include "api/test_modules.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/named_operands.h"
#include "qptr/shape.h"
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

TEST(Pipeline, RunsEachListedPassOnceAndInOrder) {
  std::vector<std::string_view> listed, run;
  for (const ir::Pass* pass : AllPasses()) listed.push_back(pass->name);
  Pipeline pipeline({});
  pipeline.AfterEachPass([&](std::string_view name, const ir::Module&) { run.push_back(name); });
  EXPECT_TRUE(pipeline.LoadBytes(Shader()) && pipeline.Prepare() && pipeline.Finish().ok());
  EXPECT_EQ(run, listed);
}

TEST(Passes, HaveNamesOfTheirOwnAndNeedOnlyEarlierOnes) {
  std::set<std::string_view> earlier;
  for (const ir::Pass* pass : AllPasses()) {
    for (const std::string_view need : absl::StrSplit(pass->needs, ',', absl::SkipEmpty())) {
      EXPECT_TRUE(earlier.contains(need)) << pass->name << " needs " << need;
    }
    EXPECT_TRUE(earlier.insert(pass->name).second) << pass->name;
    EXPECT_EQ(PassWithNeeds(pass->name).back(), pass);
  }
  EXPECT_TRUE(PassWithNeeds("inline").empty());
}

TEST(Pipeline, APassCanRunAfterLegalizing) {
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(StoreAfter("OpTypeFloat 32")) && pipeline.Legalize());
  // The layouts that legalizing found have no member at this offset.
  EXPECT_TRUE(pipeline.Transform([](ir::Module& module) {
    for (ir::Instruction& offset : module.code) {
      if (offset.op == ir::Op::QOffset) offset = module.With(offset, ir::as::QOffset::kOffset, 40);
    }
    return ir::Diagnostics();
  }));
  const Result result = pipeline.Finish();
  ASSERT_TRUE(result.ok()) << Messages(result);
  Pipeline output({});
  ASSERT_TRUE(output.Load(result.words));
  EXPECT_THAT(ir::PrintModule(output.module()), HasSubstr("Offset 40"));
  EXPECT_FALSE(output.Lift() && output.RunPass("copies"));
}

TEST(Pipeline, APassLeavesNoNameOfWhatItRemoves) {
  Pipeline pipeline({});
  pipeline.VerifyEachPass();
  pipeline.LoadBytes(Shader({.annotations = "OpName %both \"both\"",
                             .globals = R"(%pointer = OpTypePointer Generic %uint
                                           %null = OpConstantNull %pointer
                                           %pair = OpTypeStruct %pointer %uint
                                           %both = OpConstantComposite %pair %null %one)",
                             .body = "%x = OpCompositeExtract %uint %both 1"}));
  EXPECT_TRUE(pipeline.RunPass("constants")) << Messages(pipeline.Finish());
}

TEST(Pipeline, VerifiesWhatACallersPassLeaves) {
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(Shader()));
  EXPECT_FALSE(pipeline.Transform([](ir::Module& module) {
    module.code.pop_back();
    return ir::Diagnostics();
  }));
}

TEST(Pipeline, AShaderCanKeepOpenClsLayout) {
  const std::string text =
      absl::StrReplaceAll(Lowered(Shader({.globals = "%vector = OpTypeVector %uint 3"})),
                          {{"layout=c", "layout=opencl"}});
  Pipeline pipeline({});
  ASSERT_TRUE(pipeline.LoadBytes(text));
  const ir::Module& module = pipeline.module();
  EXPECT_FALSE(module.HasPhysicalPointers() || module.TargetsKernel());
  const auto vector = std::ranges::find(module.globals, ir::Op::TypeVector, &ir::Instruction::op);
  EXPECT_EQ(ir::Shapes(module).Of(vector->result).size, 16);
}

TEST(LocalSize, IsSuppliedOrAskedFor) {
  const auto sized = [](std::string_view size) {
    return absl::StrReplaceAll(Shader(), {{"OpExecutionMode %main LocalSize 1 1 1", size}});
  };
  Options options{.target = {.environment = "vulkan1.2"}};
  const Result refused = LegalizeBytes(sized(""), options);
  ASSERT_FALSE(refused.ok());
  EXPECT_THAT(refused.diagnostics.front().hint, HasSubstr("--local-size"));

  const Result declared = LegalizeBytes(sized("OpExecutionMode %main LocalSize 8 4 2"), options);
  const Result own = LegalizeBytes(Shader(), options);
  ASSERT_TRUE(declared.ok() && own.ok());
  options.local_size = {8, 4, 2};
  EXPECT_EQ(LegalizeBytes(sized(""), options).words, declared.words);
  EXPECT_EQ(LegalizeBytes(Shader(), options).words, own.words);
  options.local_size = {8, 0, 2};
  EXPECT_THAT(Messages(LegalizeBytes(Shader(), options)), HasSubstr("at least 1"));
}

}  // namespace
}  // namespace qptr::test
