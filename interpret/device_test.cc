// The interpreter shares lowering with what it checks, so it is checked against a Vulkan driver and
// against the results that the executable cases state.

#include <algorithm>
#include <filesystem>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/interpreted.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"

namespace qptr::test {
namespace {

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
  if (!loaded->IsRun()) return;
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
    // Only the legalized module has a stack that can be full, and a buffer that says so.
    const bool traps = std::ranges::any_of(
        loaded->flags, [](const std::string& flag) { return flag.starts_with("--trap-buffer"); });
    if (!loaded->refuse.empty() || !loaded->IsRun() || traps) continue;
    const auto spirv = Specialized(loaded->Compile().value_or(Words()), loaded->specialization);
    ASSERT_TRUE(IsOk(spirv));
    const auto outcome = Interpret(*spirv, loaded->job);
    EXPECT_TRUE(IsOk(outcome.ok() ? loaded->CheckBuffers(*outcome) : outcome.status()));
  }
}

}  // namespace
}  // namespace qptr::test
