// Compiles each shader of tests/hlsl with no legalization, legalizes it, and runs it on lavapipe if
// it is a compute shader. Each follows resources.hlsli, and its comments say what must hold:
//
//   // expect: WORDS   the buffer Out afterwards; a shader without this line is a fragment shader
//   // has: PATTERN    in the output's disassembly
//   // lacks: PATTERN

#include <bit>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/qptr.h"
#include "gtest/gtest.h"
#include "tests/driver.h"
#include "tests/support/audit.h"
#include "tests/support/device.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"
#include "tests/support/pattern.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

std::vector<std::string> Comments(std::string_view source, const std::string& key) {
  std::vector<std::string> values;
  for (std::string_view line : absl::StrSplit(source, '\n')) {
    if (absl::ConsumePrefix(&line, "// " + key + ": ")) values.emplace_back(line);
  }
  return values;
}

// The contents that resources.hlsli states.
Job Buffers() {
  Job job;
  for (const uint32_t first : {0, 0, 100, 200, 300})
    job.buffers.push_back({.contents = {.words = {first, first + 1, first + 2, first + 3}}});
  return job;
}

ImageBinding Textures(float first, float step, int count) {
  ImageBinding binding = {.rows = {}};
  for (int element = 0; element < count; ++element) {
    const float texel = first + step * static_cast<float>(element);
    binding.rows.push_back({std::bit_cast<uint32_t>(texel), std::bit_cast<uint32_t>(texel + 1)});
  }
  return binding;
}

std::vector<ImageBinding> ImagesAndSamplers() {
  return {Textures(10, 0, 1),
          Textures(20, 0, 1),
          Textures(30, 10, 4),
          Textures(1000, 2, 40),
          {ImageBinding::kClampingSampler},
          {ImageBinding::kRepeatingSampler},
          {ImageBinding::kUintStorageImage, {{70, 71}}},
          {ImageBinding::kUintStorageImage, {{80, 81}}}};
}

void ExpectPatterns(const Words& spirv, std::string_view source) {
  const std::string text = Disassemble(spirv).value();
  for (const char* key : {"has", "lacks"}) {
    for (const std::string& pattern : Comments(source, key)) {
      EXPECT_EQ(Search(pattern, text, LetterCase::kExact).value(), std::string_view(key) == "has")
          << key << ": " << pattern << "\n"
          << text;
    }
  }
  // The validator takes some handles in phis and local variables, but Vulkan takes none.
  constexpr std::string_view kMoves =
      R"(^(%\d+) = OpType(Image|Sampler|SampledImage)\b[\s\S]*)"
      R"((Op(Phi|Select|Undef|Function)|OpTypeStruct.*|OpTypePointer (Function|Private)) \1\b)";
  EXPECT_FALSE(Search(kMoves, text, LetterCase::kExact).value()) << text;
}

class HlslTest : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(HlslTest, Legalizes) {
  const std::string source = ReadFile(Runfile("qptr/tests/hlsl/resources.hlsli").value()).value() +
                             ReadFile(GetParam()).value();
  const std::vector<std::string> expected = Comments(source, "expect");
  const absl::StatusOr<Words> loose = CompileHlsl(source, expected.empty() ? "frag" : "comp");
  ASSERT_TRUE(IsOk(loose));
  const Result result = Legalize(*loose, ParseFlags({}).value());
  ASSERT_TRUE(result.ok()) << Describe(result.diagnostics);
  ASSERT_TRUE(IsOk(Validate(result.words)));
  EXPECT_EQ(Audit(*loose, result.words, {}), "");
  ExpectPatterns(result.words, source);
  if (expected.empty()) return;

  const absl::StatusOr<Device> device = Device::Open();
  ASSERT_TRUE(IsOk(device));
  const absl::StatusOr<Outcome> outcome = device->Run(result.words, Buffers(), ImagesAndSamplers());
  ASSERT_TRUE(IsOk(outcome));
  Words words;
  std::istringstream numbers(expected.front());
  for (uint32_t word = 0; numbers >> word;) words.push_back(word);
  EXPECT_EQ(outcome->buffers.front(), words);
}

std::vector<std::filesystem::path> Shaders() {
  std::vector<std::filesystem::path> paths = ListDataFiles("tests/hlsl").value();
  std::erase_if(paths,
                [](const std::filesystem::path& path) { return path.extension() != ".hlsl"; });
  return paths;
}

INSTANTIATE_TEST_SUITE_P(All, HlslTest, testing::ValuesIn(Shaders()),
                         [](const auto& test) { return TestName(test.param); });

}  // namespace
}  // namespace qptr::test
