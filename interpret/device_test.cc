// The interpreter shares lowering with what it checks, so it is checked against a Vulkan driver and
// against the results that the executable cases state.

#include <filesystem>
#include <string>

#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "interpret/interpreter.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"

namespace qptr::test {
namespace {

using interpret::Buffer;

absl::StatusOr<Outcome> Interpret(const Words& spirv, const Job& given) {
  Pipeline pipeline({});
  if (!pipeline.Load(spirv) || !pipeline.Lower()) {
    return absl::InvalidArgumentError(pipeline.diagnostics().front().message);
  }
  interpret::Job job{.groups = given.groups};
  Outcome outcome;
  for (uint32_t number = 0; number < given.buffers.size(); ++number) {
    Buffer& buffer =
        job.Add(std::to_string(number), 4 * given.buffers[number].contents.words.size());
    buffer.binding = {.binding = number};
    if (given.buffers[number].kind == BufferKind::kUniform) buffer.kind = Buffer::kUniform;
    outcome.addresses.push_back(buffer.address);
  }
  job.Add("push", 4 * given.push_constants.words.size()).kind = Buffer::kPushConstants;
  for (size_t number = 0; number < job.buffers.size(); ++number) {
    const auto words =
        (number < given.buffers.size() ? given.buffers[number].contents : given.push_constants)
            .Resolve(outcome.addresses);
    if (!words.ok()) return words.status();
    for (size_t i = 0; i < words->size(); ++i) job.buffers[number].Write(4 * i, 4, (*words)[i]);
  }
  if (const auto fault = interpret::Run(pipeline.module(), {.fill = 0xA5}, job)) {
    return absl::InternalError(fault->diagnostic.message + ": " + fault->diagnostic.instruction);
  }
  for (size_t number = 0; number < given.buffers.size(); ++number) {
    Words& words = outcome.buffers.emplace_back();
    const Buffer& buffer = job.buffers[number];
    for (size_t at = 0; at < buffer.bytes.size(); at += 4) words.push_back(buffer.Read(at, 4));
  }
  return outcome;
}

// The buffers with each word of an address that the job gave replaced by zero.
std::vector<Words> WithoutAddresses(Outcome outcome, const Job& job) {
  for (size_t number = 0; number < job.buffers.size(); ++number) {
    for (const Relocation& address : job.buffers[number].contents.relocations) {
      outcome.buffers[number][address.word] = outcome.buffers[number][address.word + 1] = 0;
    }
  }
  return outcome.buffers;
}

void ExpectSameAsDevice(IsolatedDevice& device, const std::filesystem::path& path) {
  SCOPED_TRACE(TestName(path));
  const auto loaded = Case::Load(path);
  ASSERT_TRUE(IsOk(loaded));
  const auto spirv = loaded->Compile();
  ASSERT_TRUE(IsOk(spirv));
  const auto interpreted = Interpret(*spirv, loaded->job);
  ASSERT_TRUE(IsOk(interpreted));
  const auto ran = device.Run(*spirv, loaded->job);
  ASSERT_TRUE(IsOk(ran));
  EXPECT_EQ(WithoutAddresses(*interpreted, loaded->job), WithoutAddresses(*ran, loaded->job));
}

TEST(DeviceTest, ValidShadersComputeWhatLavapipeDoes) {
  IsolatedDevice device;
  for (const char* folder : {"tests/cases", "interpret/testdata"}) {
    const auto paths = ListDataFiles(folder);
    ASSERT_TRUE(IsOk(paths));
    for (const std::filesystem::path& path : *paths) {
      const std::string name = TestName(path);
      if (path.extension() == ".comp" || name.starts_with("valid") || name.starts_with("untyped")) {
        ExpectSameAsDevice(device, path);
      }
    }
  }
}

TEST(DeviceTest, EveryCaseGivesTheBytesThatItStates) {
  const auto paths = ListDataFiles("tests/cases");
  ASSERT_TRUE(IsOk(paths));
  for (const std::filesystem::path& path : *paths) {
    SCOPED_TRACE(TestName(path));
    const auto loaded = Case::Load(path);
    ASSERT_TRUE(IsOk(loaded));
    if (!loaded->refuse.empty()) continue;
    const auto spirv = loaded->Compile();
    ASSERT_TRUE(IsOk(spirv));
    const auto outcome = Interpret(*spirv, loaded->job);
    EXPECT_TRUE(IsOk(outcome.ok() ? loaded->CheckBuffers(*outcome) : outcome.status()));
  }
}

}  // namespace
}  // namespace qptr::test
