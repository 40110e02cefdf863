#include "interpret/interpreter.h"

#include <cmath>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "api/pipeline.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpret/compare.h"
#include "interpret/job_json.h"
#include "interpret/specialize.h"
#include "interpret/value.h"

namespace qptr::interpret {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// A shader with one buffer of words, %io, and two local words, %local.
std::unique_ptr<Pipeline> Shader(std::string_view body, std::string_view functions = "",
                                 PointerModel model = {}, std::string_view globals = "") {
  auto pipeline = std::make_unique<Pipeline>(Options{.model = model, .validate = false});
  const bool lowered =
      pipeline->LoadBytes(absl::StrCat(R"(
      OpCapability Shader
      OpCapability Int64
      %glsl = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 2 1 1
      OpDecorate %io Binding 0
      OpDecorate %settings Binding 0
      %void = OpTypeVoid
      %bool = OpTypeBool
      %u32 = OpTypeInt 32 0
      %u64 = OpTypeInt 64 0
      %f32 = OpTypeFloat 32
      %zero = OpConstant %u32 0
      %one = OpConstant %u32 1
      %two = OpConstant %u32 2
      %half = OpConstant %f32 0.5
      %wide_two = OpConstant %u64 2
      %wide_far = OpConstant %u64 256
      %Pair = OpTypeArray %u32 %two
      %ptr = OpTypePointer Generic %u32
      %ptr_Pair = OpTypePointer Generic %Pair
      %null = OpConstantNull %ptr
      %action = OpTypeFunction %void
      %getter = OpTypeFunction %ptr
      %io = OpVariable %ptr StorageBuffer
      %settings = OpVariable %ptr Uniform
      )",
                                       globals, R"(
      %main = OpFunction %void None %action
      %entry = OpLabel
      %local = OpVariable %ptr_Pair Function
      %other = OpVariable %ptr_Pair Function
      )",
                                       body, "\nOpReturn\nOpFunctionEnd\n", functions)) &&
      pipeline->Lower();
  EXPECT_TRUE(lowered) << pipeline->diagnostics().front().message;
  return pipeline;
}

Job OneBuffer(uint32_t address_size = 8) {
  Job job{.address_size = address_size};
  job.Add("io", 16).binding = Binding{};
  return job;
}

std::string FaultOf(std::string_view body, std::string_view functions = "",
                    const Settings& settings = {}, Job job = OneBuffer()) {
  const auto fault = interpret::Run(Shader(body, functions)->module(), settings, job);
  return fault ? fault->diagnostic.message + " at " + fault->diagnostic.instruction : "";
}

uint64_t ResultOf(std::string_view body, const Settings& settings = {}, PointerModel model = {}) {
  Job job = OneBuffer(model.pointer_size);
  const auto fault = interpret::Run(Shader(body, "", model)->module(), settings, job);
  EXPECT_FALSE(fault) << fault->diagnostic.message;
  return job.buffers[0].Read(0, 8);
}

Trial::Verdict VerdictOn(std::string_view first, std::string_view second) {
  return Compare(Shader(first)->module(), Shader(second)->module(), OneBuffer(), {}).verdict;
}

TEST(InterpreterTest, ReportsBadAccessesAtTheirInstruction) {
  EXPECT_THAT(FaultOf("%p = OpPtrAccessChain %ptr %local %one\n %x = OpLoad %u32 %p"),
              AllOf(HasSubstr("4 bytes at offset 8 of %local, which has 8"), HasSubstr("%x = ")));
  EXPECT_THAT(FaultOf("%p = OpAccessChain %ptr %local %two"),
              AllOf(HasSubstr("the index is 2, of 2"), HasSubstr("%p = ")));
  EXPECT_THAT(FaultOf("OpStore %null %one"), HasSubstr("null pointer"));
  EXPECT_THAT(FaultOf("%p = OpConvertUToPtr %ptr %two\n OpStore %p %one"), HasSubstr("wild"));
  EXPECT_THAT(FaultOf("%p = OpPtrAccessChain %ptr %io %one\n OpStore %p %one Aligned 8"),
              HasSubstr("misaligned: offset 4 of buffer 'io'"));
  EXPECT_THAT(FaultOf("%p = OpPtrAccessChain %ptr %io %one\n OpStore %p %wide_two"),
              HasSubstr("misaligned"));
  EXPECT_EQ(FaultOf("%p = OpPtrAccessChain %ptr %io %one\n OpStore %p %wide_two Aligned 4"), "");
  EXPECT_THAT(FaultOf("OpCopyMemorySized %io %io %one"), HasSubstr("overlapping"));
  EXPECT_THAT(FaultOf("OpCopyMemory %local %local"), HasSubstr("overlapping"));
  EXPECT_EQ(FaultOf("OpCopyMemorySized %null %null %zero"), "");
  Job uniform = OneBuffer();
  uniform.buffers[0].kind = Buffer::kUniform;
  EXPECT_THAT(FaultOf("OpStore %io %one", "", {}, uniform), HasSubstr("read-only"));
  EXPECT_THAT(FaultOf("OpStore %io %one", "", {}, {}), HasSubstr("%io has no buffer"));
}

TEST(InterpreterTest, AUniformVariableEndsWithItsType) {
  EXPECT_EQ(FaultOf("%x = OpLoad %u32 %settings"), "");
  EXPECT_THAT(FaultOf("%x = OpLoad %Pair %settings"),
              HasSubstr("8 bytes at offset 0 of %settings, which has 4"));
  EXPECT_EQ(FaultOf("%x = OpLoad %Pair %io"), "");
}

TEST(InterpreterTest, APointerDanglesEvenIfItsFunctionIsCalledAgain) {
  EXPECT_THAT(FaultOf("%p = OpFunctionCall %ptr %leak\n %q = OpFunctionCall %ptr %leak\n"
                      "OpStore %p %one",
                      "%leak = OpFunction %ptr None %getter\n %start = OpLabel\n"
                      "%gone = OpVariable %ptr Function\n OpReturnValue %gone\n OpFunctionEnd"),
              HasSubstr("dangling pointer: the function of %gone has returned"));
}

TEST(InterpreterTest, ProvenanceGoesThroughIntegersAndMemory) {
  const auto moved_by = [](std::string_view bytes) {
    return absl::StrCat("%a = OpConvertPtrToU %u64 %local\n %b = OpIAdd %u64 %a ", bytes,
                        "\n OpStore %other %b\n %p = OpLoad %ptr %other\n OpStore %p %one");
  };
  EXPECT_THAT(FaultOf(moved_by("%wide_two")), HasSubstr("misaligned: offset 2 of %local"));
  EXPECT_THAT(FaultOf(moved_by("%wide_far")), HasSubstr("offset 256 of %local"));
}

TEST(InterpreterTest, IntegersLeadToAnyAllocationThatTheyComeFrom) {
  const auto through = [](std::string_view computation) {
    return absl::StrCat(
        "OpStore %local %one\n OpStore %other %two\n %a = OpConvertPtrToU %u64 %local\n"
        "%b = OpConvertPtrToU %u64 %other\n",
        computation, "\n %p = OpConvertUToPtr %ptr %c\n %x = OpLoad %u32 %p\n OpStore %io %x");
  };
  for (const uint32_t size : {8, 4}) {
    const auto loaded = [&](std::string_view computation) {
      return ResultOf(through(computation), {}, {.pointer_size = size});
    };
    EXPECT_EQ(loaded("%k = OpBitwiseXor %u64 %a %b\n %c = OpBitwiseXor %u64 %k %a"), 2U);
    EXPECT_EQ(loaded("%k = OpBitwiseXor %u64 %a %b\n %c = OpBitwiseXor %u64 %k %b"), 1U);
    EXPECT_EQ(loaded("%k = OpISub %u64 %b %a\n %c = OpIAdd %u64 %a %k"), 2U);
  }
  EXPECT_THAT(FaultOf(through("%c = OpISub %u64 %a %a")), HasSubstr("null pointer"));
  EXPECT_THAT(FaultOf(through("%c = OpBitwiseXor %u64 %a %b")), HasSubstr("wild pointer"));
}

TEST(InterpreterTest, ASharedPointerNamesTheReadersOwnVariable) {
  // The second invocation writes the slot last, and each has a number of its own in %local.
  const auto shader = Shader(
      "%next = OpPtrAccessChain %ptr %io %one\n %n = OpAtomicIAdd %u32 %next %one %zero %one\n"
      "OpStore %local %n\n OpStore %slot %local\n OpControlBarrier %two %two %zero\n"
      "%p = OpLoad %ptr %slot\n %x = OpLoad %u32 %p\n %y = OpAtomicIAdd %u32 %io %one %zero %x",
      "", {}, "%slot = OpVariable %ptr_Pair Workgroup");
  Job job = OneBuffer();
  ASSERT_FALSE(interpret::Run(shader->module(), {}, job));
  EXPECT_EQ(job.buffers[0].Read(0, 4), 0U + 1U);
}

TEST(InterpreterTest, FollowsThePointerModel) {
  constexpr std::string_view kBody =
      "OpStore %local %io\n %p = OpLoad %ptr %local\n %q = OpPtrAccessChain %ptr %p %one\n"
      "OpStore %q %two\n OpStore %io %null";
  EXPECT_EQ(ResultOf(kBody), 0U);
  EXPECT_EQ(ResultOf(kBody, {}, {.pointer_size = 4}), 0x2'0000'0000U);
  constexpr std::string_view kBool =
      "%all = OpNot %u32 %zero\n OpStore %io %all\n %yes = OpIEqual %bool %one %one\n"
      "OpStore %io %yes";
  EXPECT_EQ(ResultOf(kBool), 1U);
  EXPECT_EQ(ResultOf(kBool, {}, {.bool_size = 1}), 0xFFFF'FF01U);
}

TEST(InterpreterTest, ShortTurnsShowARace) {
  constexpr std::string_view kBody =
      "%x = OpLoad %u32 %io\n %y = OpIAdd %u32 %x %one\n OpStore %io %y";
  EXPECT_EQ(ResultOf(kBody), 2U);
  EXPECT_EQ(ResultOf(kBody, {.turn = 1}), 1U);
}

TEST(InterpreterTest, ComputesTranscendentalFunctions) {
  const auto of_half = [](std::string_view function) {
    return DecodeFloat(
        ResultOf(absl::StrCat("%x = OpExtInst %f32 %glsl ", function, " %half\n OpStore %io %x")),
        32);
  };
  EXPECT_FLOAT_EQ(of_half("Sin"), 0.47942554F);
  EXPECT_FLOAT_EQ(of_half("Exp"), 1.6487213F);
  EXPECT_FLOAT_EQ(of_half("Log2"), -1);
  EXPECT_FLOAT_EQ(of_half("InverseSqrt"), 1.4142135F);
}

TEST(InterpreterTest, StopsAtItsLimitsAndAtWhatItDoesNotKnow) {
  EXPECT_THAT(FaultOf("OpBranch %again\n %again = OpLabel\n OpBranch %again\n %never = OpLabel", "",
                      {.steps = 1000}),
              HasSubstr("limit of 1000 steps"));
  EXPECT_THAT(FaultOf("%r = OpFunctionCall %void %main", "", {.memory = 1 << 24}),
              HasSubstr("limit of 16777216 bytes"));
  EXPECT_THAT(FaultOf("%x = OpDPdx %f32 %half"), HasSubstr("does not know this OpDPdx"));
}

// With two Private arrays, %from and %to, of the type %Array that `types` declares.
std::string FaultWithArrays(std::string_view types, std::string_view body,
                            const Settings& settings = {}) {
  const std::string globals = absl::StrCat(types, R"(
      %ptr_Array = OpTypePointer Private %Array
      %from = OpVariable %ptr_Array Private
      %to = OpVariable %ptr_Array Private)");
  Job job = OneBuffer();
  const auto fault = interpret::Run(Shader(body, "", {}, globals)->module(), settings, job);
  return fault ? fault->diagnostic.message : "";
}

TEST(InterpreterTest, EmptyMembersCountAsSteps) {
  const auto load = [](int empty_members) {
    std::string types = "%n = OpConstant %u32 100 %Empty = OpTypeStruct %Item = OpTypeStruct %u32";
    while (empty_members-- > 0) types += " %Empty";
    return FaultWithArrays(types + " %Array = OpTypeArray %Item %n", "%x = OpLoad %Array %from",
                           {.steps = 5000});
  };
  EXPECT_EQ(load(1), "");
  EXPECT_THAT(load(1000), HasSubstr("limit of 5000 steps"));
}

TEST(InterpreterTest, WhatACopyHoldsCountsAsMemory) {
  const char* types = "%n = OpConstant %u32 100000 %Array = OpTypeArray %u32 %n";
  EXPECT_EQ(FaultWithArrays(types, "OpCopyMemory %to %from"), "");
  EXPECT_EQ(FaultWithArrays(types, "", {.memory = 2'000'000}), "");
  EXPECT_THAT(FaultWithArrays(types, "OpCopyMemory %to %from", {.memory = 2'000'000}),
              HasSubstr("limit of 2000000 bytes"));
}

TEST(InterpreterTest, AComputedLengthIsRight) {
  const auto store_at = [](std::string_view length, int index) {
    return FaultWithArrays(
        absl::StrCat("%yes = OpSpecConstantTrue %bool %six = OpSpecConstant %u32 6 %index = "
                     "OpConstant %u32 ",
                     index, " %n = OpSpecConstantOp %u32 ", length,
                     " %Array = OpTypeArray %u32 %n"),
        "%p = OpAccessChain %ptr %to %index OpStore %p %one");
  };
  const std::pair<const char*, int> lengths[] = {{"ShiftLeftLogical %six %one", 12},
                                                 {"ShiftRightLogical %six %one", 3},
                                                 {"BitwiseOr %six %one", 7},
                                                 {"BitwiseAnd %six %two", 2},
                                                 {"UMod %two %six", 2},
                                                 {"Select %yes %six %two", 6}};
  for (const auto& [length, count] : lengths) {
    EXPECT_EQ(store_at(length, count - 1), "") << length;
    EXPECT_THAT(store_at(length, count), HasSubstr("out of bounds")) << length;
  }
}

TEST(SpecializeTest, LoweredOffsetsThatHoldOnlyAtTheDefaultAreRefused) {
  const auto faults_with = [](std::string_view type) {
    const std::string globals = absl::StrCat(
        "%n = OpSpecConstant %u32 2 %Row = OpTypeArray %u32 %n %Whole = ", type,
        " %ptr_Whole = OpTypePointer Private %Whole %whole = OpVariable %ptr_Whole Private");
    return Specialize(Shader("", "", {}, globals)->module(), {{0, "6"}}).size();
  };
  EXPECT_EQ(faults_with("OpTypeArray %Pair %n"), 0U);
  EXPECT_EQ(faults_with("OpTypeStruct %Row %u32"), 1U);
}

TEST(CompareTest, TellsSameFromDifferentFromUndefined) {
  constexpr std::string_view kOne = "OpStore %io %one";
  constexpr std::string_view kUnwritten = "%x = OpLoad %u32 %local\n OpStore %io %x";
  EXPECT_EQ(VerdictOn(kOne, "%x = OpISub %u32 %two %one\n OpStore %io %x"), Trial::kSame);
  EXPECT_EQ(VerdictOn(kOne, "OpStore %io %two"), Trial::kDifferent);
  EXPECT_EQ(VerdictOn(kOne, "OpStore %null %one"), Trial::kDifferent);
  EXPECT_EQ(VerdictOn("OpStore %null %one", kOne), Trial::kInconclusive);
  EXPECT_EQ(VerdictOn(kOne, "%x = OpDPdx %f32 %half"), Trial::kInconclusive);
  EXPECT_EQ(VerdictOn(kUnwritten, kUnwritten), Trial::kInconclusive);
  EXPECT_EQ(VerdictOn("%x = OpUndef %u32\n OpStore %io %x", kOne), Trial::kInconclusive);
  EXPECT_EQ(VerdictOn("OpStore %io %zero", kUnwritten), Trial::kDifferent);
  EXPECT_EQ(VerdictOn("OpCopyMemory %other %local\n OpStore %io %one", kOne), Trial::kSame);
}

TEST(ValueTest, HalfFloatsRoundToNearestEven) {
  for (uint64_t bits = 0; bits < 0x7BFF; ++bits) {
    const double number = DecodeFloat(bits, 16);
    ASSERT_EQ(EncodeFloat(-number, 16), 0x8000 | bits);
    ASSERT_EQ(EncodeFloat((number + DecodeFloat(bits + 1, 16)) / 2, 16), bits + bits % 2);
  }
  EXPECT_EQ(DecodeFloat(0x3E00, 16), 1.5);
  EXPECT_EQ(EncodeFloat(65520, 16), 0x7C00U);
  EXPECT_TRUE(std::isnan(DecodeFloat(EncodeFloat(NAN, 16), 16)));
}

TEST(JobJsonTest, ReadsEveryKindOfWordAndPrintsItBack) {
  std::string error;
  const auto job = ParseJob(R"({"version": 1, "groups": [2, 1, 1], "buffers": [
      {"set": 1, "binding": 2, "element": 3, "kind": "uniform",
       "words": [-1, 1.5, {"address": "a\nb", "offset": 4}]},
      {"name": "a\nb", "words": [{"repeat": 2, "word": 7}]}]})",
                            8, error);
  ASSERT_TRUE(job) << error;
  const std::string text = PrintJob(*job);
  EXPECT_EQ(text, R"({"version": 1, "groups": [2, 1, 1], "buffers": [
  {"name": "0", "kind": "uniform", "set": 1, "binding": 2, "element": 3, "words": [4294967295, 1069547520, {"address": "a\nb", "offset": 4}]},
  {"name": "a\nb", "kind": "storage", "words": [7, 7]}
]}
)");
  EXPECT_EQ(PrintJob(ParseJob(text, 8, error).value()), text);
}

TEST(JobJsonTest, PlainWordsAreNoAddress) {
  for (const uint32_t size : {8, 4}) {
    std::string error;
    const auto job = ParseJob(
        R"({"version": 1, "buffers": [{"words": [1, 2, -64, 1, 268435456, {"repeat": 20}]}]})",
        size, error);
    ASSERT_TRUE(job) << error;
    EXPECT_THAT(PrintJob(*job), HasSubstr("[1, 2, 4294967232, 1, 268435456, 0,"));
  }
}

TEST(JobJsonTest, NamesTheMistake) {
  const auto error_of = [](std::string_view text) {
    std::string error;
    EXPECT_FALSE(ParseJob(text, 8, error));
    return error;
  };
  const auto error_in = [&](std::string_view buffers) {
    return error_of(absl::StrCat(R"({"version": 1, "buffers": [)", buffers, "]}"));
  };
  EXPECT_THAT(error_of(""), HasSubstr("no JSON"));
  EXPECT_THAT(error_of(R"({"version": 2, "buffers": []})"), HasSubstr("\"version\": 1"));
  EXPECT_THAT(error_in(std::string(100'000, '[') + std::string(100'000, ']')),
              HasSubstr("buffer 0: expected an object"));
  EXPECT_THAT(error_in(R"({"word": []})"), HasSubstr("\"word\" is not one of"));
  EXPECT_THAT(error_in(R"({"words": [4294967296]})"), HasSubstr("32-bit"));
  EXPECT_THAT(error_in(R"({"words": [{"address": "x"}]})"), HasSubstr("named \"x\""));
  EXPECT_THAT(error_in(R"({"words": [{"repeat": 4000000000}]})"), HasSubstr("limit"));
  EXPECT_THAT(error_in(R"({"binding": 0, "words": []}, {"binding": 0, "words": []})"),
              HasSubstr("buffer 1: another buffer has this binding"));
}

}  // namespace
}  // namespace qptr::interpret
