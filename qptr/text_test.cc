// Tests of lowered modules as text, and of the verifier.

#include "qptr/text.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/number_text.h"
#include "qptr/verifier.h"

namespace qptr::ir {
namespace {

using ::testing::HasSubstr;

// With every quasi-pointer operation, and globals out of order.
constexpr char kLowered[] =
    R"(qptr.ir 1 spirv=1.5 pointer_size=4 bool_size=1 layout=std430 generator=0x70000
OpCapability Shader
OpMemoryModel Logical GLSL450
%file = OpString "a\n\"b\"; \303\251\\"
qptr.declare %p %link

%big = OpConstant %i64 -5000000000
%i64 = OpTypeInt 64 1
%u32 = OpTypeInt 32 0
%u96 = OpTypeInt 96 0
%wide = OpConstant %u96 0x1 0x2 0x3
%n = OpSpecConstant %u32 2
%v2 = OpTypeVector %u32 2
%q = qptr.type
%node = OpTypeStruct %u32 %link
%link = qptr.declared PhysicalStorageBuffer %node
%fn = OpTypeFunction %u32 %link
%all = qptr.variable %q Uniform BufferBlock|Unsized 16 %node none %n none

%f = OpFunction %u32 None %fn
%p = OpFunctionParameter %q
%1 = OpLabel
  %v = qptr.variable %q Function None 4 none %n
  %h = qptr.heap_buffer %q StorageBuffer None 0 none %p
  %e = qptr.element %q %all %n
  %o = qptr.offset %q %p -8
  %i = qptr.index %q %o %n 4 2 none %v2 16 RowMajor
  %s = qptr.step %q %i %big 12
  %x = qptr.load %u32 %s 0 Coherent|Volatile Aligned 4
  qptr.store %v %x 0 None
  qptr.copy %v %s %u32 0 None 0 Byte None Aligned 8
  qptr.copy_bytes %v %s %x None None
  %a = qptr.to_address %v2 %s
  %b = qptr.from_address %q %a
  %d = qptr.difference %i64 %b %p 4
  %l = qptr.length %u32 %e 4
  %t = qptr.typed %q %b %u32 Run
  %w = qptr.view %q %e 1
  %2 = OpAtomicIAdd %u32 %w %n %n %l
  OpReturnValue %2
OpFunctionEnd
)";

// The first complaint of the parser or else the verifier, after an edit.
std::string ErrorAfter(std::string_view from, std::string_view to) {
  Module module;
  Diagnostics errors = ParseModule(absl::StrReplaceAll(kLowered, {{from, to}}), module);
  if (errors.empty()) errors = Verify(module);
  return errors.empty() ? "" : errors[0].message;
}

TEST(Text, ParsesAsWrittenByHandAndPrintsTheSame) {
  const std::string by_hand =
      absl::StrCat("\xEF\xBB\xBF; A comment.\r\n\r\n",
                   absl::StrReplaceAll(kLowered, {{"\n", "\t; \"\r\n"}, {" = ", "="}}));
  EXPECT_TRUE(LooksLikeIr(by_hand));
  EXPECT_FALSE(LooksLikeIr("; qptr.ir 1\nOpCapability Shader"));
  Module module;
  const Diagnostics errors = ParseModule(by_hand, module);
  ASSERT_TRUE(errors.empty()) << errors[0].message;
  EXPECT_TRUE(Verify(module).empty());
  EXPECT_EQ(PrintModule(module), kLowered);
  EXPECT_EQ(DecodeString(module.strings[0].operands()), "a\n\"b\"; \303\251\\");

  module.spellings.clear();
  const std::string text = PrintModule(module);
  EXPECT_THAT(text, HasSubstr("%i64_n5000000000 = OpConstant %i64 -5000000000"));
  EXPECT_THAT(text, HasSubstr("%v2u32 = OpTypeVector %u32 2\n%qptr = qptr.type"));
}

TEST(Text, ErrorsGiveTheLine) {
  EXPECT_THAT(ErrorAfter("qptr.ir 1", "qptr.ir 2"), HasSubstr("format version '2'"));
  EXPECT_EQ(ErrorAfter("size=4", "size=2"), "line 1: expected 4 or 8, but found '2'");
  EXPECT_EQ(ErrorAfter("Shader", "Shady"), "line 2: expected Capability, but found 'Shady'");
  EXPECT_EQ(ErrorAfter(" GLSL450", ""),
            "line 3: expected MemoryModel, but found the end of the line");
  EXPECT_THAT(ErrorAfter("\\\\\"", "\\\""), HasSubstr("line 4: expected a string"));
  EXPECT_THAT(ErrorAfter("\\n", "\\0"), HasSubstr("line 4: expected a string"));
  EXPECT_EQ(ErrorAfter("declare %p", "declare %pp"), "line 5: %pp is never defined");
  EXPECT_THAT(ErrorAfter("%u32 2\n%v2", "%u32 4294967296\n%v2"),
              HasSubstr("line 12: expected a 32"));
  EXPECT_EQ(ErrorAfter("%fn =", "%q ="), "line 17: %q is defined twice");
  EXPECT_EQ(ErrorAfter("%q = qptr.type", "qptr.type"), "line 14: qptr.type needs a result");
  EXPECT_EQ(ErrorAfter("offset %q %p", "offset %q %s"),
            "line 26: %s is used before its definition");
  EXPECT_EQ(ErrorAfter("qptr.declared PhysicalStorageBuffer", "OpTypeRuntimeArray"),
            "line 16: %node contains itself");
}

TEST(Text, LongChainsOfTypesNeedNoStack) {
  std::string text = "qptr.ir 1\nOpMemoryModel Logical GLSL450\n%t0 = OpTypeBool\n";
  for (int i = 100'000; i > 0; --i)
    absl::StrAppend(&text, "%t", i, " = OpTypeStruct %t", i - 1, "\n");
  Module module;
  const Diagnostics errors = ParseModule(text, module);
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(errors[0].problem, Problem::kLimit);
  EXPECT_THAT(errors[0].message, HasSubstr("%t256 nests types deeper"));
}

TEST(Text, NumbersKeepTheirBits) {
  using internal::NumberFormat;
  constexpr auto kFloat = NumberFormat::Style::kFloat, kSigned = NumberFormat::Style::kSigned;
  const struct {
    NumberFormat format;
    uint64_t bits;
    const char* text;
  } cases[] = {
      {{kFloat, 16}, 0x3E00, "1.5"},
      {{kFloat, 16}, 0xFBFF, "-65504"},
      {{kFloat, 16}, 0x0001, "5.9604645e-08"},
      {{kFloat, 16}, 0x7C00, "0x7c00"},
      {{kFloat, 32}, 0x3DCCCCCD, "0.1"},
      {{kFloat, 32}, 0x80000000, "-0"},
      {{kFloat, 32}, 0x00000001, "1e-45"},
      {{kFloat, 32}, 0x7FC00001, "0x7fc00001"},
      {{kFloat, 64}, 0x3FB999999999999A, "0.1"},
      {{kSigned, 8}, 0xFFFFFF80, "-128"},
      {{kSigned, 8}, 0x80, "0x80"},
      {{kSigned, 64}, 0x8000000000000000, "-9223372036854775808"},
  };
  for (const auto& [format, bits, text] : cases) {
    const uint32_t words[] = {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
    EXPECT_EQ(PrintNumber(format, words), text);
    EXPECT_EQ(ParseNumber(format, text), bits);
  }
  EXPECT_EQ(ParseNumber(NumberFormat{kFloat, 16}, "0.1"), 0x2E66);
  EXPECT_FALSE(ParseNumber(NumberFormat{kFloat, 16}, "65520"));
  EXPECT_FALSE(ParseNumber(NumberFormat{}, "0x100000000"));
}

TEST(Verifier, FindsEachKindOfFault) {
  const struct {
    const char *from, *to, *message;
  } cases[] = {
      {"qptr.declared", "OpTypePointer", "OpTypePointer is left"},
      {"qptr.store %v %x 0", "OpStore %v %x", "OpStore is left"},
      {"%fn =", "%q2 = qptr.type\n%fn =", "second qptr.type"},
      {"load %u32", "load %link", "qptr.declared as its type"},
      {"declare %p %link", "declare %p %n", "%n is not a type"},
      {"offset %q %p", "offset %q %n", "%n is not a quasi-pointer"},
      {"view %q", "view %u32", "%w is not a quasi-pointer"},
      {"%u32 %w %n", "%u32 %x %n", "%x is not a quasi-pointer"},
      {"%i %big", "%i %p", "%p is not an integer"},
      {"4 2 none", "4 2 %p", "%p is not an integer constant"},
      {"none %v2", "none %u32", "%u32 is not a vector or matrix type"},
      {"%s %u32 0", "%s %x 0", "%x is not a type"},
      {"store %v %x", "store %v %u32", "%u32 is not a value"},
      {"to_address %v2", "to_address %node", "%a is not an integer or a vector of two words"},
      {"%e 4", "%e 0", "the stride is 0"},
      {"%u32 Run", "%u32 32", "expected AccessFlags"},
      {"%q Uniform", "%q Private", "only a Uniform variable"},
      {"%q Function", "%q Private", "not in the Function class"},
  };
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(ErrorAfter(from, to), HasSubstr(message)) << to;
  }

  Module module;
  ASSERT_TRUE(ParseModule(kLowered, module).empty());
  module.With(module.globals[0], 0, 1);
  const Diagnostics errors = Verify(module);
  ASSERT_EQ(errors.size(), 1);
  EXPECT_THAT(errors[0].message, HasSubstr("is another instruction"));
}

}  // namespace
}  // namespace qptr::ir
