// The run time of legalized kernels on lavapipe, beside that of the same kernels in GLSL, and
// that of the same with checked pointers.

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/kernels.h"
#include "bench/suite.h"
#include "tests/support/device.h"

namespace qptr::bench {
namespace {

constexpr uint32_t kGroups = 128;

enum Form : uint8_t { kGlsl, kLegalized, kChecked };

std::string Name(const Kernel& kernel, Form form) {
  constexpr const char* kNames[] = {"glsl", "legalized", "checked"};
  return absl::StrCat("kernels/", kernel.name, "/", kNames[form]);
}

absl::Status Time(const Kernel& kernel, Form form, benchmark::State& state) {
  const absl::StatusOr<test::Words> spirv =
      form == kGlsl ? kernel.FromGlsl()
                    : kernel.Legalized(form == kChecked ? Checks::kBounds : Checks::kNone);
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

std::string Rows(const Measurements& measurements, Form form, Form beside) {
  std::string rows;
  for (const Kernel& kernel : Kernels()) {
    const auto own = measurements.find(Name(kernel, form));
    const auto other = measurements.find(Name(kernel, beside));
    if (own == measurements.end() || other == measurements.end()) continue;
    absl::StrAppendFormat(&rows, "  %-10s %6.2fx %10.2f ms beside %.2f ms\n", kernel.name,
                          own->second.cpu_seconds / other->second.cpu_seconds,
                          own->second.cpu_seconds * 1e3, other->second.cpu_seconds * 1e3);
  }
  return rows;
}

class KernelsSuite : public Suite {
 public:
  KernelsSuite() {
    for (const Kernel& kernel : Kernels()) {
      for (const Form form : {kGlsl, kLegalized, kChecked}) {
        // The driver works on threads of its own.
        Register(Name(kernel, form), [&kernel, form](benchmark::State& state) {
          return Time(kernel, form, state);
        })->MeasureProcessCPUTime();
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    return Section("CPU time of legalized kernels on lavapipe, beside GLSL with the same results",
                   Rows(measurements, kLegalized, kGlsl)) +
           Section("CPU time with --checks=bounds on lavapipe, beside that without",
                   Rows(measurements, kChecked, kLegalized));
  }
};

}  // namespace

std::unique_ptr<Suite> MakeKernelsSuite() { return std::make_unique<KernelsSuite>(); }

}  // namespace qptr::bench
