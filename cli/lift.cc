// qptr lift IN -o OUT.

#include <memory>
#include <string>

#include "cli/command.h"
#include "cli/convert.h"
#include "cli/option_groups.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

class LiftCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "The text that `lower` writes, or - for standard input", "", true}, input_);
    flags.Text({"-o,--output", "The file to write, or - for standard output", "OUT", true},
               output_);
    AddEmitFlag(flags, conversion_);
    AddTargetFlags(flags, conversion_.options);
    AddReflectionFlags(flags, conversion_);
    AddValidationFlags(flags, conversion_.options);
    AddLimitFlags(flags, conversion_.options);
    AddInspectionFlags(flags, conversion_);
  }

  ExitCode Run() override {
    if (conversion_.reflection == output_)
      return BadUsage("lift", "--reflection and -o name the same file");
    return ConvertAndReport(conversion_, input_, output_);
  }

 private:
  std::string input_;
  std::string output_;
  Conversion conversion_{.takes_only_ir = true};
};

}  // namespace

std::unique_ptr<Command> MakeLiftCommand() { return std::make_unique<LiftCommand>(); }

}  // namespace qptr::cli
