// qptr evaluate FILES_OR_FOLDERS.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/execution.h"
#include "api/models.h"
#include "cli/batch.h"
#include "cli/batch_plan.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/option_groups.h"
#include "cli/report.h"
#include "interpret/interpreter.h"

namespace qptr::cli {
namespace {

namespace fs = std::filesystem;

// Finds NAME.json and NAME.inputs*.json beside NAME.spv. It lists each folder once.
class InputsFinder {
 public:
  std::vector<std::string> Find(const fs::path& module) {
    const std::set<std::string>& files = JsonFilesIn(module.parent_path());
    const std::string plain = module.stem().native() + ".json";
    const std::string prefix = module.stem().native() + ".inputs";
    std::vector<std::string> found;
    if (files.contains(plain)) found.push_back(module.parent_path() / plain);
    for (auto at = files.lower_bound(prefix); at != files.end() && at->starts_with(prefix); ++at) {
      found.push_back(module.parent_path() / *at);
    }
    return found;
  }

 private:
  const std::set<std::string>& JsonFilesIn(const fs::path& folder) {
    const auto [files, is_new] = folders_.try_emplace(folder);
    if (!is_new) return files->second;
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
         entry != fs::directory_iterator(); entry.increment(error)) {
      if (entry->path().extension() == ".json" && entry->is_regular_file(ignored))
        files->second.insert(entry->path().filename());
    }
    return files->second;
  }

  std::map<fs::path, std::set<std::string>> folders_;
};

bool IsTraced(const Evaluation& evaluation) {
  return std::ranges::count(evaluation.scores, 1U, &ModelScore::modules) != 0;
}

bool IsLegalized(const Evaluation& evaluation) {
  return evaluation.is_read &&
         std::ranges::count(evaluation.scores, 0U, &ModelScore::legalized) == 0;
}

bool FellBack(const Evaluation& evaluation) {
  return std::ranges::count(evaluation.scores, 1U, &ModelScore::fell_back) != 0;
}

std::string Summarize(const std::vector<Evaluation>& evaluations, size_t with_inputs) {
  uint64_t runs = 0, finished = 0;
  for (const Evaluation& evaluation : evaluations) {
    runs += evaluation.runs;
    finished += evaluation.finished_runs;
  }
  const auto read = std::ranges::count_if(evaluations, &Evaluation::is_read);
  const auto traced = std::ranges::count_if(evaluations, IsTraced);
  return absl::StrFormat(
      "modules: %d traced, %d not run, %d not read; %d with inputs, %d legalized under every "
      "model, %d fell back to inclusion\nruns: %d finished, %d did not\n",
      traced, read - traced, std::ssize(evaluations) - read, with_inputs,
      std::ranges::count_if(evaluations, IsLegalized), std::ranges::count_if(evaluations, FellBack),
      finished, runs - finished);
}

class EvaluateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Texts({"IN",
                 "Modules, and folders of them. NAME.json or NAME.inputs*.json beside a "
                 "module gives its inputs",
                 "", true},
                paths_);
    flags.Text({"-o,--csv", "The file for the table, or - for standard output", "FILE"}, csv_);
    flags.Text({"--plot", "The file for a plot of the table, as SVG", "FILE"}, plot_);
    flags.Text({"--per-module", "The file for a table with rows for each module", "FILE"},
               per_module_);
    flags.List({"--provenance", "The models to compare. By default all", "A,B"}, models_);
    flags.Number({"--trials", "How many inputs to make up for a module with none", "N"},
                 evaluation_.trials, 0, 1000);
    flags.Number({"-j,--jobs", "Modules to work on at once", "N"}, jobs_, 1, 1024);
    flags.Switch({"-q,--quiet", "Print no warnings"}, is_quiet_);
    AddInterfaceFlag(flags, options_);
    AddTargetFlags(flags, options_);
    AddModelFlags(flags, options_);
    AddLimitFlags(flags, options_);
    Flags limits = flags.Group("LIMITS");
    limits.Number({"--max-steps", "Instructions run, and scalars moved, in each run", "N"},
                  evaluation_.run.max_steps);
    limits.Number({"--max-memory", "Bytes of variables and values", "N"},
                  evaluation_.run.max_memory, 0, interpret::Settings::kMaxMemory);
  }

  ExitCode Run() override {
    if (const std::string mistake = CheckUsage(); !mistake.empty())
      return BadUsage("evaluate", mistake);
    const std::vector<Job> modules = FindModules(paths_);
    std::vector<std::string> names;
    std::vector<std::vector<std::string>> inputs;
    InputsFinder finder;
    for (const Job& module : modules) {
      names.push_back(module.input);
      inputs.push_back(finder.Find(module.input));
    }

    std::vector<Evaluation> evaluations(modules.size());
    std::atomic<size_t> next = 0;
    RunOnThreads(std::min<size_t>(jobs_, modules.size()), [&] {
      for (size_t at = next++; at < modules.size(); at = next++) {
        evaluations[at] = EvaluateFiles(modules[at], inputs[at]);
      }
    });
    const size_t without_inputs = std::ranges::count(inputs, std::vector<std::string>());
    Print(Summarize(evaluations, inputs.size() - without_inputs));

    const std::vector<ModelScore> totals = TotalScores(evaluations);
    if (totals.empty()) {
      Print(Format({.message = "no module could be read"}, "qptr"));
      return kFailure;
    }
    std::string log;
    const bool is_written =
        WriteFile(csv_, ScoresCsv(totals), log) &&
        (plot_.empty() || WriteFile(plot_, ScoresSvg(totals), log)) &&
        (per_module_.empty() || WriteFile(per_module_, ModulesCsv(names, evaluations), log));
    Print(log);
    const bool is_sound =
        std::ranges::all_of(totals, [](const ModelScore& score) { return score.missed == 0; });
    return is_written && is_sound ? kSuccess : kFailure;
  }

 private:
  // Takes the models too. Empty if nothing is wrong.
  std::string CheckUsage() {
    for (const std::string& name : models_) {
      const std::optional<ProvenanceModel> model = ProvenanceModelNamed(name);
      if (!model) {
        const auto print = [](std::string* text, const NamedProvenanceModel& known) {
          text->append(known.name);
        };
        return absl::StrCat("--provenance: '", name, "' is not one of ",
                            absl::StrJoin(kProvenanceModels, ", ", print));
      }
      evaluation_.models.push_back(*model);
    }
    if (csv_ == plot_ || csv_ == per_module_ || (!plot_.empty() && plot_ == per_module_))
      return "--csv, --plot and --per-module each need a file of their own";
    return "";
  }

  // What goes wrong with one module is a warning, unless a model is unsound.
  Evaluation EvaluateFiles(const Job& module, const std::vector<std::string>& paths) const {
    const uint32_t limit = options_.limits.input_bytes;
    std::string log;
    std::optional<std::string> bytes;
    if (module.fault.empty()) {
      bytes = ReadFile(module.input, limit, log);
    } else {
      log = Format({.message = module.fault}, module.input);
    }
    std::vector<std::string> inputs;
    inputs.reserve(paths.size());
    for (const std::string& path : paths) inputs.push_back(ReadFile(path, limit, log).value_or(""));
    Evaluation evaluation;
    if (bytes) evaluation = Evaluate(*bytes, inputs, evaluation_, options_);
    for (Diagnostic& diagnostic : std::exchange(evaluation.diagnostics, {})) {
      if (!evaluation.is_read) {
        diagnostic.problem = Problem::kWarning;
        diagnostic.message.insert(0, "not read: ");
      }
      if (!is_quiet_ || diagnostic.problem != Problem::kWarning)
        log += Format(diagnostic, module.input);
    }
    Print(log);
    return evaluation;
  }

  std::vector<std::string> paths_;
  std::vector<std::string> models_;
  std::string csv_ = "-";
  std::string plot_;
  std::string per_module_;
  uint32_t jobs_ = std::max(std::thread::hardware_concurrency(), 1U);
  bool is_quiet_ = false;
  EvaluationOptions evaluation_;
  Options options_;
};

}  // namespace

std::unique_ptr<Command> MakeEvaluateCommand() { return std::make_unique<EvaluateCommand>(); }

}  // namespace qptr::cli
