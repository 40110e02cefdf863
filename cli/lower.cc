// qptr lower IN -o OUT.

#include <memory>
#include <string>

#include "cli/command.h"
#include "cli/convert.h"
#include "cli/option_groups.h"

namespace qptr::cli {
namespace {

class LowerCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "A binary module, assembly or IR text, or - for standard input", "", true},
               input_);
    flags.Text({"-o,--output", "The file to write, or - for standard output", "OUT", true},
               output_);
    AddInterfaceFlag(flags, conversion_.options);
    AddEnvironmentFlag(flags, conversion_.options);
    AddModelFlags(flags, conversion_.options);
    AddLimitFlags(flags, conversion_.options);
    AddInspectionFlags(flags, conversion_, Stage::kLower);
  }

  ExitCode Run() override { return ConvertAndReport(conversion_, input_, output_); }

 private:
  std::string input_;
  std::string output_;
  Conversion conversion_{.options = {.validate = false}, .emit = Emit::kLoweredIr};
};

}  // namespace

std::unique_ptr<Command> MakeLowerCommand() { return std::make_unique<LowerCommand>(); }

}  // namespace qptr::cli
