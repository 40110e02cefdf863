// Time, memory and output size on generated modules: one beside the optimizer, and each shape
// beside itself at a tenth of the size.

#include <malloc.h>

#include <cstdint>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/shapes.h"
#include "bench/suite.h"
#include "bench/workloads.h"
#include "tests/support/shader.h"

namespace qptr::bench {
namespace {

constexpr Tool kLargeTools[] = {Tool::kOptimizer, Tool::kKeep, Tool::kRecover};
constexpr Tool kShapeTools[] = {Tool::kKeep, Tool::kRecover};
constexpr uint32_t kWarmUpSize = 8;
constexpr char kPeakBytes[] = "peak_bytes";
constexpr char kOutputBytes[] = "output_bytes";

std::string LargeName(Tool tool) { return absl::StrCat("large/", ToolName(tool)); }

std::string ShapeName(const Shape& shape, Tool tool, uint32_t size) {
  return absl::StrCat("shapes/", shape.name, "/", ToolName(tool), "/", size);
}

// The figures of one benchmark, each with its ratio to the baseline's if that ran.
std::string Row(const Measurements& measurements, const std::string& name,
                const std::string& baseline_name) {
  const auto found = measurements.find(name);
  if (found == measurements.end()) return "";
  const auto baseline = measurements.find(baseline_name);
  const auto column = [&](const char* unit, auto figure) {
    const double value = figure(found->second);
    const std::string ratio = baseline == measurements.end()
                                  ? ""
                                  : absl::StrFormat("%.2fx", value / figure(baseline->second));
    return absl::StrFormat(" %10.2f %s %7s", value, unit, ratio);
  };
  return absl::StrFormat(
      "  %-31s%s%s%s\n", name,
      column("ms", [](const Measurement& run) { return run.cpu_seconds * 1e3; }),
      column("MB", [](const Measurement& run) { return run.counters.at(kPeakBytes) / 1e6; }),
      column("kB", [](const Measurement& run) { return run.counters.at(kOutputBytes) / 1e3; }));
}

class ScalingSuite : public Suite {
 public:
  explicit ScalingSuite(std::filesystem::path scratch) : scratch_(std::move(scratch)) {
    for (const Tool tool : kLargeTools) {
      Add(LargeName(tool), tool, SmallFunctions, kLargeModuleFunctions);
    }
    for (const Shape& shape : Shapes()) {
      for (const Tool tool : kShapeTools) {
        for (const uint32_t size : shape.Sizes()) {
          Add(ShapeName(shape, tool, size), tool, shape.generate, size);
        }
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    std::string large, shapes;
    for (const Tool tool : kLargeTools) {
      large += Row(measurements, LargeName(tool), LargeName(Tool::kOptimizer));
    }
    for (const Shape& shape : Shapes()) {
      for (const Tool tool : kShapeTools) {
        for (const uint32_t size : shape.Sizes()) {
          shapes +=
              Row(measurements, ShapeName(shape, tool, size), ShapeName(shape, tool, size / 10));
        }
      }
    }
    const std::string figures = "CPU time, peak memory and output size";
    return Section(absl::StrCat(figures, " on ", kLargeModuleFunctions,
                                " small functions, beside the optimizer with no passes"),
                   large) +
           Section(figures + " on each shape, beside those at a tenth of its size", shapes);
  }

 private:
  using Generator = std::string (*)(uint32_t);

  void Add(const std::string& name, Tool tool, Generator generate, uint32_t size) {
    // Google Benchmark calls a body several times, and the memory need be measured only once.
    Register(name,
             [this, tool, generate, size,
              peak = uint64_t{0}](benchmark::State& state) mutable -> absl::Status {
               const absl::StatusOr<test::Words>& input = Module(generate, size);
               if (!input.ok()) return input.status();
               const auto workload = Workload::Create(tool, {.environment = kShapeEnvironment});
               absl::Status status;
               for ([[maybe_unused]] auto iteration : state) {
                 // Else the allocator keeps enough pages for a small size, and only a large one
                 // waits for new.
                 state.PauseTiming();
                 malloc_trim(0);
                 state.ResumeTiming();
                 std::vector<uint32_t> output;
                 status.Update(workload->Run(*input, output));
                 state.counters[kOutputBytes] = output.size() * sizeof(uint32_t);
               }
               if (status.ok() && peak == 0) status = MeasurePeak(tool, generate, size, peak);
               state.counters[kPeakBytes] = peak;
               return status;
             });
  }

  const absl::StatusOr<test::Words>& Module(Generator generate, uint32_t size) {
    const auto [at, is_new] = modules_.try_emplace({generate, size});
    if (is_new) at->second = test::Assemble(generate(size));
    return at->second;
  }

  absl::Status MeasurePeak(Tool tool, Generator generate, uint32_t size, uint64_t& peak) {
    std::vector<std::string> arguments = {std::string(ToolName(tool))};
    for (const uint32_t each : {size, kWarmUpSize}) {
      const absl::StatusOr<test::Words>& words = Module(generate, each);
      arguments.push_back(scratch_ / absl::StrCat(each, ".spv"));
      absl::Status written = words.ok() ? WriteModule(arguments.back(), *words) : words.status();
      if (!written.ok()) return written;
    }
    const absl::StatusOr<ProgramRun> run =
        RunProgram("qptr/bench/peak_memory", arguments, scratch_);
    if (!run.ok() || absl::SimpleAtoi(run->printed, &peak)) return run.status();
    return absl::UnknownError("peak_memory printed " + run->printed);
  }

  std::filesystem::path scratch_;
  std::map<std::pair<Generator, uint32_t>, absl::StatusOr<test::Words>> modules_;
};

}  // namespace

std::unique_ptr<Suite> MakeScalingSuite(const std::filesystem::path& scratch) {
  return std::make_unique<ScalingSuite>(scratch);
}

}  // namespace qptr::bench
