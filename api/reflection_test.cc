#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/qptr.h"
#include "api/qptr_c.h"
#include "api/test_modules.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace qptr::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A shader with `facts` after its code. Each "@" starts a reflection instruction.
std::string Reflected(std::string_view facts) {
  std::string numbers;
  for (int number = 2; number <= 16; ++number) {
    absl::StrAppend(&numbers, "%n", number, " = OpConstant %uint ", number, "\n");
  }
  return Shader({.capabilities = R"(OpExtension "SPV_KHR_non_semantic_info"
                                    %set = OpExtInstImport "NonSemantic.ClspvReflection.5")",
                 .annotations = R"(%name = OpString "main"
                                   %text = OpString "0aff")",
                 .globals = numbers,
                 .body = "%sum = OpIAdd %uint %n2 %one",
                 .functions = absl::StrReplaceAll(absl::StrCat("%k @Kernel %main %name\n", facts),
                                                  {{"@", "= OpExtInst %void %set "}})});
}

std::string CompactJson(std::string_view module) {
  const Result result = LegalizeBytes(module);
  EXPECT_TRUE(result.ok()) << Messages(result);
  return absl::StrReplaceAll(ReflectionJson(result.reflection), {{" ", ""}, {"\n", ""}});
}

bool Holds(const Result& result, std::string_view text) {
  const std::string_view bytes(reinterpret_cast<const char*>(result.words.data()),
                               result.words.size() * 4);
  return bytes.find(text) != std::string_view::npos;
}

constexpr std::string_view kAborts = R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Linkage
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %work "work"
    %file = OpString "work.c"
    OpDecorate %abort LinkageAttributes "abort" Import
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %uint_ptr = OpTypePointer CrossWorkgroup %uint
    %action = OpTypeFunction %void
    %signature = OpTypeFunction %void %uint_ptr
    %abort = OpFunction %void None %action
    OpFunctionEnd
    %work = OpFunction %void None %signature
    %out = OpFunctionParameter %uint_ptr
    %entry = OpLabel
    OpLine %file 12 0
    %nothing = OpFunctionCall %void %abort
    OpUnreachable
    OpFunctionEnd)";

TEST(Reflection, IsEmptyForAShader) {
  EXPECT_EQ(CompactJson(Shader()),
            R"({"version":1,"kernels":[],"literal_samplers":[],"traps":[],"unread":[]})");
}

TEST(Reflection, HasEachKindOfArgument) {
  const struct {
    std::string_view fact, json;
  } cases[] = {
      {"StorageBuffer %k %n2 %n3 %n4",
       R"("buffer","place":{"storage":"storage_buffer","set":3,"binding":4})"},
      {"Uniform %k %n2 %n3 %n4",
       R"("buffer","place":{"storage":"uniform_buffer","set":3,"binding":4})"},
      {"PodPushConstant %k %n2 %n8 %n4",
       R"("value","place":{"storage":"push_constant","offset":8,"size":4})"},
      {"PodUniform %k %n2 %n3 %n4 %n8 %n2",
       R"("value","place":{"storage":"uniform_buffer","set":3,"binding":4,"offset":8,"size":2})"},
      {"PodStorageBuffer %k %n2 %n3 %n4 %n8 %n2",
       R"("value","place":{"storage":"storage_buffer","set":3,"binding":4,"offset":8,"size":2})"},
      {"PointerPushConstant %k %n2 %n16 %n8",
       R"("address","place":{"storage":"push_constant","offset":16,"size":8})"},
      {"PointerUniform %k %n2 %n3 %n4 %n16 %n8",
       R"("address","place":{"storage":"uniform_buffer","set":3,"binding":4,"offset":16,"size":8})"},
      {"Workgroup %k %n2 %n7 %n4", R"("local","length_id":7,"element_size":4)"},
      {"SampledImage %k %n2 %n3 %n4", R"("sampled_image","place":{"set":3,"binding":4})"},
      {"StorageImage %k %n2 %n3 %n4", R"("storage_image","place":{"set":3,"binding":4})"},
      {"UniformTexelBuffer %k %n2 %n3 %n4",
       R"("uniform_texel_buffer","place":{"set":3,"binding":4})"},
      {"StorageTexelBuffer %k %n2 %n3 %n4",
       R"("storage_texel_buffer","place":{"set":3,"binding":4})"},
      {"Sampler %k %n2 %n3 %n4", R"("sampler","place":{"set":3,"binding":4})"},
  };
  for (const auto& [fact, json] : cases) {
    EXPECT_THAT(
        CompactJson(Reflected(absl::StrCat("%i @ArgumentInfo %text\n%a @Argument", fact, " %i"))),
        HasSubstr(absl::StrCat(R"([{"ordinal":2,"name":"0aff","kind":)", json, "}]")));
  }
}

TEST(Reflection, GathersWhatIsSaidOfAnArgumentInAnyOrder) {
  const Result result = LegalizeBytes(Reflected(R"(
      %a @ImageArgumentInfoChannelOrderPushConstant %k %one %n8 %n4
      %b @ArgumentSampledImage %k %one %zero %n5
      %c @ImageArgumentInfoChannelDataTypePushConstant %k %one %n12 %n4
      %d @ArgumentSampler %k %zero %zero %n6
      %e @NormalizedSamplerMaskPushConstant %k %zero %n16 %n4)"));
  ASSERT_TRUE(result.ok()) << Messages(result);
  const std::vector<Reflection::Argument>& arguments = result.reflection.kernels.at(0).arguments;
  ASSERT_EQ(arguments.size(), 2);
  EXPECT_EQ(arguments[0].sampler_mask.value().offset, 16);
  EXPECT_EQ(arguments[1].kind, Reflection::Kind::kSampledImage);
  EXPECT_EQ(arguments[1].channel_order.value().offset, 8);
  EXPECT_EQ(arguments[1].channel_data_type.value().offset, 12);
}

TEST(Reflection, HasWhatKernelsShare) {
  EXPECT_EQ(CompactJson(Reflected(R"(
      %a @PropertyRequiredWorkgroupSize %k %n8 %n4 %n2
      %b @SpecConstantWorkgroupSize %zero %one %n2
      %c @SpecConstantGlobalOffset %n3 %n4 %n5
      %d @SpecConstantWorkDim %n6
      %e @SpecConstantSubgroupMaxSize %n7
      %f @ProgramScopeVariablesStorageBuffer %one %zero %text
      %g @ProgramScopeVariablePointerRelocation %n4 %n16 %n8
      %h @LiteralSampler %one %n2 %n16
      %i @PrintfInfo %n3 %name %n4 %n8
      %j @PrintfBufferStorageBuffer %one %one %n16
      %l @PushConstantRegionOffset %zero %n12)")),
            R"({"version":1,"kernels":[{"name":"main","arguments":[],"required_size":[8,4,2]}],)"
            R"("workgroup_size_ids":[0,1,2],"global_offset_ids":[3,4,5],"work_dimensions_id":6,)"
            R"("subgroup_max_size_id":7,"program_scope":{"place":{"storage":"storage_buffer",)"
            R"("set":1,"binding":0},"data":"0aff","relocations":[{"target":4,"offset":16,)"
            R"("size":8}]},"literal_samplers":[{"place":{"set":1,"binding":2},"mask":16}],)"
            R"("printf":{"place":{"storage":"storage_buffer","set":1,"binding":1},)"
            R"("buffer_size":16,"formats":[{"id":3,"text":"main","argument_sizes":[4,8]}]},)"
            R"("traps":[],"unread":[18]})");
}

TEST(Reflection, SplitDataIsJoinedAndMustBeStripped) {
  const std::string module = Reflected(R"(
      %a @ProgramScopeVariablesStorageBuffer %one %zero %text
      %b @ProgramScopeVariablesStorageBuffer %one %zero %text)");
  const Result refused = LegalizeBytes(module);
  EXPECT_FALSE(refused.ok());
  EXPECT_THAT(Messages(refused), HasSubstr("4 bytes"));
  const Result stripped = LegalizeBytes(module, {.strip_reflection = true});
  EXPECT_THAT(stripped.reflection.program_scope.value().data, ElementsAre(10, 255, 10, 255));
}

TEST(Reflection, StrippingLeavesWhatOthersUse) {
  const std::string module = Reflected("%a @LiteralSampler %one %n2 %n3\n%b @PrintfInfo %n4 %text");
  const Result whole = LegalizeBytes(module);
  const Result stripped = LegalizeBytes(module, {.strip_reflection = true});
  ASSERT_TRUE(stripped.ok()) << Messages(stripped);
  EXPECT_EQ(ReflectionJson(stripped.reflection), ReflectionJson(whole.reflection));
  EXPECT_EQ(ReflectionJson(Reflect(whole.words).value()), ReflectionJson(whole.reflection));
  EXPECT_TRUE(Reflect(stripped.words).value().kernels.empty());
  for (const std::string_view text : {"Clspv", "non_semantic", "0aff"}) {
    EXPECT_TRUE(Holds(whole, text));
    EXPECT_FALSE(Holds(stripped, text)) << text;
  }
  // The extension and the import, two strings, the constants 3 and 4, and three instructions.
  EXPECT_EQ(whole.words.size() - stripped.words.size(), (8 + 10) + 2 * 4 + 2 * 4 + (7 + 8 + 7));
}

TEST(Reflection, StrippingTakesItsDecorations) {
  const std::string plain = Reflected("");
  const std::string decorated =
      absl::StrReplaceAll(plain, {{R"("0aff")", R"("0aff" OpDecorate %k RelaxedPrecision)"}});
  const Result stripped = LegalizeBytes(decorated, {.strip_reflection = true});
  ASSERT_TRUE(stripped.ok()) << Messages(stripped);
  EXPECT_EQ(stripped.words.size(), LegalizeBytes(plain, {.strip_reflection = true}).words.size());
}

TEST(Reflection, IsNotStrippedFromUnderAnotherSet) {
  const std::string module =
      absl::StrReplaceAll(Reflected("%user = OpExtInst %void %other 1 %k"),
                          {{"%set = ", R"(%other = OpExtInstImport "NonSemantic.Other" %set = )"}});
  EXPECT_TRUE(LegalizeBytes(module).ok());
  const Result refused = LegalizeBytes(module, {.validate = false, .strip_reflection = true});
  EXPECT_FALSE(refused.ok());
  EXPECT_THAT(Messages(refused), HasSubstr("another instruction names %k"));
}

TEST(Reflection, IsNothingForWhatIsNoModule) {
  EXPECT_FALSE(Reflect(std::array<uint32_t, 2>{1, 2}));
}

TEST(Reflection, NamesEachTrap) {
  const Result result = LegalizeBytes(
      kAborts, {.target = {.environment = "vulkan1.2"}, .trap_buffer = Descriptor{2, 5}});
  ASSERT_TRUE(result.ok()) << Messages(result);
  EXPECT_EQ(result.reflection.trap_buffer.value().binding, 5);
  ASSERT_EQ(result.reflection.traps.size(), 1);
  const Reflection::Trap& trap = result.reflection.traps[0];
  EXPECT_THAT(trap.message, HasSubstr("abort"));
  EXPECT_EQ(absl::StrCat(trap.code, " ", trap.file, ":", trap.line), "1 work.c:12");
}

TEST(Reflection, IsInTheCApiWithTheKernelsOptions) {
  const std::unique_ptr<qptr_options, decltype(&qptr_options_destroy)> owned(qptr_options_create(),
                                                                             qptr_options_destroy);
  qptr_options* options = owned.get();
  EXPECT_EQ(qptr_options_set_target_env(options, "vulkan1.2"), 1);
  EXPECT_EQ(qptr_options_set(options, QPTR_OPTION_ARGUMENTS, QPTR_ARGUMENTS_ADDRESSES), 1);
  EXPECT_EQ(qptr_options_set(options, QPTR_OPTION_ARGUMENTS, 2), 0);
  EXPECT_EQ(qptr_options_set(options, QPTR_OPTION_STRIP_REFLECTION, 1), 1);
  EXPECT_EQ(qptr_options_set(options, QPTR_OPTION_STACK_SIZE, 256), 1);
  EXPECT_EQ(qptr_options_allow_capability(options, "Int16"), 1);
  EXPECT_EQ(qptr_options_allow_capability(options, "Int17"), 0);
  EXPECT_EQ(qptr_options_set_trap_buffer(options, 2, 5), 1);
  const std::unique_ptr<qptr_result, decltype(&qptr_result_destroy)> result(
      qptr_legalize_bytes(kAborts.data(), kAborts.size(), options), qptr_result_destroy);
  const Result expected = LegalizeBytes(kAborts, {.target = {.environment = "vulkan1.2"},
                                                  .allowed_capabilities = {"Int16"},
                                                  .arguments = Arguments::kAddresses,
                                                  .strip_reflection = true,
                                                  .stack_size = 256,
                                                  .trap_buffer = Descriptor{2, 5}});
  const uint32_t* words = qptr_result_words(result.get());
  EXPECT_EQ(std::vector(words, words + qptr_result_word_count(result.get())), expected.words);
  EXPECT_EQ(qptr_result_reflection(result.get()), ReflectionJson(expected.reflection));
  EXPECT_THAT(qptr_result_reflection(result.get()), HasSubstr(R"("kind": "address")"));
  EXPECT_STREQ(qptr_result_reflection(nullptr), "");
}

}  // namespace
}  // namespace qptr::test
