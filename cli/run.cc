// qptr run IN --inputs FILE.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "api/execution.h"
#include "cli/command.h"
#include "cli/execution.h"
#include "cli/files.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

class RunCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "A binary module, assembly or IR text, or - for standard input", "", true},
               input_);
    flags.OptionalText({"--trace-pointers",
                        "Write what each pointer named, as JSON. With no file, print that in "
                        "place of the buffers",
                        "[FILE]"},
                       trace_, "-");
    execution_.Declare(flags, /*needs_inputs=*/true);
  }

  ExitCode Run() override {
    const uint32_t limit = execution_.options.limits.input_bytes;
    std::string log;
    const std::optional<std::string> module = ReadFile(input_, limit, log);
    const std::optional<std::string> inputs = ReadFile(execution_.inputs, limit, log);
    Print(log);
    std::optional<RunOptions> run = execution_.ToRunOptions(input_);
    if (!module || !inputs || !run) return kFailure;
    run->trace_pointers = !trace_.empty();

    const RunResult result = qptr::Run(*module, *inputs, *run, execution_.options);
    Print(Format(result.diagnostics, result.blames_inputs ? execution_.inputs : input_));
    // What led to a fault is worth having.
    if (run->trace_pointers && result.status != RunStatus::kRefused &&
        !WriteFile(trace_, TraceJson(result.trace), log)) {
      Print(log);
      return kFailure;
    }
    return result.ok() && (trace_ == "-" || PrintOutput(result.outputs)) ? kSuccess : kFailure;
  }

 private:
  std::string input_;
  std::string trace_;
  Execution execution_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace qptr::cli
