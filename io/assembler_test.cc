#include "io/assembler.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "qptr/operands.h"
#include "tests/support/shader.h"

namespace qptr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kTypes[] = R"(
%u8 = OpTypeInt 8 0
%i16 = OpTypeInt 16 1
%u32 = OpTypeInt 32 0
%i32 = OpTypeInt 32 1
%i64 = OpTypeInt 64 1
%f16 = OpTypeFloat 16
%bf16 = OpTypeFloat 16 BFloat16KHR
%f8 = OpTypeFloat 8 Float8E4M3EXT
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
)";

// Both assemblers make the same words of it, or both refuse it with the same message.
void ExpectAsSpirvTools(const std::string& instructions) {
  SCOPED_TRACE(instructions);
  const std::string text = absl::StrCat(kTypes, instructions, "\n");
  ir::Module module;
  const ir::Diagnostics faults = Assemble(text, module);
  absl::StatusOr<test::Words> expected = test::Assemble(text);
  ASSERT_EQ(faults.empty(), expected.ok()) << expected.status();
  if (!expected.ok()) {
    EXPECT_EQ(absl::StrCat("line ", faults[0].line, ": ", faults[0].message),
              expected.status().message());
    return;
  }
  (*expected)[ir::grammar::kVersionWord] = spv::Version;
  EXPECT_EQ(module.input, *expected);
}

TEST(Assembler, ReadsEveryNumberAsSpirvToolsDoes) {
  for (const char* type : {"u8", "i16", "u32", "i32", "i64", "f16", "bf16", "f8", "f32", "f64"}) {
    for (const char* number :
         {"0",       "-0",        "7",          "+7",         "-7",           "010",
          "-010",    "256",       "-32769",     "4294967295", "4294967296",   "0xff",
          "0XFF",    "0xffff",    "0x80000000", "-0x10",      "0x1ffffffff",  "0x",
          "1.5",     ".5",        "1.",         "0.1",        "1.0009",       "-1e10",
          "1e39",    "1e-40",     "1e-50",      "1e-320",     "0x1p+128",     "0x1.8p+128",
          "-0x1p-3", "0x1.8p+16", "inf",        "nan",        "1f",           "-",
          "!5",      "\"text\"",  "%u8",        "1 2",        "16777217.0001"}) {
      ExpectAsSpirvTools(absl::StrCat("%c = OpConstant %", type, " ", number));
      ExpectAsSpirvTools(
          absl::StrCat("%v = OpUndef %", type, " OpSwitch %v %a 1 %b ", number, " %c"));
    }
  }
}

TEST(Assembler, ReadsEveryOtherFormAsSpirvToolsDoes) {
  for (const char* instructions : {
           "OpName %a \"\" OpName %b \"four\" OpName %c \"a;b %d = OpNop\"",
           "OpName %a \"two\nlines\" ; \"\nOpName %b \"\\\"\\\\\\n\"",
           "%a\r\n=\t;comment\nOpLoad\n%u32 %p;comment\nVolatile|Aligned 4",
           "OpStore %p %v Aligned|MakePointerAvailable 4 %scope",
           "OpDecorate %a FPMaxErrorDecorationINTEL 2.5 OpNop",
           "%a = OpSpecConstantOp %u32 CompositeExtract %b 1 2",
           "%s = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %f32 %s FMin %b %c",
           "%s = OpExtInstImport \"NonSemantic.Mine\" %a = OpExtInst %f32 %s 12 %b",
           R"(%s = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
              %a = OpExtInst %f32 %s FMid3AMD %b %c %d)",
           R"(%s = OpExtInstImport "NonSemantic.ClspvReflection.5"
              %a = OpExtInst %u32 %s ArgumentInfo %name)",
           "OpCapability !1 OpExecutionMode %a !17 1 2 3 !0x0003003e %p %v",
           "OpUnknown(21, 4) %t 32 1 OpUnknown(62,3) %p %v",
           // Mistakes.
           "OpBogus",
           "OpCapability Bogus",
           "OpCapability\nOpNop",
           "OpReturn %a",
           "%a = OpReturn",
           "OpLabel",
           "%a=OpLabel",
           "%a = qptr.type",
           "%a = OpLoad %u32 %p.q",
           "%a =",
           "OpName %a \"open",
           "%s = OpExtInstImport \"Bogus\"",
           "%a = OpExtInst %f32 %u32 FMin %b %c",
           "%c = OpConstant %later 1",
       }) {
    ExpectAsSpirvTools(instructions);
  }
}

TEST(Assembler, TakesInstructionsUpToTheLongest) {
  std::string longest = "%s = OpTypeStruct";
  for (int words = 2; words < 0xFFFF; ++words) longest += " %u8";
  ExpectAsSpirvTools(longest);
  ir::Module module;
  EXPECT_THAT(Assemble(longest + " %u8", module),
              ElementsAre(testing::Field(&ir::Diagnostic::message, HasSubstr("65535 words"))));
}

TEST(Assembler, KeepsNumericIdsAndGivesNamesTheFreeOnes) {
  ir::Module module;
  ASSERT_TRUE(Assemble("OpGroupDecorate %a %3 %b %0 %007 ; %2\nOpBranch %1", module).empty());
  EXPECT_THAT(module.input, ElementsAre(spv::MagicNumber, spv::Version, 7 << 16, /*bound=*/7, 0,
                                        6 << 16 | ir::Word(ir::Op::GroupDecorate), 2, 3, 4, 5, 6,
                                        2 << 16 | ir::Word(ir::Op::Branch), 1));
  EXPECT_THAT(module.spellings, ElementsAre("", "", "a", "", "b", "0", "007"));
}

TEST(Assembler, RefusesIdsPastTheLimitAtTheirLine) {
  for (const char* text : {"OpBranch %a\nOpBranch %3", "OpBranch %a\nOpGroupDecorate %b %c"}) {
    ir::Module module;
    module.limits.ids = 3;
    const ir::Diagnostics faults = Assemble(text, module);
    ASSERT_EQ(faults.size(), 1);
    EXPECT_EQ(faults[0].problem, ir::Problem::kLimit);
    EXPECT_EQ(faults[0].line, 2);
    EXPECT_THAT(faults[0].message, HasSubstr("limit of 3 ids"));
  }
}

}  // namespace
}  // namespace qptr
