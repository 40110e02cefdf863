// The run time of legalized kernels on lavapipe, beside that of the same kernels in GLSL.

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/kernels.h"
#include "bench/suite.h"
#include "tests/support/device.h"

namespace qptr::bench {
namespace {

constexpr uint32_t kGroups = 128;

std::string Name(const Kernel& kernel, bool legalized) {
  return absl::StrCat("kernels/", kernel.name, legalized ? "/legalized" : "/glsl");
}

absl::Status Time(const Kernel& kernel, bool legalized, benchmark::State& state) {
  const absl::StatusOr<test::Words> spirv = legalized ? kernel.Legalized() : kernel.FromGlsl();
  if (!spirv.ok()) return spirv.status();
  const absl::StatusOr<test::Device> device = test::Device::Open();
  if (!device.ok()) return device.status();
  const test::Job job = kernel.make_job(kGroups);
  const auto pipeline = device->CreatePipeline(*spirv, job);
  if (!pipeline.ok()) return pipeline.status();

  // The first dispatch compiles the kernel.
  absl::Status status = (*pipeline)->Dispatch(job.groups);
  if (!status.ok()) return status;
  if ((*pipeline)->ReadBuffers().buffers[kKernelResultBuffer] != kernel.expect(job)) {
    return absl::DataLossError("the kernel's result is wrong");
  }
  for ([[maybe_unused]] auto iteration : state) status.Update((*pipeline)->Dispatch(job.groups));
  return status;
}

class KernelsSuite : public Suite {
 public:
  KernelsSuite() {
    for (const Kernel& kernel : Kernels()) {
      for (const bool legalized : {false, true}) {
        // The driver works on threads of its own.
        Register(Name(kernel, legalized), [&kernel, legalized](benchmark::State& state) {
          return Time(kernel, legalized, state);
        })->MeasureProcessCPUTime();
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    std::string rows;
    for (const Kernel& kernel : Kernels()) {
      const auto glsl = measurements.find(Name(kernel, false));
      const auto legalized = measurements.find(Name(kernel, true));
      if (glsl == measurements.end() || legalized == measurements.end()) continue;
      absl::StrAppendFormat(&rows, "  %-10s %6.2fx %10.2f ms beside %.2f ms\n", kernel.name,
                            legalized->second.cpu_seconds / glsl->second.cpu_seconds,
                            legalized->second.cpu_seconds * 1e3, glsl->second.cpu_seconds * 1e3);
    }
    return Section("CPU time of legalized kernels on lavapipe, beside GLSL with the same results",
                   rows);
  }
};

}  // namespace

std::unique_ptr<Suite> MakeKernelsSuite() { return std::make_unique<KernelsSuite>(); }

}  // namespace qptr::bench
