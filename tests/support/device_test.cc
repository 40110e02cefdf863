#include "tests/support/device.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"
#include "tests/support/shader.h"

namespace qptr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each workgroup adds the uniform to its own word behind the pushed address.
constexpr std::string_view kAccumulate = R"(#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Sums { uint words[]; };
layout(push_constant) uniform Push { Sums sums; };
layout(binding = 1) uniform Step { uint amount; };
void main() { sums.words[gl_WorkGroupID.x] += amount; }
)";

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override {
    const absl::StatusOr<Words> spirv = CompileGlsl(kAccumulate);
    ASSERT_TRUE(IsOk(spirv));
    spirv_ = *spirv;
    job_.buffers = {{BufferKind::kStorage, {.words = {1, 2, 3}}},
                    {BufferKind::kUniform, {.words = {10}}}};
    job_.push_constants.AppendAddress(0, 4);
  }

  Words spirv_;
  Job job_;
};

TEST_F(DeviceTest, APipelineKeepsItsBuffersBetweenDispatches) {
  const auto device = Device::Open();
  ASSERT_TRUE(IsOk(device));
  const auto pipeline = device->CreatePipeline(spirv_, job_);
  ASSERT_TRUE(IsOk(pipeline));
  ASSERT_TRUE(IsOk((*pipeline)->Dispatch({2, 1, 1})));
  ASSERT_TRUE(IsOk((*pipeline)->Dispatch({1, 1, 1})));
  EXPECT_THAT((*pipeline)->ReadBuffers().buffers, ElementsAre(Words{1, 22, 13}, Words{10}));
}

TEST_F(DeviceTest, RunsWideAtomicsAndNarrowTypes) {
  const auto spirv = CompileGlsl(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
layout(binding = 0) buffer Data { uint64_t wide; double real; float16_t small; uint8_t tiny; };
void main() { atomicAdd(wide, 1ul); real = 1.0lf; small = 1.0hf; tiny = uint8_t(7); }
)");
  ASSERT_TRUE(IsOk(spirv));
  const auto outcome =
      IsolatedDevice().Run(*spirv, {.buffers = {{.contents = {.words = {~0U, 0, 0, 0, 0}}}}});
  ASSERT_TRUE(IsOk(outcome));
  EXPECT_THAT(outcome->buffers, ElementsAre(Words{0, 1, 0, 0x3ff00000, 0x073c00}));
}

TEST_F(DeviceTest, ACrashIsAValueAndTheNextJobRuns) {
  IsolatedDevice device;
  Job stray = job_;
  stray.push_constants = {.words = {16, 0}};
  const absl::Status crash = device.Run(spirv_, stray).status();
  EXPECT_TRUE(IsDriverCrash(crash)) << crash;

  job_.groups = {2, 1, 1};
  const auto outcome = device.Run(spirv_, job_);
  ASSERT_TRUE(IsOk(outcome));
  EXPECT_THAT(outcome->buffers, ElementsAre(Words{1, 12, 13}, Words{10}));
}

TEST_F(DeviceTest, GivesUpOnAJobThatDoesNotEnd) {
  const auto spirv = CompileGlsl(R"(#version 460
layout(binding = 0) buffer Data { uint count; };
void main() { atomicAdd(count, 1); }
)");
  ASSERT_TRUE(IsOk(spirv));
  job_.groups = {65535, 65535, 1};
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      IsolatedDevice(std::chrono::milliseconds(1)).Run(*spirv, job_).status()));
}

TEST_F(DeviceTest, ABadJobIsAnErrorButNoCrash) {
  IsolatedDevice device;
  const auto error = [&](const Job& job) {
    const absl::Status status = device.Run(spirv_, job).status();
    EXPECT_FALSE(IsDriverCrash(status));
    return std::string(status.message());
  };
  EXPECT_THAT(error({.push_constants = job_.push_constants}), HasSubstr("no buffer 0"));
  EXPECT_THAT(error({.push_constants = {.words = Words(1000)}}), HasSubstr("push constants hold"));
  EXPECT_THAT(error({.buffers = {Buffer()}}), HasSubstr("buffer 0 is empty"));
}

}  // namespace
}  // namespace qptr::test
