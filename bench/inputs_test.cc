// The benchmarks' inputs are what they claim to be. Nothing here is timed.

#include "bench/kernels.h"
#include "bench/shapes.h"
#include "bench/workloads.h"
#include "gtest/gtest.h"
#include "tests/support/is_ok.h"
#include "tests/support/isolated_device.h"
#include "tests/support/shader.h"

namespace qptr::bench {
namespace {

using test::IsOk;

constexpr uint32_t kSize = 80;

TEST(Shapes, LegalizeToValidModules) {
  for (const Shape& shape : Shapes()) {
    const absl::StatusOr<test::Words> input = test::Assemble(shape.generate(kSize));
    ASSERT_TRUE(IsOk(input)) << shape.name;
    for (const Tool tool : {Tool::kKeep, Tool::kRecover}) {
      SCOPED_TRACE(testing::Message() << shape.name << ' ' << ToolName(tool));
      test::Words output;
      absl::Status status = Workload::ForShapes(tool)->Run(*input, output);
      if (status.ok()) status = test::Validate(output);
      EXPECT_TRUE(IsOk(status));
    }
  }
}

TEST(Shapes, SmallFunctionsAreValidAndTheOptimizerLeavesThem) {
  const absl::StatusOr<test::Words> input = test::Assemble(SmallFunctions(kSize));
  ASSERT_TRUE(IsOk(input));
  EXPECT_TRUE(IsOk(test::Validate(*input)));
  test::Words output;
  ASSERT_TRUE(IsOk(Workload::Create(Tool::kOptimizer, {})->Run(*input, output)));
  EXPECT_EQ(output, *input);
}

TEST(Kernels, AllFormsComputeTheExpectedResult) {
  test::IsolatedDevice device;
  for (const Kernel& kernel : Kernels()) {
    SCOPED_TRACE(kernel.name);
    const test::Job job = kernel.make_job(2);
    for (const Form form : kernel.forms()) {
      for (const Checks checks : {Checks::kNone, Checks::kBounds}) {
        if (form == Form::kGlsl && checks != Checks::kNone) continue;
        SCOPED_TRACE(testing::Message()
                     << FormName(form) << (checks == Checks::kNone ? "" : " checked"));
        const absl::StatusOr<test::Words> spirv = kernel.Build(form, checks);
        ASSERT_TRUE(IsOk(spirv));
        const absl::StatusOr<test::Outcome> outcome = device.Run(*spirv, job);
        ASSERT_TRUE(IsOk(outcome));
        EXPECT_EQ(outcome->buffers[kKernelResultBuffer], kernel.expect(job));
      }
    }
  }
}

}  // namespace
}  // namespace qptr::bench
