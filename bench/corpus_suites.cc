// The suites that run on a folder of modules in this process: time, and growth in instructions.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "bench/suite.h"
#include "bench/workloads.h"

namespace qptr::bench {
namespace {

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

}  // namespace

std::unique_ptr<Suite> MakeModulesSuite(const Corpus& corpus) {
  return std::make_unique<ModulesSuite>(corpus);
}

std::unique_ptr<Suite> MakeGrowthSuite(const Corpus& corpus) {
  return std::make_unique<GrowthSuite>(corpus);
}

}  // namespace qptr::bench
