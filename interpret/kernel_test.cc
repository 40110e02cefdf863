// Kernels, as they are and as converted shaders.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "api/pipeline.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpret/compare.h"
#include "interpret/interpreter.h"
#include "interpret/job_json.h"
#include "interpret/launches.h"
#include "interpret/value.h"

namespace qptr::interpret {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The parts of a kernel whose first parameter is %io.
struct Source {
  std::string_view decorations = {};
  std::string_view globals = {};
  std::string_view parameter_types = {};
  std::string_view parameters = {};
  std::string_view body = {};
  std::string_view functions = {};
  uint32_t bits = 64;
};

std::string Text(const Source& source) {
  return absl::StrCat(R"(
      OpCapability Kernel
      OpCapability Addresses
      OpCapability Linkage
      OpCapability Int8
      OpCapability Int64
      %cl = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical)",
                      source.bits, R"( OpenCL
      OpEntryPoint Kernel %main "main"
      )",
                      source.decorations, R"(
      %void = OpTypeVoid
      %bool = OpTypeBool
      %u8 = OpTypeInt 8 0
      %u32 = OpTypeInt 32 0
      %u64 = OpTypeInt 64 0
      %f32 = OpTypeFloat 32
      %zero = OpConstant %u32 0
      %one = OpConstant %u32 1
      %two = OpConstant %u32 2
      %five = OpConstant %u32 5
      %Pair = OpTypeArray %u32 %two
      %global = OpTypePointer CrossWorkgroup %u32
      %own = OpTypePointer Function %u32
      %own_pair = OpTypePointer Function %Pair
      %action = OpTypeFunction %void
      )",
                      source.globals, "\n%kernel = OpTypeFunction %void %global ",
                      source.parameter_types, R"(
      %main = OpFunction %void None %kernel
      %io = OpFunctionParameter %global
      )",
                      source.parameters, "\n%entry = OpLabel\n", source.body,
                      "\nOpReturn\nOpFunctionEnd\n", source.functions);
}

std::unique_ptr<Pipeline> Lowered(const Source& source) {
  auto pipeline = std::make_unique<Pipeline>(Options{.validate = false});
  EXPECT_TRUE(pipeline->LoadBytes(Text(source)) && pipeline->Lower())
      << pipeline->diagnostics().front().message;
  return pipeline;
}

std::unique_ptr<Pipeline> Converted(const Source& source,
                                    Arguments arguments = Arguments::kBindings) {
  const Result result = LegalizeBytes(
      Text(source),
      {.target = {.environment = "vulkan1.2"}, .arguments = arguments, .stack_size = 1024});
  EXPECT_TRUE(result.ok()) << result.diagnostics.front().message;
  auto pipeline = std::make_unique<Pipeline>(Options{});
  EXPECT_TRUE(pipeline->Load(result.words) && pipeline->Lower());
  return pipeline;
}

// `launch` goes on after the first argument.
Job JobWith(std::string_view launch = "]", uint32_t address_size = 8) {
  std::string error;
  const auto job =
      ParseJob(absl::StrCat(R"({"version": 1, "buffers": [{"name": "io", "words": [0, 0, 0, 0]}],
      "launch": {"arguments": [{"buffer": "io"})",
                            launch, "}}"),
               address_size, error);
  EXPECT_TRUE(job) << error;
  return job.value_or(Job());
}

std::vector<uint32_t> WordsAfter(const ir::Module& module, Job job) {
  const auto fault = Run(module, {}, job);
  EXPECT_FALSE(fault) << fault->diagnostic.message << " at " << fault->diagnostic.instruction;
  std::vector<uint32_t> words;
  for (size_t at = 0; at < 16; at += 4) words.push_back(job.buffers[0].Read(at, 4));
  return words;
}

// Its shaders have to leave the same.
std::vector<uint32_t> WordsOfAll(const Source& source, const Job& job = JobWith()) {
  const std::vector<uint32_t> words = WordsAfter(Lowered(source)->module(), job);
  EXPECT_EQ(WordsAfter(Converted(source)->module(), job), words);
  if (source.bits == 64)
    EXPECT_EQ(WordsAfter(Converted(source, Arguments::kAddresses)->module(), job), words);
  return words;
}

std::string FaultOf(const ir::Module& module, Job job = JobWith()) {
  const auto fault = Run(module, {}, job);
  return fault ? fault->diagnostic.message : "";
}

constexpr Source kArguments = {
    .decorations =
        "OpDecorate %pair FuncParamAttr ByVal\n OpDecorate %ids BuiltIn GlobalInvocationId",
    .globals = R"(%local = OpTypePointer Workgroup %u32
        %Ids = OpTypeVector %u64 3
        %input = OpTypePointer Input %Ids
        %ids = OpVariable %input Input)",
    .parameter_types = "%u32 %own_pair %local",
    .parameters = R"(%n = OpFunctionParameter %u32
        %pair = OpFunctionParameter %own_pair
        %shared = OpFunctionParameter %local)",
    .body = R"(%all = OpLoad %Ids %ids
        %id = OpCompositeExtract %u64 %all 0
        %second = OpAccessChain %own %pair %one
        %old = OpLoad %u32 %second
        %sum = OpIAdd %u32 %old %n
        OpStore %second %sum
        %mine = OpPtrAccessChain %local %shared %id
        OpCopyMemory %mine %second
        %out = OpPtrAccessChain %global %io %id
        OpCopyMemory %out %mine)"};

TEST(KernelTest, TakesEveryKindOfArgument) {
  const Job job = JobWith(
      R"(, 7, {"words": [1, 30]}, {"local": 12}], "local_size": [2, 1, 1], "global_offset": [1, 0, 0])");
  EXPECT_THAT(WordsOfAll(kArguments, job), ElementsAre(0, 37, 37, 0));
  std::string error;
  EXPECT_EQ(PrintJob(ParseJob(PrintJob(job), 8, error).value()), PrintJob(job));
}

TEST(KernelTest, SaysWhatALaunchGetsWrong) {
  for (const auto& pipeline : {Lowered(kArguments), Converted(kArguments)}) {
    const auto fault_with = [&](std::string_view launch) {
      return FaultOf(pipeline->module(), JobWith(launch));
    };
    EXPECT_THAT(fault_with("]"), HasSubstr("takes 4 arguments, and the launch has 1"));
    EXPECT_THAT(fault_with(R"(, 7, 1, {"local": 4}])"),
                HasSubstr("argument 2 must be a value of 8 bytes"));
    EXPECT_THAT(fault_with(R"(, 7, {"words": [1, 2]}, 4])"),
                HasSubstr("argument 3 must be local memory"));
    EXPECT_THAT(fault_with(R"(, 7, {"words": [1, 2]}, {"local": 4}], "local_size": [2, 1, 1])"),
                HasSubstr("out of bounds"));
  }
  EXPECT_THAT(FaultOf(Lowered({})->module(), {}), HasSubstr("no launch"));
}

TEST(KernelTest, InitializesProgramScopeVariablesOnceForAllGroups) {
  for (const uint32_t bits : {64, 32}) {
    const Source source = {.globals = R"(%global_pair = OpTypePointer CrossWorkgroup %Pair
        %holder = OpTypePointer CrossWorkgroup %global
        %first = OpConstantComposite %Pair %one %five
        %table = OpVariable %global_pair CrossWorkgroup %first
        %second = OpSpecConstantOp %global InBoundsPtrAccessChain %table %zero %one
        %slot = OpVariable %holder CrossWorkgroup %second)",
                           .body =
                               "%p = OpLoad %global %slot\n %old = OpAtomicIAdd %u32 %p %one %zero "
                               "%two\n OpStore %io %old",
                           .bits = bits};
    Job job = JobWith("]", bits / 8);
    job.groups = {3, 1, 1};
    EXPECT_THAT(WordsOfAll(source, job), ElementsAre(9, 0, 0, 0));
  }
}

TEST(KernelTest, RecursesThroughAPointerWithRunTimeArrays) {
  EXPECT_THAT(WordsOfAll({.globals = R"(%step = OpTypeFunction %u32 %u32
        %code = OpTypePointer CodeSectionINTEL %step
        %address = OpConstantFunctionPointerINTEL %code %factorial)",
                          .body = "%r = OpFunctionCall %u32 %factorial %five\n OpStore %io %r",
                          .functions = R"(%factorial = OpFunction %u32 None %step
        %n = OpFunctionParameter %u32
        %start = OpLabel
        %is_last = OpIEqual %bool %n %zero
        OpBranchConditional %is_last %last %more
        %last = OpLabel
        OpReturnValue %one
        %more = OpLabel
        %array = OpVariableLengthArrayINTEL %own %n
        %less = OpISub %u32 %n %one
        %end = OpPtrAccessChain %own %array %less
        OpStore %end %n
        %rest = OpFunctionPointerCallINTEL %u32 %address %less
        %kept = OpLoad %u32 %end
        %product = OpIMul %u32 %kept %rest
        OpReturnValue %product
        OpFunctionEnd)"}),
              ElementsAre(120, 0, 0, 0));
}

TEST(KernelTest, TrapsOnlyAtAnImportThatNeverReturns) {
  Source source = {.decorations = R"(OpDecorate %abort LinkageAttributes "abort" Import)",
                   .body =
                       "OpStore %io %one\n %c = OpFunctionCall %void %abort\n OpUnreachable\n "
                       "%after = OpLabel\n OpStore %io %two",
                   .functions = "%abort = OpFunction %void None %action\n OpFunctionEnd"};
  EXPECT_THAT(WordsOfAll(source), ElementsAre(1, 0, 0, 0));
  source.body = "%c = OpFunctionCall %void %abort";
  EXPECT_THAT(FaultOf(Lowered(source)->module()), HasSubstr("%abort is an import"));
  source.body = "OpUnreachable\n %after = OpLabel";
  EXPECT_THAT(FaultOf(Lowered(source)->module()), HasSubstr("OpUnreachable"));
}

TEST(KernelTest, ATrapEndsItsWorkgroupAtTheNextBarrier) {
  EXPECT_THAT(WordsOfAll({.decorations = R"(OpDecorate %abort LinkageAttributes "abort" Import)",
                          .body = R"(%before = OpAtomicIAdd %u32 %io %one %zero %one
        %is_first = OpIEqual %bool %before %zero
        OpBranchConditional %is_first %trap %wait
        %trap = OpLabel
        %c = OpFunctionCall %void %abort
        OpUnreachable
        %wait = OpLabel
        OpControlBarrier %two %two %zero
        OpStore %io %five)",
                          .functions = "%abort = OpFunction %void None %action\n OpFunctionEnd"},
                         JobWith(R"(], "local_size": [3, 1, 1])")),
              ElementsAre(3, 0, 0, 0));
}

TEST(KernelTest, TellsSignedAtomicsByTheirMangledNames) {
  for (const auto& [name, least] :
       {std::pair("_Z10atomic_minPU3AS1Vii", UINT32_MAX), {"_Z10atomic_minPU3AS1Vjj", 0}}) {
    const std::string import =
        absl::StrCat("OpDecorate %min LinkageAttributes \"", name, "\" Import");
    EXPECT_THAT(
        WordsOfAll({.decorations = import,
                    .globals = "%binary = OpTypeFunction %u32 %global %u32",
                    .body = "%all = OpNot %u32 %zero\n %old = OpFunctionCall %u32 %min %io %all",
                    .functions = "%min = OpFunction %u32 None %binary\n %p = OpFunctionParameter "
                                 "%global\n %x = OpFunctionParameter %u32\n OpFunctionEnd"}),
        ElementsAre(least, 0, 0, 0));
  }
}

TEST(KernelTest, ComputesWithIntegersOfAnyWidth) {
  // -(2^64 - 1)^2 / 5 in 136 bits, and then the three bytes of a 20-bit -2.
  EXPECT_THAT(
      WordsAfter(
          Lowered({.globals =
                       "%u20 = OpTypeInt 20 0\n %u136 = OpTypeInt 136 0\n %u128 = OpTypeInt 128 0",
                   .body = R"(%minus = OpSNegate %u32 %one
        %long = OpSConvert %u64 %minus
        %x = OpUConvert %u136 %long
        %square = OpIMul %u136 %x %x
        %negated = OpSNegate %u136 %square
        %divisor = OpUConvert %u136 %five
        %quotient = OpSDiv %u136 %negated %divisor
        %low = OpUConvert %u128 %quotient
        OpStore %io %low
        %small = OpUConvert %u20 %two
        %odd = OpSNegate %u20 %small
        OpStore %io %odd)"})
              ->module(),
          JobWith()),
      ElementsAre(0x330F'FFFE, 0x3333'3333, 0xCCCC'CCCD, 0xCCCC'CCCC));
}

TEST(KernelTest, RoundsAndSaturatesAsDecorated) {
  EXPECT_THAT(WordsAfter(Lowered({.decorations = R"(OpDecorate %up FPRoundingMode RTP
        OpDecorate %down FPRoundingMode RTZ
        OpDecorate %byte SaturatedConversion)",
                                  .globals = "%odd = OpConstant %u32 16777217\n %huge = OpConstant "
                                             "%f32 1e6\n %Four = OpTypeVector %f32 4",
                                  .body = R"(%up = OpConvertUToF %f32 %odd
        %down = OpConvertUToF %f32 %odd
        %all = OpCompositeConstruct %Four %up %down %up %up
        %1 = OpExtInst %void %cl vstoren %all %zero %io
        %byte = OpConvertFToS %u8 %huge
        %word = OpUConvert %u32 %byte
        %third = OpPtrAccessChain %global %io %two
        OpStore %third %word
        %2 = OpExtInst %void %cl vstore_half_r %huge %two %third RTZ)"})
                             ->module(),
                         JobWith()),
              ElementsAre(EncodeFloat(16777218, 32), EncodeFloat(16777216, 32), 127, 0x4B80'7BFF));
}

Trial TrialOf(std::string_view first, std::string_view second,
              Arguments arguments = Arguments::kBindings) {
  return Compare(Lowered({.body = first})->module(),
                 Converted({.body = second}, arguments)->module(), JobWith(), {});
}

TEST(CompareKernelTest, LeavesOutPointersAndNothingBesideThem) {
  const auto body = [](std::string_view pointer, std::string_view word) {
    return absl::StrCat(R"(%local = OpVariable %own Function
        %null = OpConvertUToPtr %global %zero
        %next = OpPtrAccessChain %global %io %one
        %last = OpPtrAccessChain %global %next %two
        OpStore %next )",
                        pointer, " Aligned 4\n OpStore %io %one\n OpStore %last ", word);
  };
  for (const Arguments arguments : {Arguments::kBindings, Arguments::kAddresses}) {
    for (const std::string_view pointer : {"%last", "%local"}) {
      const Trial same = TrialOf(body(pointer, "%two"), body(pointer, "%two"), arguments);
      EXPECT_EQ(same.verdict, Trial::kSame) << same.reason.message;
      EXPECT_EQ(same.pointer_bytes, 8);
      EXPECT_EQ(same.undefined_bytes, 0);
      EXPECT_THAT(TrialOf(body(pointer, "%two"), body(pointer, "%one"), arguments).reason.message,
                  HasSubstr("byte 12 of"));
      EXPECT_THAT(TrialOf(body(pointer, "%two"), body("%null", "%two"), arguments).reason.message,
                  HasSubstr("the pointer at byte 4"));
    }
  }
  EXPECT_EQ(TrialOf(body("%last", "%two"), body("%next", "%two"), Arguments::kAddresses).verdict,
            Trial::kDifferent);
}

TEST(CompareKernelTest, AllowsForInexactFunctions) {
  const auto body = [](std::string_view function) {
    return absl::StrCat("%x = OpConvertUToF %f32 %two\n %y = OpExtInst %f32 %cl ", function,
                        " %x\n OpStore %io %y");
  };
  const Trial same = TrialOf(body("sin"), body("sin"));
  EXPECT_EQ(same.verdict, Trial::kSame);
  EXPECT_EQ(same.undefined_bytes, 1);
  EXPECT_EQ(TrialOf(body("sin"), body("tanh")).verdict, Trial::kDifferent);
}

TEST(CompareKernelTest, MakesUpArgumentsForEitherForm) {
  const auto kernel = Lowered(kArguments), shader = Converted(kArguments);
  for (Pipeline* const model : {kernel.get(), shader.get()}) {
    const Job job = MakeLaunch(model->module(), "", 1).value();
    const Trial trial = Compare(kernel->module(), shader->module(), job, {});
    EXPECT_EQ(trial.verdict, Trial::kSame) << trial.reason.message;
    EXPECT_TRUE(trial.changes_buffers);
  }
}

}  // namespace
}  // namespace qptr::interpret
