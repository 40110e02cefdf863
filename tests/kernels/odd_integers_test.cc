// Each instruction on integers of odd widths, on lavapipe, against the host compiler's _BitInt.

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "tests/driver.h"
#include "tests/kernels/kernel_file.h"
#include "tests/kernels/launches.h"

namespace qptr::test {
namespace {

// Holds any operand with room to spare, so the reference only has to truncate.
using Big = _BitInt(576);

constexpr int kPairs = 32, kSlotBytes = 40;
constexpr uint8_t kUntouched = 0xEE;

struct Operands {
  int bits;
  Big a, b;    // Unsigned.
  Big sa, sb;  // Signed.
  int shift;
};

Big Unsigned(Big value, int bits) { return value & ((Big{1} << bits) - 1); }
Big Signed(Big value, int bits) {
  const Big sign = Big{1} << (bits - 1);
  return (Unsigned(value, bits) ^ sign) - sign;
}

Big Reversed(const Operands& x) {
  Big reversed = 0;
  for (int bit = 0; bit < x.bits; ++bit) reversed = reversed << 1 | (x.a >> bit & 1);
  return reversed;
}

Big SetBits(const Operands& x) {
  Big count = 0;
  for (int bit = 0; bit < x.bits; ++bit) count += x.a >> bit & 1;
  return count;
}

// To the nearest number of so many significant bits, and to an even one between two.
Big Rounded(Big value, int precision) {
  if (value < 0) return -Rounded(-value, precision);
  int dropped = 0;
  while (value >> dropped >> precision != 0) ++dropped;
  if (dropped == 0) return value;
  const Big odd = value >> dropped & 1;
  return (value + (Big{1} << (dropped - 1)) - 1 + odd) >> dropped << dropped;
}

struct Operation {
  const char* code;  // Defines %r$0, and may name its other values %t$0 to %v$0.
  Big (*reference)(const Operands&);
};

#define GIVES(expression) [](const Operands& x) -> Big { return expression; }
#define COMPARES(op) "%t$0 = Op" op " %bool %a %b\n%r$0 = OpSelect %odd %t$0 %one %zero"
constexpr Operation kOperations[] = {
    {"%r$0 = OpIAdd %odd %a %b", GIVES(x.a + x.b)},
    {"%r$0 = OpISub %odd %a %b", GIVES(x.a - x.b)},
    {"%r$0 = OpIMul %odd %a %b", GIVES(x.a* x.b)},
    {"%r$0 = OpSNegate %odd %a", GIVES(-x.a)},
    {"%t$0 = OpNot %odd %a\n%r$0 = OpUDiv %odd %t$0 %b", GIVES(Unsigned(~x.a, x.bits) / x.b)},
    {"%r$0 = OpUMod %odd %a %b", GIVES(x.a % x.b)},
    {"%r$0 = OpSDiv %odd %half %b", GIVES((x.sa >> 1) / x.sb)},
    {"%r$0 = OpSRem %odd %half %b", GIVES((x.sa >> 1) % x.sb)},
    {"%r$0 = OpSMod %odd %half %b", GIVES(((x.sa >> 1) % x.sb + x.sb) % x.sb)},
    {"%t$0 = OpBitwiseXor %odd %a %b\n%r$0 = OpBitwiseAnd %odd %t$0 %a", GIVES((x.a ^ x.b) & x.a)},
    {"%r$0 = OpShiftLeftLogical %odd %a %shift", GIVES(x.a << x.shift)},
    {"%r$0 = OpShiftRightLogical %odd %a %shift", GIVES(x.a >> x.shift)},
    {"%t$0 = OpUConvert %odd %shift\n%r$0 = OpShiftRightArithmetic %odd %a %t$0",
     GIVES(x.sa >> x.shift)},
    {"%r$0 = OpShiftLeftLogical %odd %a %middle", GIVES(x.a << x.bits / 2)},
    {"%r$0 = OpShiftRightArithmetic %odd %a %middle", GIVES(x.sa >> x.bits / 2)},
    {"%r$0 = OpBitCount %odd %a", SetBits},
    {"%r$0 = OpBitReverse %odd %a", Reversed},
    {"%t$0 = OpISub %u32 %width %shift\n%r$0 = OpBitFieldSExtract %odd %a %shift %t$0",
     GIVES(x.sa >> x.shift)},
    {"%r$0 = OpBitFieldInsert %odd %a %b %u32_0 %shift",
     GIVES(x.a >> x.shift << x.shift | Unsigned(x.b, x.shift))},
    {"%t$0 = OpSMulExtended %two %a %b\n%r$0 = OpCompositeExtract %odd %t$0 1",
     GIVES(x.sa* x.sb >> x.bits)},
    {"%t$0 = OpISubBorrow %two %a %b\n%r$0 = OpCompositeExtract %odd %t$0 1", GIVES(x.a < x.b)},
    {"%t$0 = OpSConvert %wider %a\n%u$0 = OpShiftRightLogical %wider %t$0 %u32_10\n"
     "%r$0 = OpUConvert %odd %u$0",
     GIVES(x.sa >> 10)},
    {"%t$0 = OpUConvert %u32 %a\n%r$0 = OpSConvert %odd %t$0", GIVES(Signed(x.a, 32))},
    {"%t$0 = OpConvertSToF %f64 %half\n%u$0 = OpFAdd %f64 %t$0 %f64_0\n"
     "%r$0 = OpConvertFToS %odd %u$0",
     GIVES(Rounded(x.sa >> 1, 53))},
    {"%t$0 = OpShiftRightLogical %odd %a %to_float\n%u$0 = OpConvertUToF %f32 %t$0\n"
     "%v$0 = OpFAdd %f32 %u$0 %f32_0\n%r$0 = OpConvertFToU %odd %v$0",
     GIVES(Rounded(x.a >> std::max(x.bits - 126, 1), 24))},
    {COMPARES("IEqual"), GIVES(x.a == x.b)},
    {COMPARES("ULessThanEqual"), GIVES(x.a <= x.b)},
    {COMPARES("UGreaterThan"), GIVES(x.a > x.b)},
    {COMPARES("SLessThan"), GIVES(x.sa < x.sb)},
    {COMPARES("SGreaterThanEqual"), GIVES(x.sa >= x.sb)},
    {"%t$0 = OpCompositeConstruct %lanes %a %b\n%u$0 = OpIMul %lanes %t$0 %t$0\n"
     "%r$0 = OpVectorExtractDynamic %odd %u$0 %parity",
     GIVES(x.shift % 2 == 0 ? x.a * x.a : x.b * x.b)},
    {"%t$0 = OpCompositeConstruct %lanes %a %b\n%u$0 = OpBitcast %double %t$0\n"
     "%v$0 = OpShiftRightLogical %double %u$0 %shift\n%r$0 = OpUConvert %odd %v$0",
     GIVES((x.b << x.bits | x.a) >> x.shift)},
};
#undef COMPARES
#undef GIVES
constexpr int kResults = std::size(kOperations);

// Each invocation reads two slots and a shift, and writes a slot for each operation.
constexpr char kStart[] = R"(
OpCapability Kernel
OpCapability Addresses
OpCapability Float64
OpCapability ArbitraryPrecisionIntegersALTERA
$0
OpExtension "SPV_ALTERA_arbitrary_precision_integers"
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main" %ids
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid
%bool = OpTypeBool
%u32 = OpTypeInt 32 0
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%odd = OpTypeInt $1 0
%wider = OpTypeInt $2 0
%double = OpTypeInt $3 0
%two = OpTypeStruct %odd %odd
%lanes = OpTypeVector %odd 2
%v3 = OpTypeVector %u32 3
%zero = OpConstantNull %odd
%u32_0 = OpConstant %u32 0
%u32_1 = OpConstant %u32 1
%u32_2 = OpConstant %u32 2
%u32_3 = OpConstant %u32 3
%u32_10 = OpConstant %u32 10
%width = OpConstant %u32 $1
%middle = OpConstant %u32 $4
%to_float = OpConstant %u32 $5
%results = OpConstant %u32 $6
%slot = OpTypeArray %u32 %u32_10
%slots = OpTypePointer CrossWorkgroup %slot
%odds = OpTypePointer CrossWorkgroup %odd
%words = OpTypePointer CrossWorkgroup %u32
%input = OpTypePointer Input %v3
%ids = OpVariable %input Input
%signature = OpTypeFunction %void %slots %slots
%main = OpFunction %void None %signature
%in = OpFunctionParameter %slots
%out = OpFunctionParameter %slots
%entry = OpLabel
%id3 = OpLoad %v3 %ids
%id = OpCompositeExtract %u32 %id3 0
%first = OpIMul %u32 %id %u32_3
%a_slot = OpPtrAccessChain %slots %in %first
%b_slot = OpPtrAccessChain %slots %a_slot %u32_1
%shift_at = OpPtrAccessChain %words %a_slot %u32_2 %u32_0
%a_at = OpBitcast %odds %a_slot
%b_at = OpBitcast %odds %b_slot
%a = OpLoad %odd %a_at
%b = OpLoad %odd %b_at
%shift = OpLoad %u32 %shift_at
%parity = OpBitwiseAnd %u32 %shift %u32_1
%one = OpUConvert %odd %u32_1
%half = OpShiftRightArithmetic %odd %a %u32_1
; Zeros that the driver cannot see, so that it does not cancel two conversions.
%nothing = OpShiftRightLogical %u32 %shift %u32_10
%f32_0 = OpConvertUToF %f32 %nothing
%f64_0 = OpConvertUToF %f64 %nothing
%row = OpIMul %u32 %id %results
%slot0 = OpPtrAccessChain %slots %out %row
)";

std::string Assembly(int bits, bool has_all_widths) {
  const char* const widths = "OpCapability Int8\nOpCapability Int16\nOpCapability Int64";
  std::string text = absl::Substitute(kStart, has_all_widths ? widths : "", bits, bits + 45,
                                      2 * bits, bits / 2, std::max(bits - 126, 1), kResults);
  for (int number = 0; number < kResults; ++number) {
    absl::SubstituteAndAppend(&text, kOperations[number].code, number);
    absl::SubstituteAndAppend(&text,
                              "\n%at$0 = OpBitcast %odds %slot$0\nOpStore %at$0 %r$0\n"
                              "%slot$1 = OpPtrAccessChain %slots %slot$0 %u32_1\n",
                              number, number + 1);
  }
  return text + "OpReturn\nOpFunctionEnd\n";
}

void AppendSlot(std::vector<int>& memory, Big value, int bytes) {
  for (int at = 0; at < kSlotBytes; ++at)
    memory.push_back(at < bytes ? static_cast<uint8_t>(value >> 8 * at) : kUntouched);
}

// Runs of equal bits of any length, which make carries and ties.
Big Draw(std::mt19937& random, int bits) {
  Big value = 0;
  for (uint32_t flips = random() % 2 == 0 ? 1 + random() % 3 : 64; flips > 0; --flips)
    value ^= (Big{1} << random() % (bits + 1)) - 1;
  return value;
}

struct Width {
  int bits;
  bool has_all_widths;
};

class OddIntegersTest : public testing::TestWithParam<Width> {};

TEST_P(OddIntegersTest, AgreeWithTheHost) {
  const auto [bits, has_all_widths] = GetParam();
  std::mt19937 random(bits);
  std::vector<int> in, out;
  for (int pair = 0; pair < kPairs; ++pair) {
    const Big a = Draw(random, bits), drawn = pair % 8 == 0 ? a : Draw(random, bits);
    const Big b = drawn == 0 ? 1 : drawn;
    const Operands operands = {
        bits, a, b, Signed(a, bits), Signed(b, bits), static_cast<int>(random() % bits)};
    // The bits past the width are set, and must not count.
    AppendSlot(in, a | Big{-1} << bits, kSlotBytes);
    AppendSlot(in, b, kSlotBytes);
    AppendSlot(in, operands.shift, kSlotBytes);
    for (const Operation& operation : kOperations)
      AppendSlot(out, Unsigned(operation.reference(operands), bits), (bits + 7) / 8);
  }

  Pipeline pipeline(*ParseFlags({}));
  pipeline.VerifyEachPass();
  pipeline.LoadBytes(Assembly(bits, has_all_widths));
  const Result result = pipeline.Finish();
  ASSERT_TRUE(result.ok()) << Describe(result.diagnostics);
  const std::string launch =
      absl::StrCat("main --global=", kPairs, " in=u8[]:", absl::StrJoin(in, ","),
                   " out=u8[]:", absl::StrJoin(std::vector<int>(out.size(), kUntouched), ","));
  const KernelFile file = {
      .steps = {{"launch", launch}, {"expect", "out " + absl::StrJoin(out, " ")}}};
  const std::string finding = CheckLaunches(file, result);
  // The line that is quoted first is long.
  EXPECT_TRUE(finding.empty()) << finding.substr(finding.find('\n') + 1, 80);
}

INSTANTIATE_TEST_SUITE_P(, OddIntegersTest,
                         testing::Values(Width{3, true}, Width{7, false}, Width{12, true},
                                         Width{12, false}, Width{24, true}, Width{33, false},
                                         Width{56, true}, Width{65, true}, Width{128, false},
                                         Width{168, true}, Width{256, false}),
                         [](const auto& info) {
                           return absl::StrCat("i", info.param.bits,
                                               info.param.has_all_widths ? "" : "_in_words");
                         });

}  // namespace
}  // namespace qptr::test
