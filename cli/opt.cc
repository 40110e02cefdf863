// qptr opt IN --passes=A,B [-o OUT], and qptr opt --list-passes.

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "api/passes.h"
#include "cli/command.h"
#include "cli/convert.h"
#include "cli/files.h"
#include "cli/option_groups.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

class OptCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "IR text, a binary module or assembly, or - for standard input"}, input_);
    flags.Text({"-o,--output", "The file to write, or - for standard output", "OUT"}, output_);
    flags.Text({"--passes", "The passes to run in turn, each after those that it needs", "A,B"},
               passes_);
    flags.Switch({"--list-passes", "Name the passes, in the order that `legalize` runs them"},
                 lists_);
    AddInterfaceFlag(flags, conversion_.options);
    AddProvenanceFlag(flags, conversion_.options);
    AddTargetFlags(flags, conversion_.options);
    AddModelFlags(flags, conversion_.options);
    AddLimitFlags(flags, conversion_.options);
    AddInspectionFlags(flags, conversion_, Stage::kLegalize);
  }

  ExitCode Run() override {
    if (lists_) return List();
    conversion_.passes = absl::StrSplit(passes_, ',', absl::SkipEmpty());
    if (input_.empty() || conversion_.passes.empty()) {
      return BadUsage("opt", "give IN and --passes=A,B, or --list-passes");
    }
    for (const std::string& name : conversion_.passes) {
      if (!PassWithNeeds(name).empty()) continue;
      return BadUsage("opt",
                      absl::StrCat("there is no pass '", name, "'; --list-passes names them"));
    }
    return ConvertAndReport(conversion_, input_, output_);
  }

 private:
  ExitCode List() const {
    std::string list;
    for (const ir::Pass* pass : AllPasses()) {
      absl::StrAppendFormat(&list, "%-12s %s\n", pass->name, pass->summary);
    }
    std::string log;
    const bool is_written = WriteFile(output_, list, log);
    Print(log);
    return is_written ? kSuccess : kFailure;
  }

  std::string input_;
  std::string output_ = "-";
  std::string passes_;
  bool lists_ = false;
  Conversion conversion_{.emit = Emit::kLoweredIr};
};

}  // namespace

std::unique_ptr<Command> MakeOptCommand() { return std::make_unique<OptCommand>(); }

}  // namespace qptr::cli
