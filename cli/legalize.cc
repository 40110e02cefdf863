// qptr legalize IN -o OUT, and qptr legalize FILES_OR_FOLDERS --out-dir D.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "cli/batch.h"
#include "cli/command.h"
#include "cli/convert.h"
#include "cli/option_groups.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

class LegalizeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Texts({.names = "IN",
                 .help = "A binary module, assembly or IR text, or - for standard input. With "
                         "--out-dir, any number of files and folders",
                 .required = true},
                inputs_);
    flags.Text({"-o,--output", "The file to write, or - for standard output", "OUT"}, output_);
    flags.Text({"--out-dir", "The folder to write a module into for each input", "D"}, out_dir_);
    flags.Number({"-j,--jobs", "Modules to work on at once, with --out-dir", "N"}, jobs_, 1, 1024);
    AddEmitFlag(flags, conversion_);
    AddInterfaceFlag(flags, conversion_.options);
    AddProvenanceFlag(flags, conversion_.options);
    AddTargetFlags(flags, conversion_.options);
    AddModelFlags(flags, conversion_.options);
    AddReflectionFlags(flags, conversion_);
    AddValidationFlags(flags, conversion_.options);
    AddLimitFlags(flags, conversion_.options);
    AddInspectionFlags(flags, conversion_);
  }

  ExitCode Run() override {
    if (output_.empty() == out_dir_.empty()) {
      return BadUsage("legalize", "give either -o OUT or --out-dir D");
    }
    if (out_dir_.empty()) {
      if (inputs_.size() > 1) return BadUsage("legalize", "several inputs need --out-dir, not -o");
      if (conversion_.reflection == output_)
        return BadUsage("legalize", "--reflection and -o name the same file");
      return ConvertAndReport(conversion_, inputs_.front(), output_);
    }
    if (std::ranges::find(inputs_, "-") != inputs_.end()) {
      return BadUsage("legalize", "standard input needs -o, not --out-dir");
    }
    if (conversion_.reflection == "-") {
      return BadUsage("legalize", "with --out-dir, --reflection names a folder");
    }
    return RunBatch(conversion_, inputs_, out_dir_, jobs_);
  }

 private:
  std::vector<std::string> inputs_;
  std::string output_;
  std::string out_dir_;
  uint32_t jobs_ = std::max(std::thread::hardware_concurrency(), 1U);
  Conversion conversion_;
};

}  // namespace

std::unique_ptr<Command> MakeLegalizeCommand() { return std::make_unique<LegalizeCommand>(); }

}  // namespace qptr::cli
