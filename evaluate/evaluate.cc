// Runs one module, and then analyzes and legalizes it under each model.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "api/analysis.h"
#include "api/execution.h"
#include "api/models.h"
#include "evaluate/runner.h"
#include "evaluate/score.h"
#include "interpret/inputs.h"
#include "interpret/launches.h"
#include "query/answers.h"

namespace qptr {
namespace evaluate {
namespace {

// With zeros, a pointer that was never written would pass for null.
constexpr uint8_t kFill = 0xA5;
constexpr size_t kMostEntryPoints = 64;  // That get made-up inputs.
constexpr size_t kMostMisses = 10;       // That are described, for each model.
constexpr uint32_t kStackBytes = 16 << 10;
constexpr std::string_view kFallback = "inclusion replaces the chosen model";

// The host may give null for an address, and so for an argument.
bool AllowsNull(const analysis::Program& program, const analysis::Pointees& predicted) {
  return predicted.may_be_null || predicted.may_be_address ||
         std::ranges::any_of(predicted.targets, [&](const analysis::Pointee& target) {
           const analysis::Variable* variable = program.FindVariable(target.variable);
           return variable != nullptr && variable->is_argument;
         });
}

class Evaluator {
 public:
  Evaluator(std::string_view module, const EvaluationOptions& evaluation, const Options& options)
      : module_(module),
        evaluation_(evaluation),
        options_(options),
        runner_(module, evaluation.run, options) {}

  Evaluation Evaluate(std::span<const std::string> inputs) {
    if (!runner_.ok()) return {.diagnostics = runner_.diagnostics()};
    const analysis::Program names = analysis::AnalyzeBytes(module_, options_);
    if (!names.ok()) return {.diagnostics = names.diagnostics()};
    result_.is_read = true;
    RunGiven(inputs, names);
    if (inputs.empty()) {
      for (const std::string& entry_point : EntryPoints(names)) RunMadeUp(entry_point, names);
    }
    std::vector<std::pair<std::string, Diagnostic>> refusals;  // By model.
    for (const ProvenanceModel& model : Models()) {
      Options options = options_;
      options.provenance = model;
      ModelScore& score =
          result_.scores.emplace_back(ModelScore{.model = std::string(NameOf(model))});
      Analyze(options, score);
      if (std::optional<Diagnostic> why = Legalize(std::move(options), score))
        refusals.emplace_back(score.model, std::move(*why));
    }
    const bool is_refused = std::ranges::all_of(result_.scores, [](const ModelScore& score) {
      return score.legalized == 0 && score.fell_back == 0;
    });
    for (auto& [model, why] : refusals)
      Warn(is_refused ? "not legalized" : absl::StrCat("not legalized under ", model),
           std::move(why));
    // A model must not look better for failing on what is hard, or for inclusion's work.
    if (std::ranges::count(result_.scores, 0U, &ModelScore::legalized) != 0) {
      for (ModelScore& score : result_.scores) score.tags = 0;
    }
    return std::move(result_);
  }

 private:
  std::vector<ProvenanceModel> Models() const {
    std::vector<ProvenanceModel> models;
    for (const NamedProvenanceModel& known : kProvenanceModels) {
      if (evaluation_.models.empty() || std::ranges::count(evaluation_.models, known.model) != 0) {
        models.push_back(known.model);
      }
    }
    return models;
  }

  // Says each thing once, however many runs or models it befalls.
  void Warn(std::string_view context, Diagnostic why) {
    if (!warned_.emplace(why.message, why.instruction).second) return;
    why.problem = Problem::kWarning;
    why.message = absl::StrCat(context, ": ", why.message);
    result_.diagnostics.push_back(std::move(why));
  }

  std::vector<std::string> EntryPoints(const analysis::Program& program) const {
    if (!evaluation_.run.entry_point.empty()) return {evaluation_.run.entry_point};
    std::vector<std::string> names;
    for (const analysis::EntryPoint& entry : program.entry_points()) {
      const bool can_run = entry.model == "GLCompute" || entry.model == "Kernel";
      if (can_run && names.size() < kMostEntryPoints) names.push_back(entry.name);
    }
    return names;
  }

  void RunGiven(std::span<const std::string> inputs, const analysis::Program& names) {
    for (size_t number = 0; number < inputs.size(); ++number) {
      Diagnostic why;
      if (std::optional<interpret::Job> job = runner_.Parse(inputs[number], why)) {
        if (std::optional<Diagnostic> fault = Run(*job, names))
          Warn(absl::StrCat("run ", number + 1, " did not finish"), std::move(*fault));
      } else {
        ++result_.runs;
        Warn(absl::StrCat("run ", number + 1, " has bad inputs"), std::move(why));
      }
    }
  }

  // Some such inputs are bound to be wrong for the module, so only the failure of all is news.
  void RunMadeUp(const std::string& entry_point, const analysis::Program& names) {
    const uint32_t finished_before = result_.finished_runs;
    std::optional<Diagnostic> first_fault;
    for (uint32_t trial = 0; trial < evaluation_.trials; ++trial) {
      std::optional<interpret::Job> job = MakeJob(entry_point, trial);
      if (!job) return;
      job->entry_point = entry_point;
      std::optional<Diagnostic> fault = Run(*job, names);
      if (!first_fault) first_fault = std::move(fault);
    }
    if (first_fault && result_.finished_runs == finished_before) {
      Warn(absl::StrCat("no run of '", entry_point, "' on made-up inputs finished"),
           std::move(*first_fault));
    }
  }

  std::optional<interpret::Job> MakeJob(const std::string& entry_point, uint32_t trial) {
    if (auto launch = interpret::MakeLaunch(runner_.module(), entry_point, trial)) return launch;
    if (!recovered_) {
      Options options = options_;
      options.interface = Interface::kRecover;
      if (recovered_.emplace(module_, evaluation_.run, options).ok()) {
        maker_.emplace(recovered_->module());
      } else {
        Warn("no inputs can be made up", recovered_->diagnostics().front());
      }
    }
    return maker_ ? std::optional(maker_->Make(trial)) : std::nullopt;
  }

  // Gives why the run did not finish. No prediction is about one that is undefined, and any other
  // counts as far as it got.
  std::optional<Diagnostic> Run(interpret::Job& job, const analysis::Program& names) {
    RunResult run = runner_.Run(job, &names, kFill);
    ++result_.runs;
    if (run.ok() || (run.status != RunStatus::kUndefined && !run.trace.pointers.empty())) {
      is_traced_ = true;
      Observe(run.trace, observations_);
    }
    if (!run.ok()) return std::move(run.diagnostics.back());
    ++result_.finished_runs;
    return std::nullopt;
  }

  void Analyze(const Options& options, ModelScore& score) {
    const analysis::Program program = analysis::AnalyzeBytes(module_, options);
    score.analyze_seconds = query::Answers::Of(program).facts().seconds();
    const std::string context = absl::StrCat("under ", score.model);
    for (const Diagnostic& diagnostic : program.diagnostics()) Warn(context, diagnostic);
    if (!is_traced_) return;
    score.modules = 1;
    size_t misses = 0;
    for (const auto& [pointer, observed] : observations_) {
      const analysis::Pointees predicted = program.PointsTo(pointer);
      for (const std::string& target :
           ScorePointer(predicted, AllowsNull(program, predicted), observed, score)) {
        if (misses++ < kMostMisses) ReportMiss(program, pointer, target, score.model);
      }
    }
  }

  void ReportMiss(const analysis::Program& program, analysis::Id pointer, std::string_view target,
                  std::string_view model) {
    Diagnostic& miss = result_.diagnostics.emplace_back(
        Diagnostic{.problem = Problem::kInternal,
                   .message = absl::StrCat("%", program.Name(pointer), " named ", target,
                                           ", which ", model, " rules out")});
    if (const analysis::Instruction* definition = program.Definition(pointer)) {
      miss.instruction = program.Text(*definition);
      miss.file = definition->file;
      miss.line = definition->line;
    }
  }

  // Gives why the model did not serve.
  std::optional<Diagnostic> Legalize(Options options, ModelScore& score) {
    options.statistics = true;
    options.validate = false;
    options.stack_size = options.stack_size.value_or(kStackBytes);
    // A Kernel that stays one has no tags.
    if (options.target.environment.empty() && runner_.module().IsKernel()) {
      options.target.environment = "vulkan1.3";
    }
    Result result = LegalizeBytes(module_, options);
    const auto why = std::ranges::find_if(result.diagnostics, [&](const Diagnostic& diagnostic) {
      return result.ok() ? diagnostic.message.starts_with(kFallback)
                         : diagnostic.problem != Problem::kWarning;
    });
    if (why == result.diagnostics.end()) {
      score.legalized = result.ok() ? 1 : 0;
      score.tags = result.statistics.tags;
      return std::nullopt;
    }
    if (result.ok()) {
      score.fell_back = 1;
      why->hint.clear();  // It speaks of an output.
    }
    return std::move(*why);
  }

  const std::string_view module_;
  const EvaluationOptions& evaluation_;
  const Options& options_;
  Runner runner_;
  std::optional<Runner>
      recovered_;  // Making a shader's inputs changes a module, so it has its own.
  std::optional<interpret::InputMaker> maker_;
  Observations observations_;
  bool is_traced_ = false;
  std::set<std::pair<std::string, std::string>> warned_;  // Each message with its instruction.
  Evaluation result_;
};

}  // namespace
}  // namespace evaluate

Evaluation Evaluate(std::string_view module, std::span<const std::string> inputs,
                    const EvaluationOptions& evaluation, const Options& options) {
  return evaluate::Evaluator(module, evaluation, options).Evaluate(inputs);
}

}  // namespace qptr
