// qptr run IN --inputs FILE.

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/convert.h"
#include "cli/execution.h"
#include "cli/files.h"
#include "cli/report.h"
#include "interpret/job_json.h"
#include "qptr/diagnostic.h"

namespace qptr::cli {
namespace {

class RunCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "A binary module, assembly or IR text, or - for standard input", "", true},
               input_);
    execution_.Declare(flags, /*needs_inputs=*/true);
  }

  ExitCode Run() override {
    Pipeline pipeline(execution_.options, execution_.Specializer());
    if (!LoadAndLower(input_, execution_.options, pipeline)) return kFailure;
    std::optional<interpret::Job> job = execution_.ReadJob(pipeline.module().model.pointer_size);
    if (!job) return kFailure;
    execution_.SetSizes(*job);
    std::optional<ir::Instruction> first_trap;
    execution_.settings.on_trap = [&](const ir::Instruction& cause) {
      if (!first_trap) first_trap = cause;
    };
    const auto fault = interpret::Run(pipeline.module(), execution_.settings, *job);
    if (first_trap) WarnOfTrap(pipeline.module(), *first_trap);
    if (fault) {
      Print(Format(ToPublic(fault->diagnostic), input_));
      return kFailure;
    }
    return PrintOutput(interpret::PrintJob(*job)) ? kSuccess : kFailure;
  }

 private:
  void WarnOfTrap(const ir::Module& module, const ir::Instruction& cause) const {
    ir::Reporter reporter(module);
    reporter.Error(ir::Problem::kMalformed, cause, "an invocation trapped");
    Diagnostic warning = ToPublic(reporter.Finish().front());
    warning.problem = Problem::kWarning;
    Print(Format(warning, input_));
  }

  std::string input_;
  Execution execution_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace qptr::cli
