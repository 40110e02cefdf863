// qptr compare A B.

#include "interpret/compare.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/convert.h"
#include "cli/execution.h"
#include "cli/files.h"
#include "cli/option_groups.h"
#include "cli/report.h"
#include "interpret/inputs.h"
#include "interpret/job_json.h"
#include "interpret/launches.h"

namespace qptr::cli {
namespace {

using interpret::Job;
using interpret::Trial;

class CompareCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"A", "The module that is taken to be right", "", true}, first_);
    flags.Text({"B", "The module that should do the same", "", true}, second_);
    flags.Number({"--trials", "How many inputs to make up if none are given", "N"}, trials_, 1);
    flags.Text({"--save-inputs", "Where to write the inputs that show a difference", "FILE"},
               saved_inputs_);
    AddProvenanceFlag(flags, execution_.options);
    execution_.Declare(flags, /*needs_inputs=*/false);
  }

  ExitCode Run() override {
    const Options& options = execution_.options;
    // A is read once, since it may be a pipe, and lowered twice, since analysis changes a module.
    std::string log;
    const std::optional<std::string> bytes = ReadFile(first_, options.limits.input_bytes, log);
    Print(log);
    Pipeline first(options, execution_.Specializer());
    if (!bytes || !LowerFirst(*bytes, first)) return kFailure;
    // What qptr writes spells its layout out, and so has the default pointer model.
    Pipeline second({.limits = options.limits, .validate = false}, execution_.Specializer());
    if (!LoadAndLower(second_, options, second)) return kFailure;

    std::optional<Job> job;
    if (!execution_.inputs.empty()) {
      job = execution_.ReadJob(first.module().model.pointer_size);
      if (!job) return kFailure;
    }
    // The two may list their kernels in different orders.
    std::string& name = execution_.settings.entry_point;
    if (name.empty() && job) name = job->entry_point;
    if (const auto entry = interpret::FindEntryPoint(first.module(), name);
        entry && first.module().IsKernel()) {
      name = entry->name();
    }

    if (job) return RunTrials(first.module(), second.module(), 1, [&](uint32_t) { return *job; });
    const auto make_launch = [&](uint32_t trial) {
      return interpret::MakeLaunch(first.module(), execution_.settings.entry_point, trial);
    };
    if (make_launch(0)) {
      return RunTrials(first.module(), second.module(), trials_,
                       [&](uint32_t trial) { return *make_launch(trial); });
    }
    Options recovering = options;
    recovering.interface = Interface::kRecover;
    Pipeline analyzed(recovering, execution_.Specializer());
    if (!LowerFirst(*bytes, analyzed)) return kFailure;
    interpret::InputMaker maker(analyzed.module());
    maker.Cover(second.module());
    return RunTrials(first.module(), second.module(), trials_,
                     [&](uint32_t trial) { return maker.Make(trial); });
  }

 private:
  bool LowerFirst(const std::string& bytes, Pipeline& pipeline) const {
    const bool lowered = pipeline.LoadBytes(bytes) && pipeline.Lower();
    Print(Format(pipeline.diagnostics(), first_));
    return lowered;
  }

  ExitCode RunTrials(const ir::Module& first, const ir::Module& second, uint32_t count,
                     absl::FunctionRef<Job(uint32_t)> make_job) const {
    uint32_t conclusive = 0, idle = 0;
    size_t pointer_bytes = 0, undefined_bytes = 0;
    std::string doubt;
    for (uint32_t number = 0; number < count; ++number) {
      Job job = make_job(number);
      execution_.SetSizes(job);
      const Trial trial = interpret::Compare(first, second, job, execution_.settings);
      const std::string& path = trial.is_about_second ? second_ : first_;
      if (trial.verdict == Trial::kDifferent) {
        std::string log = Format(ToPublic(trial.reason), path);
        if (!saved_inputs_.empty()) WriteFile(saved_inputs_, interpret::PrintJob(job), log);
        Print(log);
        return Conclude(absl::StrCat("different in trial ", number + 1, " of ", count), kFailure);
      }
      if (trial.verdict == Trial::kSame) {
        ++conclusive;
        if (!trial.changes_buffers) ++idle;
        pointer_bytes += trial.pointer_bytes;
        undefined_bytes += trial.undefined_bytes;
      }
      if (doubt.empty() && !trial.reason.message.empty()) {
        Diagnostic warning = ToPublic(trial.reason);
        warning.problem = Problem::kWarning;
        doubt = Format(warning, path);
      }
    }
    Print(doubt);
    std::string tally = absl::StrCat(conclusive, " of ", count, " trials were conclusive");
    if (conclusive == 0) return Conclude(absl::StrCat("inconclusive: ", tally), kFailure);
    if (idle == conclusive) tally += ", and none changed a buffer";
    if (pointer_bytes != 0) absl::StrAppend(&tally, "; ", pointer_bytes, " bytes held pointers");
    if (undefined_bytes != 0)
      absl::StrAppend(&tally, "; ", undefined_bytes, " bytes had no one value");
    return Conclude(absl::StrCat("no difference: ", tally), kSuccess);
  }

  static ExitCode Conclude(const std::string& verdict, ExitCode code) {
    return PrintOutput(verdict + "\n") ? code : kFailure;
  }

  std::string first_;
  std::string second_;
  std::string saved_inputs_;
  uint32_t trials_ = 10;
  Execution execution_;
};

}  // namespace

std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace qptr::cli
