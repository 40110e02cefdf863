// The time that lavapipe takes to run and to compile legalized kernels, beside their twins in GLSL,
// and the time that they take with checked pointers.

#include <cmath>
#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/kernels.h"
#include "bench/suite.h"
#include "tests/support/device.h"

namespace qptr::bench {
namespace {

constexpr uint32_t kGroups = 128;

enum class Phase : uint8_t { kRun, kCompile, kChecked };

std::string Name(Phase phase, const Kernel& kernel, Form form) {
  constexpr const char* kPhases[] = {"run/", "compile/", "checked/"};
  return absl::StrCat("kernels/", kPhases[static_cast<size_t>(phase)], kernel.name, "/",
                      FormName(form));
}

// Lavapipe makes machine code in a pipeline's first dispatch, so compiling includes one, of a
// group.
absl::Status Time(Phase phase, const Kernel& kernel, Form form, benchmark::State& state) {
  const absl::StatusOr<test::Words> spirv =
      kernel.Build(form, phase == Phase::kChecked ? Checks::kBounds : Checks::kNone);
  if (!spirv.ok()) return spirv.status();
  const absl::StatusOr<test::Device> device = test::Device::Open();
  if (!device.ok()) return device.status();
  const test::Job job = kernel.make_job(phase == Phase::kCompile ? 1 : kGroups);
  const auto pipeline = device->CreatePipeline(*spirv, job);
  if (!pipeline.ok()) return pipeline.status();

  absl::Status status = (*pipeline)->Dispatch(job.groups);
  if (!status.ok()) return status;
  if ((*pipeline)->ReadBuffers().buffers[kKernelResultBuffer] != kernel.expect(job)) {
    return absl::DataLossError("the kernel's result is wrong");
  }
  for ([[maybe_unused]] auto iteration : state) {
    status.Update(phase != Phase::kCompile ? (*pipeline)->Dispatch(job.groups)
                                           : device->Run(*spirv, job).status());
  }
  return status;
}

std::string Table(Phase phase, const Measurements& measurements) {
  struct Mean {
    double logarithms = 0;
    int count = 0;
  };
  std::map<Form, Mean> means;
  std::string rows;
  for (const Kernel& kernel : Kernels()) {
    for (const Form form : kernel.forms().subspan(1)) {
      const auto twin =
          measurements.find(phase == Phase::kChecked ? Name(Phase::kRun, kernel, form)
                                                     : Name(phase, kernel, Form::kGlsl));
      const auto ours = measurements.find(Name(phase, kernel, form));
      if (twin == measurements.end() || ours == measurements.end()) continue;
      const double ratio = ours->second.cpu_seconds / twin->second.cpu_seconds;
      absl::StrAppendFormat(&rows, "  %-14s %-5s %6.2fx %10.2f ms beside %.2f ms\n", kernel.name,
                            FormName(form), ratio, ours->second.cpu_seconds * 1e3,
                            twin->second.cpu_seconds * 1e3);
      means[form].logarithms += std::log(ratio);
      ++means[form].count;
    }
  }
  for (const auto& [form, mean] : means) {
    absl::StrAppendFormat(&rows, "  geometric mean %-5s %6.2fx of %d\n", FormName(form),
                          std::exp(mean.logarithms / mean.count), mean.count);
  }
  return rows;
}

class KernelsSuite : public Suite {
 public:
  KernelsSuite() {
    for (const Phase phase : {Phase::kRun, Phase::kCompile, Phase::kChecked}) {
      for (const Kernel& kernel : Kernels()) {
        for (const Form form : kernel.forms()) {
          if (phase == Phase::kChecked && form == Form::kGlsl) continue;
          // The driver works on threads of its own.
          Register(Name(phase, kernel, form), [phase, &kernel, form](benchmark::State& state) {
            return Time(phase, kernel, form, state);
          })->MeasureProcessCPUTime();
        }
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    return absl::StrCat(
        Section("CPU time of legalized kernels on lavapipe, beside GLSL with the same results",
                Table(Phase::kRun, measurements)),
        Section("CPU time that lavapipe takes to compile them, beside the GLSL",
                Table(Phase::kCompile, measurements)),
        Section("Their CPU time with --checks=bounds, beside that without",
                Table(Phase::kChecked, measurements)));
  }
};

}  // namespace

std::unique_ptr<Suite> MakeKernelsSuite() { return std::make_unique<KernelsSuite>(); }

}  // namespace qptr::bench
