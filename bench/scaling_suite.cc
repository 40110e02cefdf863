// Time, memory and output size on generated modules: one beside the optimizer, and each shape
// beside itself at a tenth of the size.

#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <deque>
#include <numeric>
#include <optional>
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

constexpr Tool kQptrTools[] = {Tool::kKeep, Tool::kRecover};
constexpr uint32_t kWarmUpSize = 8;
constexpr char kPeakBytes[] = "peak_bytes";
constexpr char kOutputBytes[] = "output_bytes";

using Generator = std::string (*)(uint32_t);

// One tool on one generated module.
struct Task {
  std::string name;
  Tool tool;
  Generator generate;
  uint32_t size;
};

struct Comparison {
  Task task;
  std::optional<Task> baseline;
  // A shared machine changes speed within seconds. So each run is timed beside runs of the baseline
  // right before and after it.
  std::vector<double> time_ratios;
  uint64_t peak_bytes = 0;
};

Task Large(Tool tool) {
  return {absl::StrCat("large/", ToolName(tool)), tool, SmallFunctions, kLargeModuleFunctions};
}

Task OfShape(const Shape& shape, Tool tool, uint32_t size) {
  return {absl::StrCat("shapes/", shape.name, "/", ToolName(tool), "/", size), tool, shape.generate,
          size};
}

std::string Column(double value, const char* unit, std::optional<double> ratio) {
  return absl::StrFormat(" %10.2f %s %7s", value, unit,
                         ratio ? absl::StrFormat("%.2fx", *ratio) : "");
}

std::optional<double> Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? std::nullopt : std::optional(values[values.size() / 2]);
}

// The figures of each benchmark that ran, with their ratios to the baseline's.
std::string Rows(const Measurements& measurements, const std::deque<Comparison>& comparisons) {
  std::string rows;
  for (const Comparison& comparison : comparisons) {
    const auto found = measurements.find(comparison.task.name);
    if (found == measurements.end()) continue;
    const auto baseline =
        comparison.baseline ? measurements.find(comparison.baseline->name) : measurements.end();
    const auto counter = [&](const char* name, double per_unit, const char* unit) {
      const double value = found->second.counters.at(name);
      std::optional<double> ratio;
      if (baseline != measurements.end()) ratio = value / baseline->second.counters.at(name);
      return Column(value / per_unit, unit, ratio);
    };
    absl::StrAppendFormat(
        &rows, "  %-31s%s%s%s\n", comparison.task.name,
        Column(found->second.own_seconds * 1e3, "ms", Median(comparison.time_ratios)),
        counter(kPeakBytes, 1e6, "MB"), counter(kOutputBytes, 1e3, "kB"));
  }
  return rows;
}

class ScalingSuite : public Suite {
 public:
  explicit ScalingSuite(std::filesystem::path scratch) : scratch_(std::move(scratch)) {
    const Task optimizer = Large(Tool::kOptimizer);
    Add(large_, {.task = optimizer});
    for (const Tool tool : kQptrTools) Add(large_, {.task = Large(tool), .baseline = optimizer});
    for (const Shape& shape : Shapes()) {
      for (const Tool tool : kQptrTools) {
        std::optional<Task> tenth;
        for (const uint32_t size : shape.Sizes()) {
          Add(shapes_, {.task = OfShape(shape, tool, size), .baseline = tenth});
          tenth = shapes_.back().task;
        }
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    const std::string figures = "CPU time, peak memory and output size";
    return Section(absl::StrCat(figures, " on ", kLargeModuleFunctions,
                                " small functions, beside the optimizer with no passes"),
                   Rows(measurements, large_)) +
           Section(figures + " on each shape, beside those at a tenth of its size",
                   Rows(measurements, shapes_));
  }

 private:
  struct Timing {
    double seconds = 0;
    size_t output_bytes = 0;
  };

  void Add(std::deque<Comparison>& group, Comparison comparison) {
    Comparison& added = group.emplace_back(std::move(comparison));
    Register(added.task.name, [this, &added](benchmark::State& state) {
      return Measure(added, state);
    })->UseManualTime();
  }

  absl::Status Measure(Comparison& comparison, benchmark::State& state) {
    absl::Status status;
    const auto time_baseline = [&] {
      return comparison.baseline ? Time(*comparison.baseline, status).seconds : 0;
    };
    double before = time_baseline();
    for ([[maybe_unused]] auto iteration : state) {
      const Timing timing = Time(comparison.task, status);
      const double after = time_baseline();
      if (!status.ok()) return status;
      if (comparison.baseline) {
        comparison.time_ratios.push_back(timing.seconds / std::midpoint(before, after));
      }
      before = after;
      state.SetIterationTime(timing.seconds);
      state.counters[kOutputBytes] = timing.output_bytes;
    }
    // Google Benchmark calls this several times, and the memory need be measured only once.
    if (comparison.peak_bytes == 0) status = MeasurePeak(comparison.task, comparison.peak_bytes);
    state.counters[kPeakBytes] = comparison.peak_bytes;
    return status;
  }

  Timing Time(const Task& task, absl::Status& status) {
    const absl::StatusOr<test::Words>& input = Module(task.generate, task.size);
    status.Update(input.status());
    if (!status.ok()) return {};
    const auto workload = Workload::ForShapes(task.tool);
    // Else the allocator keeps enough pages for a small size, and only a large one waits for new.
    malloc_trim(0);
    std::vector<uint32_t> output;
    const std::clock_t start = std::clock();
    status.Update(workload->Run(*input, output));
    const double ticks = std::clock() - start;
    return {ticks / CLOCKS_PER_SEC, output.size() * sizeof(uint32_t)};
  }

  const absl::StatusOr<test::Words>& Module(Generator generate, uint32_t size) {
    const auto [at, is_new] = modules_.try_emplace({generate, size});
    if (is_new) at->second = test::Assemble(generate(size));
    return at->second;
  }

  absl::Status MeasurePeak(const Task& task, uint64_t& peak) {
    std::vector<std::string> arguments = {std::string(ToolName(task.tool))};
    for (const uint32_t each : {task.size, kWarmUpSize}) {
      const absl::StatusOr<test::Words>& words = Module(task.generate, each);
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
  std::deque<Comparison> large_, shapes_;  // The benchmarks refer to these.
  std::map<std::pair<Generator, uint32_t>, absl::StatusOr<test::Words>> modules_;
};

}  // namespace

std::unique_ptr<Suite> MakeScalingSuite(const std::filesystem::path& scratch) {
  return std::make_unique<ScalingSuite>(scratch);
}

}  // namespace qptr::bench
