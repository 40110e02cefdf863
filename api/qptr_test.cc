#include "api/qptr.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "api/test_modules.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const Options& Vulkan12() {
  static const Options options = {.target = {.environment = "vulkan1.2"}};
  return options;
}

Words Output(std::string_view input, const Options& options = Vulkan12()) {
  const Result result = LegalizeBytes(input, options);
  EXPECT_TRUE(result.ok()) << Messages(result);
  return result.words;
}

std::string Listing(std::string_view input, const Options& options) {
  return Disassemble(Output(input, options)).value_or("");
}

Diagnostic Refusal(std::string_view input, const Options& options = Vulkan12()) {
  const Result result = LegalizeBytes(input, options);
  EXPECT_THAT(result.words, IsEmpty());
  EXPECT_EQ(result.diagnostics.size(), 1) << Messages(result);
  return result.diagnostics.empty() ? Diagnostic() : result.diagnostics.front();
}

TEST(Input, EveryFormOfAModuleGivesTheSameValidOutput) {
  const std::string text = StoreAfter("OpTypeFloat 32");
  const Words words = Assemble(text).value();
  std::string big_endian = BytesOf(words);
  for (auto at = big_endian.begin(); at != big_endian.end(); at += 4) std::reverse(at, at + 4);

  const Words expected = Legalize(words, Vulkan12()).words;
  ASSERT_TRUE(Validate(expected).ok());
  EXPECT_EQ(Output(BytesOf(words)), expected);
  EXPECT_EQ(Output(big_endian), expected);
  EXPECT_EQ(Output(text), expected);
  EXPECT_EQ(Output("\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}})), expected);
}

TEST(Input, OtherFilesAreNamedForWhatTheyAre) {
  const std::string binary = BytesOf(Assemble(Shader()).value());
  const std::pair<std::string, std::string> files[] = {
      {"", "empty"},
      {"\xEF\xBB\xBF\r\n", "empty"},
      {"; A comment\n", "empty"},
      {"; A comment\rOpCapability Shader\r", "CR alone"},
      {binary.substr(0, 2), "cut off"},
      {binary.substr(0, 12), "cut off"},
      {binary.substr(0, 20), "cut off"},
      {binary.substr(0, 24), "cut off"},
      {binary.substr(0, binary.size() - 1), "cut off"},
      {binary.substr(0, binary.size() - 4), "cut off"},
      {"// Blur\n#version 450\nvoid main() {}\n", "GLSL"},
      {std::string("\xFF\xFEO\0p\0", 6), "UTF-16"},
      {std::string("\177ELF\2\1\1\0", 8), "not SPIR-V"},
      {"{\"json\": 1}", "not SPIR-V"},
  };
  for (const auto& [bytes, cause] : files) {
    const Diagnostic refusal = Refusal(bytes);
    EXPECT_THAT(refusal.message, HasSubstr(cause)) << bytes.size() << " bytes";
    EXPECT_EQ(refusal.problem, Problem::kMalformed);
  }
  EXPECT_THAT(Messages(Legalize({})), HasSubstr("empty"));
}

TEST(Assembly, AMistakeHasItsLine) {
  const Diagnostic refusal = Refusal("; Header\r\nOpCapability Shader\r\nOpCapability Shadier\r\n");
  EXPECT_THAT(refusal.message, HasSubstr("Shadier"));
  EXPECT_EQ(refusal.line, 3);
  EXPECT_EQ(refusal.file, "");
}

TEST(Assembly, AnUndefinedIdKeepsItsName) {
  const Diagnostic refusal = Refusal(Shader({.annotations = R"(OpName %main "%not; an \" id")",
                                             .body = "%7 = OpIAdd %uint %one %missing ; %none"}));
  EXPECT_THAT(refusal.message, HasSubstr("%missing"));
  EXPECT_EQ(refusal.instruction, "%7 = OpIAdd %uint %one %missing");
}

TEST(Assembly, NumericIdsSurvive) {
  EXPECT_THAT(Listing(Shader({.body = "%77 = OpIAdd %uint %one %one"}), Vulkan12()),
              HasSubstr("%77 = OpIAdd"));
}

TEST(Assembly, TheVersionIsTheTargetsOrTheCommentsOrTheOldest) {
  const std::string commented = "; SPIR-V\r\n; Version: 1.4\r\n" + Shader();
  EXPECT_EQ(Output(commented).at(1), 0x10500);
  EXPECT_EQ(Output(commented, {}).at(1), 0x10400);
  EXPECT_EQ(Output(Shader(), {}).at(1), 0x10000);
  const std::string subgroups = Shader({.capabilities = "OpCapability GroupNonUniform"});
  EXPECT_EQ(Output(subgroups, {}).at(1), 0x10300);
  EXPECT_EQ(Output("; Version: 1.0\n" + subgroups, {}).at(1), 0x10300);
}

TEST(Assembly, AFailureUnderAGuessedVersionSaysSo) {
  const std::string text = Shader({.body = "%wrong = OpFAdd %uint %one %one"});
  EXPECT_THAT(Refusal(text, {}).hint, HasSubstr("later SPIR-V than 1.0"));
  EXPECT_THAT(Refusal(text).hint, Not(HasSubstr("later SPIR-V")));
}

TEST(Environment, TheDefaultIsTheOldestThatFits) {
  const std::pair<std::string, std::string> modules[] = {
      {Shader(), "vulkan1.0"},
      {"; Version: 1.1\n" + Shader(), "vulkan1.1"},
      {"; Version: 1.4\n" + Shader(), "vulkan1.1spv1.4"},
      {"; Version: 1.6\n" + Shader(), "vulkan1.3"},
      {Shader({.capabilities = "OpCapability Linkage"}), "spv1.0"},
      {"; Version: 1.2\nOpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\n"
       "OpMemoryModel Physical64 OpenCL",
       "spv1.2"},
      {absl::StrReplaceAll("; Version: 1.3\n" + Shader(),
                           {{"OpExecutionMode %main LocalSize 1 1 1",
                             "OpExecutionModeId %main LocalSizeId %one %one %one"}}),
       "vulkan1.3"},
  };
  for (const auto& [text, environment] : modules) {
    const Result result = LegalizeBytes(text);
    EXPECT_EQ(Messages(result), "");
    EXPECT_EQ(result.environment, environment);
  }
}

TEST(Environment, AShaderThatOnlyVulkanRulesOutGetsAWarning) {
  const std::string text = absl::StrReplaceAll(Shader(), {{"OpExecutionMode", ";"}});
  const Result result = LegalizeBytes(text);
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(result.environment, "spv1.0");
  ASSERT_EQ(result.diagnostics.size(), 1);
  EXPECT_EQ(result.diagnostics[0].problem, Problem::kWarning);
  EXPECT_THAT(result.diagnostics[0].message, HasSubstr("LocalSize"));
  EXPECT_THAT(Refusal(text).message, HasSubstr("LocalSize"));
}

TEST(Environment, ABinaryKeepsItsVersionAndMustFitTheTarget) {
  const std::string binary = BytesOf(Assemble(Shader()).value());
  EXPECT_EQ(Output(binary, {.target = {.environment = "vulkan1.3"}}).at(1), 0x10500);
  const Diagnostic refusal = Refusal(binary, {.target = {.environment = "vulkan1.1"}});
  EXPECT_THAT(refusal.message, HasSubstr("SPIR-V 1.5"));
  EXPECT_THAT(refusal.hint, HasSubstr("vulkan1.2"));
}

TEST(Options, LayoutFlagsDecideWhetherABlockCanStay) {
  const std::string packed_array = Shader({.annotations = R"(
      OpDecorate %Words ArrayStride 4
      OpMemberDecorate %Block 0 Offset 0
      OpDecorate %Block Block
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0)",
                                           .globals = R"(
      %eight = OpConstant %uint 8
      %Words = OpTypeArray %uint %eight
      %Block = OpTypeStruct %Words
      %Block_ptr = OpTypePointer Uniform %Block
      %uint_ptr = OpTypePointer Uniform %uint
      %buffer = OpVariable %Block_ptr Uniform)",
                                           .body = R"(
      %at = OpAccessChain %uint_ptr %buffer %zero %one
      %word = OpLoad %uint %at)"});
  EXPECT_THAT(Listing(packed_array, Vulkan12()), Not(HasSubstr("ArrayStride 4")));
  for (const Target& target : {
           Target{.environment = "vulkan1.2", .uniform_buffer_standard_layout = true},
           Target{.environment = "vulkan1.2", .scalar_block_layout = true},
           Target{.environment = "vulkan1.2", .skip_block_layout = true},
           Target{.environment = "spv1.5"},
       }) {
    EXPECT_THAT(Listing(packed_array, {.target = target}), HasSubstr("ArrayStride 4"));
  }
}

TEST(Options, ThePointerModelReachesTheStages) {
  const auto listing = [](std::string_view first, const PointerModel& model) {
    return Listing(StoreAfter(first), {.model = model, .target = Vulkan12().target});
  };
  EXPECT_THAT(listing("OpTypePointer Generic %uint", {}), HasSubstr("Offset 8"));
  EXPECT_THAT(listing("OpTypePointer Generic %uint", {.pointer_size = 4}), HasSubstr("Offset 4"));
  const std::string array = "OpTypeArray %uint %one";
  EXPECT_THAT(listing(array, {}), HasSubstr("Offset 4"));
  EXPECT_THAT(listing(array, {.default_layout = DefaultLayout::kStd140}), HasSubstr("Offset 16"));
}

TEST(Options, UntypedPointersAreEmittedOnRequest) {
  EXPECT_THAT(Listing(StoreAfter("OpTypeFloat 32"),
                      {.pointers = Pointers::kUntyped, .target = Vulkan12().target}),
              HasSubstr("OpTypeUntypedPointerKHR"));
}

TEST(Options, ValuesOutOfRangeAreRefused) {
  for (const Options& options : {
           Options{.target = {.environment = "vulkan1.2x"}},
           Options{.model = {.pointer_size = 2}},
           Options{.model = {.bool_size = 0}},
           Options{.limits = {.type_depth = Limits::kMaxTypeDepth + 1}},
       }) {
    EXPECT_EQ(Refusal(Shader(), options).problem, Problem::kOptions);
  }
}

TEST(Options, StatisticsAreGatheredOnRequest) {
  const std::string text = Shader({.body = "%sum = OpIAdd %uint %one %one"});
  EXPECT_EQ(LegalizeBytes(text).statistics.read, 0);
  const Statistics statistics = LegalizeBytes(text, {.statistics = true}).statistics;
  EXPECT_GT(statistics.read, 0);
  EXPECT_GT(statistics.validate, 0);
  EXPECT_EQ(statistics.instructions_in, 5);
  EXPECT_EQ(statistics.instructions_out, 5);
}

TEST(Validation, AMistakeIsTheInputsWithItsNamesAndLine) {
  const std::string text =
      Shader({.annotations = R"(%file = OpString "blur.rs")", .body = R"(OpLine %file 41 0
                                              %fine = OpIAdd %uint %one %one
                                              OpLine %file 42 0
                                              %wrong = OpFAdd %uint %fine %one)"});
  const Diagnostic refusal = Refusal(text);
  EXPECT_EQ(refusal.problem, Problem::kMalformed);
  EXPECT_THAT(refusal.message, ContainsRegex("float"));
  EXPECT_EQ(refusal.instruction, "%wrong = OpFAdd %uint %fine %one");
  EXPECT_EQ(refusal.file, "blur.rs");
  EXPECT_EQ(refusal.line, 42);
  EXPECT_TRUE(LegalizeBytes(text, {.validate = false}).ok());
}

TEST(Validation, TheValidatorsIdsBecomeTheInputsNames) {
  const Diagnostic refusal = Refusal(Shader({.globals = "%bool = OpTypeBool\n"
                                                        "%yes = OpConstantTrue %bool",
                                             .body = R"(OpBranch %after
                                                        %after = OpLabel
                                                        %late = OpPhi %uint %yes %entry)"}));
  EXPECT_THAT(refusal.message, ContainsRegex("%uint.*%yes.*%bool"));
  EXPECT_THAT(refusal.message, Not(HasSubstr("[%")));
}

TEST(Mistakes, APointerAndAnIntegerDoNotStandForEachOther) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"%x = OpSelect %ptr %true %local %one", "%one is no pointer"},
      {"%x = OpSelect %uint %true %local %one", "%local is a pointer"},
      {"OpBranch %next %next = OpLabel %x = OpPhi %ptr %zero %entry", "%zero is no pointer"},
      {"%x = OpCopyObject %uint %local", "%local is a pointer"},
      {"%x = OpFunctionCall %ptr %same %one", "%one is no pointer"},
      {"%x = OpFunctionCall %uint %same %local", "%x is no pointer"},
      {"OpReturnValue %local %next = OpLabel", "%local is a pointer"},
      {"%x = OpPtrEqual %bool %local %zero", "%zero is no pointer"},
      {"%x = OpCompositeConstruct %Slice %local %local", "%local is a pointer"},
      {"%x = OpCompositeExtract %uint %empty 0", "%x is no pointer"},
      {"%x = OpCompositeInsert %Slice %one %empty 0", "%one is no pointer"},
      {"%x = OpConvertUToPtr %ptr %empty", "%empty is no integer"},
      {"%x = OpConvertPtrToU %uint %one", "%one is no pointer"},
      {"%x = OpPtrAccessChain %uint %local %one", "%x is no pointer"},
      {"%x = OpBitcast %Slice %local", "%x is no integer"},
  };
  for (const auto& [mistake, message] : mistakes) {
    const std::string text =
        Shader({.globals = R"(
        %bool = OpTypeBool
        %true = OpConstantTrue %bool
        %ptr = OpTypePointer Generic %uint
        %Slice = OpTypeStruct %ptr %uint
        %empty = OpConstantNull %Slice
        %passer = OpTypeFunction %ptr %ptr)",
                .body = absl::StrCat("%local = OpVariable %ptr Generic\n", mistake),
                .functions = R"(
        %same = OpFunction %ptr None %passer
        %given = OpFunctionParameter %ptr
        %start = OpLabel
        OpReturnValue %given
        OpFunctionEnd)"});
    const Diagnostic refusal = Refusal(text, {.validate = false});
    EXPECT_EQ(refusal.problem, Problem::kMalformed) << mistake;
    EXPECT_THAT(refusal.message, HasSubstr(message)) << mistake;
  }
}

TEST(Mistakes, APointerIsDefinedOnEveryWayToItsUse) {
  const auto after_loop = [](const char* use) {
    return Shader({.globals = R"(
        %bool = OpTypeBool
        %Words = OpTypeArray %uint %one
        %Words_ptr = OpTypePointer Generic %Words
        %ptr = OpTypePointer Generic %uint)",
                   .body = absl::StrCat(R"(
        %local = OpVariable %Words_ptr Generic
        OpBranch %header
        %header = OpLabel
        %i = OpPhi %uint %zero %entry %next %body
        %first = OpAccessChain %ptr %local %zero
        %more = OpULessThan %bool %i %one
        OpLoopMerge %done %body None
        OpBranchConditional %more %body %done
        %body = OpLabel
        %item = OpAccessChain %ptr %local %i
        %next = OpIAdd %uint %i %one
        OpBranch %header
        %done = OpLabel
        )",
                                        use)});
  };
  EXPECT_THAT(Output(after_loop("OpStore %first %one")), Not(IsEmpty()));
  EXPECT_THAT(Output(after_loop("OpReturn %unreached = OpLabel OpStore %item %one")),
              Not(IsEmpty()));
  for (const char* use : {"OpStore %item %one", "%last = OpPhi %ptr %item %header"}) {
    const Diagnostic refusal = Refusal(after_loop(use));
    EXPECT_EQ(refusal.message, "%item is not defined on every way to this use");
    EXPECT_EQ(refusal.instruction, use);
  }
}

std::string NestedSelections(int depth) {
  std::string body;
  for (int level = 0; level < depth; ++level) {
    absl::SubstituteAndAppend(
        &body, "OpSelectionMerge %m$0 None\nOpBranchConditional %yes %b$0 %m$0\n%b$0 = OpLabel\n",
        level);
  }
  while (depth-- > 0) absl::SubstituteAndAppend(&body, "OpBranch %m$0\n%m$0 = OpLabel\n", depth);
  return Shader({.globals = "%bool = OpTypeBool\n%yes = OpConstantTrue %bool", .body = body});
}

TEST(Limits, NestingThatWouldHangTheValidatorIsRefused) {
  EXPECT_THAT(Output(NestedSelections(50)), Not(IsEmpty()));
  const std::string deep = NestedSelections(5000);
  const Diagnostic refusal = Refusal(deep);
  EXPECT_EQ(refusal.problem, Problem::kLimit);
  EXPECT_THAT(refusal.message, HasSubstr("nests 5000 deep"));
  EXPECT_TRUE(LegalizeBytes(deep, {.validate = false}).ok());
}

TEST(Limits, TypesThatWouldHangTheValidatorAreRefused) {
  std::string globals = "%s0 = OpTypeStruct %uint\n";
  for (int level = 1; level <= 16; ++level) {
    absl::SubstituteAndAppend(&globals, "%s$0 = OpTypeStruct %s$1 %s$1\n", level, level - 1);
  }
  const Diagnostic refusal = Refusal(Shader({.globals = globals, .body = "%tree = OpUndef %s16"}),
                                     {.limits = {.validation_work = 1}});
  EXPECT_EQ(refusal.problem, Problem::kLimit);
  EXPECT_THAT(refusal.instruction, HasSubstr("%s16 = "));
}

TEST(Limits, CallDepthIsLowerWhileValidating) {
  std::string functions;
  for (int level = 0; level < 10; ++level) {
    absl::SubstituteAndAppend(&functions, "%f$0 = OpFunction %void None %action\n%l$0 = OpLabel\n",
                              level);
    if (level > 0) {
      absl::SubstituteAndAppend(&functions, "%r$0 = OpFunctionCall %void %f$1\n", level, level - 1);
    }
    functions += "OpReturn\nOpFunctionEnd\n";
  }
  const std::string text =
      Shader({.body = "%r = OpFunctionCall %void %f9", .functions = functions});
  const Limits limits = {.validated_call_depth = 5};
  EXPECT_EQ(Refusal(text, {.limits = limits}).problem, Problem::kLimit);
  EXPECT_TRUE(LegalizeBytes(text, {.limits = limits, .validate = false}).ok());
  EXPECT_EQ(Refusal(text, {.limits = {.call_depth = 5}, .validate = false}).problem,
            Problem::kLimit);
}

TEST(Limits, AKernelsPointerKeepsItsClassOverAnyNumberOfSteps) {
  std::string text = R"(OpCapability Addresses OpCapability Kernel
      OpMemoryModel Physical32 OpenCL
      OpEntryPoint Kernel %main "main"
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %pointer = OpTypePointer CrossWorkgroup %uint
      %action = OpTypeFunction %void %pointer %uint
      %main = OpFunction %void None %action
      %p0 = OpFunctionParameter %pointer
      %i = OpFunctionParameter %uint
      %entry = OpLabel
  )";
  for (int step = 1; step <= 100; ++step) {
    absl::SubstituteAndAppend(&text, "%p$0 = OpPtrAccessChain %pointer %p$1 %i\n", step, step - 1);
  }
  const Result result = LegalizeBytes(text + "OpStore %p100 %i OpReturn OpFunctionEnd");
  ASSERT_TRUE(result.ok()) << test::Messages(result);
  const std::string output = test::Disassemble(result.words).value_or("");
  EXPECT_THAT(output, HasSubstr("OpTypePointer CrossWorkgroup"));
  EXPECT_THAT(output, Not(HasSubstr("Generic")));
  EXPECT_THAT(std::vector<std::string>(absl::StrSplit(output, "OpPtrAccessChain")),
              testing::SizeIs(101));
}

TEST(Limits, SizeIdsAndTypeDepthAreOptions) {
  const std::string text = StoreAfter("OpTypeArray %uint %one");
  for (const Limits& limits :
       {Limits{.input_bytes = 100}, Limits{.ids = 5}, Limits{.type_depth = 1}}) {
    EXPECT_EQ(Refusal(text, {.limits = limits}).problem, Problem::kLimit);
  }
}

}  // namespace
}  // namespace qptr::test
