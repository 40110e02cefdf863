// Times Kernels becoming shaders: in this process beside the optimizer, and through the command
// beside the SPIR-V LLVM translator.

#include <algorithm>
#include <ctime>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/suite.h"
#include "bench/workloads.h"

namespace qptr::bench {
namespace {

namespace fs = std::filesystem;

constexpr char kEnvironment[] = "vulkan1.2";
constexpr uint32_t kStackSize = 16'384;  // Only a module that needs a stack gets it.
constexpr size_t kSlowestShown = 5;

// The CPU time that a tool takes on a module, or nothing if it fails.
using Seconds = std::optional<double>;
using Timer = std::function<Seconds(const Sample&)>;

Seconds TimeInProcess(Workload& workload, const Sample& sample) {
  std::vector<uint32_t> output;
  const std::clock_t start = std::clock();
  if (!workload.Run(sample.words, output).ok()) return std::nullopt;
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

Seconds CpuSecondsOf(const absl::StatusOr<ProgramRun>& run) {
  return run.ok() ? Seconds(run->cpu_seconds) : std::nullopt;
}

// The two tools take turns on each module, so that a change in the machine's speed meets both.
class Race {
 public:
  Race(const Corpus& corpus, Timer baseline, Timer qptr)
      : corpus_(corpus), baseline_(std::move(baseline)), qptr_(std::move(qptr)) {}

  absl::Status Run(benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      for (const Sample& sample : corpus_.samples) {
        const Seconds baseline = baseline_(sample);
        const Seconds qptr = baseline ? qptr_(sample) : std::nullopt;
        if (!qptr) continue;
        Times& fastest = fastest_[sample.name];
        fastest = {std::min(fastest.baseline, *baseline), std::min(fastest.qptr, *qptr)};
      }
    }
    if (fastest_.empty()) return absl::NotFoundError("no module gets through both tools");
    return absl::OkStatus();
  }

  std::string Summarize(std::string_view heading) const {
    if (fastest_.empty()) return "";
    std::vector<std::pair<std::string, Times>> modules(fastest_.begin(), fastest_.end());
    Times sum{0, 0};
    for (const auto& [name, times] : modules) {
      sum.baseline += times.baseline;
      sum.qptr += times.qptr;
    }
    std::string rows = sum.Row(
        absl::StrFormat("in all of %d modules (%d more are left out, as a tool fails on them)",
                        modules.size(), corpus_.samples.size() - modules.size()));
    std::ranges::sort(modules, std::greater(), [](const auto& each) { return each.second.qptr; });
    modules.resize(std::min(modules.size(), kSlowestShown));
    for (const auto& [name, times] : modules) rows += times.Row(name);
    return Section(absl::StrCat(heading, ", and the slowest modules"), rows);
  }

 private:
  struct Times {
    double baseline = std::numeric_limits<double>::infinity();
    double qptr = std::numeric_limits<double>::infinity();

    std::string Row(std::string_view name) const {
      return absl::StrFormat("  %6.2fx %10.2f ms beside %10.2f ms  %s\n", qptr / baseline,
                             qptr * 1e3, baseline * 1e3, name);
    }
  };

  const Corpus& corpus_;
  Timer baseline_, qptr_;
  std::map<std::string, Times> fastest_;  // By module.
};

class ConversionSuite : public Suite {
 public:
  ConversionSuite(const Corpus& corpus, std::string translator, fs::path scratch)
      : translator_(std::move(translator)),
        scratch_(std::move(scratch)),
        in_process_(
            corpus, [this](const Sample& sample) { return TimeInProcess(*optimizer_, sample); },
            [this](const Sample& sample) { return TimeInProcess(*converter_, sample); }),
        commands_(
            corpus, [this](const Sample& sample) { return TimeTranslator(sample); },
            [this](const Sample& sample) { return TimeCommand(sample); }) {
    Register("conversion/in_process", [this](benchmark::State& state) {
      return in_process_.Run(state);
    })->Iterations(1);
    if (translator_.empty()) return;
    // It starts two processes for each module, which is too slow to repeat.
    Register("conversion/command", [this](benchmark::State& state) { return commands_.Run(state); })
        ->Iterations(1)
        ->Repetitions(1);
  }

  std::string Summarize(const Measurements& /*measurements*/) const override {
    return in_process_.Summarize(
               "CPU time from Kernel to shader, unvalidated, beside the optimizer with no passes") +
           commands_.Summarize("CPU time of the whole command, validated, beside llvm-spirv -r");
  }

 private:
  fs::path input() const { return scratch_ / "kernel.spv"; }

  Seconds TimeTranslator(const Sample& sample) const {
    if (!WriteModule(input(), sample.words).ok()) return std::nullopt;
    return CpuSecondsOf(
        RunCommand({translator_, "-r", input(), "-o", scratch_ / "kernel.bc"}, scratch_));
  }

  Seconds TimeCommand(const Sample& sample) const {
    if (!WriteModule(input(), sample.words).ok()) return std::nullopt;
    return CpuSecondsOf(
        RunProgram("qptr/cli/qptr",
                   {"legalize", input(), "-o", scratch_ / "shader.spv", "--target-env",
                    kEnvironment, "--stack-size", absl::StrCat(kStackSize)},
                   scratch_));
  }

  std::string translator_;
  fs::path scratch_;
  std::unique_ptr<Workload> optimizer_ = Workload::Create(Tool::kOptimizer, {});
  std::unique_ptr<Workload> converter_ =
      Workload::Create(Tool::kKeep, {.environment = kEnvironment}, {.stack_size = kStackSize});
  Race in_process_, commands_;
};

}  // namespace

std::unique_ptr<Suite> MakeConversionSuite(const Corpus& kernels, const std::string& translator,
                                           const fs::path& scratch) {
  return std::make_unique<ConversionSuite>(kernels, translator, scratch);
}

}  // namespace qptr::bench
