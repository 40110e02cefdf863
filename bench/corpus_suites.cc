// The suites that run on a folder of modules: time, growth in instructions, and a batch.

#include <algorithm>
#include <array>
#include <cstdint>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/suite.h"
#include "bench/workloads.h"

namespace qptr::bench {
namespace {

namespace fs = std::filesystem;

class ModulesSuite : public Suite {
 public:
  explicit ModulesSuite(const Corpus& corpus) : corpus_(corpus) {
    for (const Tool tool : kTools) {
      Register(Name(tool), [this, tool](benchmark::State& state) { return Time(tool, state); });
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    const auto baseline = measurements.find(Name(Tool::kOptimizer));
    if (baseline == measurements.end()) return "";
    std::string rows;
    for (const Tool tool : kTools) {
      const auto found = measurements.find(Name(tool));
      if (found == measurements.end()) continue;
      const double seconds = found->second.cpu_seconds;
      absl::StrAppendFormat(&rows, "  %-10s %6.2fx %10.2f ms\n", ToolName(tool),
                            seconds / baseline->second.cpu_seconds, seconds * 1e3);
    }
    return Section(absl::StrFormat("CPU time on %d modules, beside the optimizer with no passes "
                                   "(%d more are left out, as a tool fails on them)",
                                   timed_.size(), left_out_),
                   rows);
  }

 private:
  struct Timed {
    const Sample* sample;
    std::array<std::unique_ptr<Workload>, std::size(kTools)> workloads;
  };

  static std::string Name(Tool tool) { return absl::StrCat("modules/", ToolName(tool)); }

  // Every tool is timed on the same modules: the Vulkan ones that all of them get through.
  void Choose() {
    for (const Sample& sample : corpus_.samples) {
      const std::string& environment = sample.target.environment;
      if (!environment.empty() && !environment.starts_with("vulkan")) continue;
      Timed timed{.sample = &sample};
      const bool passes = std::ranges::all_of(kTools, [&](Tool tool) {
        auto& workload = timed.workloads[static_cast<size_t>(tool)];
        workload = Workload::Create(tool, sample.target);
        std::vector<uint32_t> output;
        return workload->Run(sample.words, output).ok();
      });
      if (passes) {
        timed_.push_back(std::move(timed));
      } else {
        ++left_out_;
      }
    }
  }

  absl::Status Time(Tool tool, benchmark::State& state) {
    if (timed_.empty()) Choose();
    if (timed_.empty()) return absl::NotFoundError("no Vulkan module gets through every tool");
    absl::Status status;
    for ([[maybe_unused]] auto iteration : state) {
      for (const Timed& timed : timed_) {
        std::vector<uint32_t> output;
        status.Update(timed.workloads[static_cast<size_t>(tool)]->Run(timed.sample->words, output));
      }
    }
    return status;
  }

  const Corpus& corpus_;
  std::vector<Timed> timed_;
  size_t left_out_ = 0;
};

class GrowthSuite : public Suite {
 public:
  explicit GrowthSuite(const Corpus& corpus) {
    for (const Tool tool : {Tool::kKeep, Tool::kRecover}) {
      Register(absl::StrCat("growth/", ToolName(tool)), [this, tool,
                                                         &corpus](benchmark::State& state) {
        for ([[maybe_unused]] auto iteration : state) summaries_[tool] = Count(tool, corpus);
        return absl::OkStatus();
      })->Iterations(1);
    }
  }

  std::string Summarize(const Measurements& /*measurements*/) const override {
    std::string rows;
    for (const auto& [tool, summary] : summaries_) rows += summary;
    return Section("Growth of the instructions in functions, and the modules that add most", rows);
  }

 private:
  static constexpr size_t kWorstShown = 8;

  struct Growth {
    std::string name;
    int64_t before = 0, after = 0;

    std::string Row() const {
      const double percent = 100.0 * (after - before) / std::max<int64_t>(before, 1);
      return absl::StrFormat("%+8.2f%% %8d -> %-8d %s\n", percent, before, after, name);
    }
  };

  // Counts from each OpFunction to its OpFunctionEnd, in the words and so apart from qptr's IR.
  static int64_t InstructionsInFunctions(const std::vector<uint32_t>& words) {
    constexpr uint32_t kHeaderWords = 5, kOpFunction = 54, kOpFunctionEnd = 56;
    int64_t count = 0;
    bool inside = false;
    for (size_t at = kHeaderWords; at < words.size(); at += std::max(words[at] >> 16, 1U)) {
      const uint32_t opcode = words[at] & 0xFFFF;
      inside = inside || opcode == kOpFunction;
      count += inside ? 1 : 0;
      inside = inside && opcode != kOpFunctionEnd;
    }
    return count;
  }

  static std::string Count(Tool tool, const Corpus& corpus) {
    std::vector<Growth> modules;
    Growth total;
    for (const Sample& sample : corpus.samples) {
      std::vector<uint32_t> output;
      if (!Workload::Create(tool, sample.target)->Run(sample.words, output).ok()) continue;
      modules.push_back(
          {sample.name, InstructionsInFunctions(sample.words), InstructionsInFunctions(output)});
      total.before += modules.back().before;
      total.after += modules.back().after;
    }
    total.name = absl::StrFormat("in all of %d modules (%d more are refused)", modules.size(),
                                 corpus.samples.size() - modules.size());
    std::string rows = absl::StrFormat("  %-8s%s", ToolName(tool), total.Row());
    std::erase_if(modules, [](const Growth& growth) { return growth.after <= growth.before; });
    std::ranges::stable_sort(modules, {},
                             [](const Growth& growth) { return growth.before - growth.after; });
    modules.resize(std::min(modules.size(), kWorstShown));
    for (const Growth& growth : modules) absl::StrAppendFormat(&rows, "%10s%s", "", growth.Row());
    return rows;
  }

  std::map<Tool, std::string> summaries_;
};

class BatchSuite : public Suite {
 public:
  BatchSuite(const Corpus& corpus, fs::path scratch)
      : corpus_(corpus), scratch_(std::move(scratch)) {
    for (const bool validate : {false, true}) {
      for (const int threads : {1, 2}) {
        Register(Name(validate, threads), [this, validate, threads](benchmark::State& state) {
          return Time(validate, threads, state);
        })->UseRealTime();
      }
    }
  }

  std::string Summarize(const Measurements& measurements) const override {
    std::string rows;
    for (const bool validate : {false, true}) {
      const auto one = measurements.find(Name(validate, 1));
      const auto two = measurements.find(Name(validate, 2));
      if (one == measurements.end() || two == measurements.end()) continue;
      absl::StrAppendFormat(&rows, "  %-12s %5.2fx as fast %10.1f ms -> %.1f ms\n", Mode(validate),
                            one->second.real_seconds / two->second.real_seconds,
                            one->second.real_seconds * 1e3, two->second.real_seconds * 1e3);
    }
    return Section(
        absl::StrFormat("A batch of %d files with -j 2, beside -j 1, in elapsed time", files_),
        rows);
  }

 private:
  static const char* Mode(bool validate) { return validate ? "validated" : "unvalidated"; }
  static std::string Name(bool validate, int threads) {
    return absl::StrCat("batch/", Mode(validate), "/j", threads);
  }

  // A batch has one set of flags, so this takes the modules that need none.
  absl::Status WriteInputs(const fs::path& folder) {
    std::error_code code;
    fs::create_directory(folder, code);
    absl::Status status;
    for (const Sample& sample : corpus_.samples) {
      if (!Legalize(sample.words).ok()) continue;
      status.Update(WriteModule(folder / absl::StrCat(files_++, ".spv"), sample.words));
    }
    return status;
  }

  absl::Status Time(bool validate, int threads, benchmark::State& state) {
    const fs::path inputs = scratch_ / "batch_in", outputs = scratch_ / "batch_out";
    absl::Status status = files_ == 0 ? WriteInputs(inputs) : absl::OkStatus();
    if (!status.ok()) return status;
    std::vector<std::string> arguments = {"legalize", inputs, "--out-dir",
                                          outputs,    "-j",   absl::StrCat(threads)};
    if (!validate) arguments.emplace_back("--skip-validation");
    for ([[maybe_unused]] auto iteration : state) {
      status.Update(RunProgram("qptr/cli/qptr", arguments, scratch_).status());
      state.PauseTiming();
      std::error_code code;
      fs::remove_all(outputs, code);
      state.ResumeTiming();
    }
    return status;
  }

  const Corpus& corpus_;
  fs::path scratch_;
  size_t files_ = 0;
};

}  // namespace

std::unique_ptr<Suite> MakeModulesSuite(const Corpus& corpus) {
  return std::make_unique<ModulesSuite>(corpus);
}

std::unique_ptr<Suite> MakeGrowthSuite(const Corpus& corpus) {
  return std::make_unique<GrowthSuite>(corpus);
}

std::unique_ptr<Suite> MakeBatchSuite(const Corpus& corpus, const fs::path& scratch) {
  return std::make_unique<BatchSuite>(corpus, scratch);
}

}  // namespace qptr::bench
