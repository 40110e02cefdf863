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
    execution_.SetGroups(*job);
    if (const auto fault = interpret::Run(pipeline.module(), execution_.settings, *job)) {
      Print(Format(ToPublic(fault->diagnostic), input_));
      return kFailure;
    }
    return PrintOutput(interpret::PrintJob(*job)) ? kSuccess : kFailure;
  }

 private:
  std::string input_;
  Execution execution_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace qptr::cli
