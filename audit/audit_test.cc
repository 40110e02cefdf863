#include "audit/audit.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "io/assembly.h"

namespace qptr::audit {
namespace {

// Two modules, as the parts that they add to a common frame. Instructions end in a newline or in
// ";". One that starts with "-" is only in the input, and one with "+" only in the output.
struct Change {
  std::string_view name, rule;
  std::string_view capabilities = {}, annotations = {}, globals = {}, body = {};
  std::string_view stage = "GLCompute";
};

std::string Module(const Change& change, bool is_output) {
  const std::string both =
      absl::StrCat("OpCapability Shader; OpCapability Int8;", change.capabilities,
                   "; OpMemoryModel Logical GLSL450; OpEntryPoint ", change.stage, R"( %main "main"
      OpDecorate %words ArrayStride 4; OpMemberDecorate %IO 0 Offset 0; OpDecorate %IO Block
      OpDecorate %io DescriptorSet 0; OpDecorate %io Binding 0; OpDecorate %in Location 0;)",
                   change.annotations, R"(
      %void = OpTypeVoid; %fn = OpTypeFunction %void; %bool = OpTypeBool
      %u8 = OpTypeInt 8 0; %u32 = OpTypeInt 32 0; %f32 = OpTypeFloat 32
      %c0 = OpConstant %u32 0; %c1 = OpConstant %u32 1; %c8 = OpConstant %u32 8
      %true = OpConstantTrue %bool; %byte = OpConstant %u8 7
      %words = OpTypeArray %u32 %c8; %IO = OpTypeStruct %words
      %p_IO = OpTypePointer StorageBuffer %IO; %p_u32 = OpTypePointer StorageBuffer %u32
      %io = OpVariable %p_IO StorageBuffer
      %p_in = OpTypePointer Input %u32; %in = OpVariable %p_in Input;)",
                   change.globals, R"(
      %main = OpFunction %void None %fn; %entry = OpLabel
      %lane = OpLoad %u32 %in; %word = OpAccessChain %p_u32 %io %c0 %c0;)",
                   change.body, "; OpReturn; OpFunctionEnd");
  std::string text;
  for (std::string_view line : absl::StrSplit(both, absl::ByAnyChar(";\n"))) {
    line = absl::StripAsciiWhitespace(line);
    if (line.starts_with(is_output ? '-' : '+')) continue;
    absl::ConsumePrefix(&line, is_output ? "+" : "-");
    absl::StrAppend(&text, line, "\n");
  }
  return text;
}

std::vector<std::string_view> BrokenRules(const std::string& input, const std::string& output) {
  ir::Module before, after;
  for (const ir::Diagnostic& fault : ReadAssembly(input, nullptr, before))
    ADD_FAILURE() << fault.message << fault.instruction;
  for (const ir::Diagnostic& fault : ReadAssembly(output, nullptr, after))
    ADD_FAILURE() << fault.message << fault.instruction;
  std::vector<std::string_view> rules;
  if (testing::Test::HasFailure()) return rules;
  for (const Finding& finding : Audit(before, after)) rules.push_back(finding.rule);
  rules.erase(std::ranges::unique(rules).begin(), rules.end());
  return rules;
}

constexpr std::string_view kBuffersBinding =
    "OpDecorate %all DescriptorSet 0; OpDecorate %all Binding 1";
constexpr std::string_view kBuffers = R"(
    %All = OpTypeArray %IO %c8; %p_All = OpTypePointer StorageBuffer %All
    %all = OpVariable %p_All StorageBuffer)";
constexpr std::string_view kPushed = R"(
    -%PC = OpTypeStruct %u32 %u32; +%PC = OpTypeStruct %words
    %p_PC = OpTypePointer PushConstant %PC; %pc = OpVariable %p_PC PushConstant
    %p_pushed = OpTypePointer PushConstant %u32)";
constexpr std::string_view kBytes = "%p_u8 = OpTypePointer StorageBuffer %u8";
constexpr std::string_view kOutput =
    "%p_out = OpTypePointer Output %u32; %out = OpVariable %p_out Output";

// What the input could have broken as well.
constexpr Change kChanges[] = {
    {"NewCapability", "capabilities", "+OpCapability Int64"},
    {"ForeignBinding", "entry-resources", "", kBuffersBinding, kBuffers,
     "+%p = OpAccessChain %p_u32 %all %c0 %c0 %c0"},
    {"LargerWorkgroup", "workgroup-memory", "", "",
     "-%p_w = OpTypePointer Workgroup %u32; +%p_w = OpTypePointer Workgroup %words;"
     "%w = OpVariable %p_w Workgroup",
     "%same = OpCopyObject %p_w %w"},
    {"DynamicDescriptor", "descriptor-index", "", kBuffersBinding, kBuffers,
     "%i = OpLoad %u32 %word; -%p = OpAccessChain %p_u32 %all %c1 %c0 %c0;"
     "+%p = OpAccessChain %p_u32 %all %i %c0 %c0"},
    {"LostNonUniform", "non-uniform", "OpCapability StorageBufferArrayNonUniformIndexing",
     "OpDecorate %all Binding 1; -OpDecorate %p NonUniform", kBuffers,
     "%p = OpAccessChain %p_u32 %all %lane %c0 %c0; OpStore %p %c1"},
    {"DivergentDescriptor", "non-uniform", "OpCapability StorageBufferArrayDynamicIndexing",
     "OpDecorate %all Binding 1; +OpDecorate %p NonUniform", kBuffers,
     "-%p = OpAccessChain %p_u32 %all %c1 %c0 %c0; +%p = OpAccessChain %p_u32 %all %lane %c0 %c0;"
     "OpStore %p %c1"},
    {"WiderPushConstants", "push-range", "",
     "OpMemberDecorate %PC 0 Offset 64; -OpMemberDecorate %PC 1 Offset 68", kPushed,
     "%same = OpCopyObject %p_PC %pc"},
    {"DivergentPushConstant", "push-index", "",
     "OpMemberDecorate %PC 0 Offset 0; -OpMemberDecorate %PC 1 Offset 28", kPushed,
     "-%p = OpAccessChain %p_pushed %pc %c0; +%p = OpAccessChain %p_pushed %pc %c0 %lane"},
    {"RelaxedCarrier", "relaxed-precision", "", "OpDecorate %x RelaxedPrecision",
     "-%p_x = OpTypePointer Private %f32; +%p_x = OpTypePointer Private %u32;"
     "%x = OpVariable %p_x Private"},
    {"BitsInRelaxedMemory", "relaxed-precision", "", "OpDecorate %x RelaxedPrecision",
     "%p_x = OpTypePointer Private %f32; %x = OpVariable %p_x Private",
     "+%bits = OpBitcast %f32 %lane; +OpStore %x %bits"},
    {"LostCoherent", "coherent", "", "-OpMemberDecorate %IO 0 Coherent", "", "OpStore %word %c1"},
    {"LostVolatile", "volatile", "", "OpDecorate %io Coherent", "",
     "-OpStore %word %c1 Volatile; +OpStore %word %c1"},
    {"HalfVolatileExchange", "volatile", "", "", "%volatile = OpConstant %u32 32768",
     "+%old = OpAtomicCompareExchange %u32 %word %c1 %volatile %c0 %c1 %c0"},
    {"AtomicOnWriteOnly", "non-readable", "", "OpMemberDecorate %IO 0 NonReadable", "",
     "-OpStore %word %c1; +%old = OpAtomicOr %u32 %word %c1 %c0 %c1"},
    {"StoreToReadOnly", "read-only", "", "OpDecorate %io NonWritable", "", "+OpStore %word %c1"},
    {"ViewWithoutAliased", "aliasing", "",
     "+OpDecorate %view DescriptorSet 0; +OpDecorate %view Binding 0",
     "+%view = OpVariable %p_IO StorageBuffer"},
    {"RestrictView", "aliasing", "",
     "+OpDecorate %view DescriptorSet 0; +OpDecorate %view Binding 0; +OpDecorate %view Aliased;"
     "+OpDecorate %io Aliased; OpMemberDecorate %IO 0 Restrict",
     "+%view = OpVariable %p_IO StorageBuffer"},
    {"AtomicInHelper", "helper-invocation", "", "", "",
     "-%x = OpLoad %u32 %word; +%x = OpAtomicLoad %u32 %word %c1 %c0;"
     "%f = OpConvertUToF %f32 %x; %slope = OpDPdx %f32 %f",
     "Fragment"},
    {"NarrowStoreBesideAtomic", "atomic-word", "OpCapability StorageBuffer8BitAccess", "", kBytes,
     "%p = OpBitcast %p_u8 %word; OpStore %p %byte; +%old = OpAtomicOr %u32 %word %c1 %c0 %c8"},
    {"PlainUpdate", "shared-update", "", "", "",
     "+%old = OpLoad %u32 %word; +%kept = OpBitwiseAnd %u32 %old %c8;"
     "+%new = OpBitwiseOr %u32 %kept %c1; +OpStore %word %new"},
    {"MeshOutputRead", "shared-update", "", "", kOutput,
     "+%old = OpLoad %u32 %out; OpStore %out %c1", "MeshEXT"},
    {"OutputAtomicRemoved", "shared-update", "", "", kOutput,
     "-OpAtomicStore %out %c1 %c0 %c1; +OpStore %out %c1", "TessellationControl"},
    {"SpecializedBlock", "stored-types", "", kBuffersBinding,
     "-%n = OpConstant %u32 4; +%n = OpSpecConstant %u32 4; %A = OpTypeArray %u32 %n;"
     "%B = OpTypeStruct %A; %p_B = OpTypePointer StorageBuffer %B;"
     "%all = OpVariable %p_B StorageBuffer"},
    {"CastToSameType", "addresses", "", "", "", "+%same = OpBitcast %p_u32 %word"},
};

// What a loose input may do, and no output.
constexpr Change kLeftovers[] = {
    {"SelectedHandle", "handles", "", "",
     "%sampler = OpTypeSampler; %p_s = OpTypePointer UniformConstant %sampler;"
     "%s = OpVariable %p_s UniformConstant",
     "%a = OpLoad %sampler %s; %b = OpSelect %sampler %true %a %a"},
    {"ByteWithoutStorage", "stored-types", "", "", kBytes,
     "%p = OpBitcast %p_u8 %word; OpStore %p %byte"},
    {"BoolInBuffer", "stored-types", "", "", "", "OpStore %word %true"},
    {"NoAddressingModel", "addresses", "", "", "%far = OpTypePointer PhysicalStorageBuffer %u32"},
};

std::string NameOf(const testing::TestParamInfo<Change>& test) {
  return std::string(test.param.name);
}

class ChangeTest : public testing::TestWithParam<Change> {};

TEST_P(ChangeTest, BreaksItsRule) {
  EXPECT_EQ(BrokenRules(Module(GetParam(), false), Module(GetParam(), true)),
            std::vector{GetParam().rule});
}

TEST_P(ChangeTest, IsNotBlamedForTheInput) {
  for (const bool is_output : {false, true}) {
    const std::string module = Module(GetParam(), is_output);
    EXPECT_EQ(BrokenRules(module, module), std::vector<std::string_view>());
  }
}

INSTANTIATE_TEST_SUITE_P(All, ChangeTest, testing::ValuesIn(kChanges), NameOf);

class LeftoverTest : public testing::TestWithParam<Change> {};

TEST_P(LeftoverTest, BreaksItsRule) {
  const std::string module = Module(GetParam(), true);
  EXPECT_EQ(BrokenRules(module, module), std::vector{GetParam().rule});
}

INSTANTIATE_TEST_SUITE_P(All, LeftoverTest, testing::ValuesIn(kLeftovers), NameOf);

}  // namespace
}  // namespace qptr::audit
