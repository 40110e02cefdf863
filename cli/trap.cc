// qptr trap MODULE [CODE].

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "api/qptr.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/report.h"
#include "io/input.h"
#include "qptr/module.h"
#include "simplify/trap_table.h"

namespace qptr::cli {
namespace {

std::string Describe(const ir::TrapSite& site) {
  const std::string place = site.file.empty() ? "" : absl::StrCat(site.file, ":", site.line, ": ");
  return Printable(absl::StrCat(place, TrapKindName(site.kind), ": ", site.message)) + "\n";
}

class TrapCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"MODULE", "A binary module that was legalized with --trap-buffer", "", true},
               input_);
    flags.Number({"CODE", "The first word of the trap buffer. Without it, all traps are listed"},
                 code_);
  }

  ExitCode Run() override {
    std::string log;
    const std::optional<std::string> bytes = ReadFile(input_, Limits().input_bytes, log);
    Print(log);
    if (!bytes) return kFailure;
    ir::Module module;
    if (!IsBinary(*bytes) || !ReadBinary(*bytes, module).empty())
      return Fail("this is not a well-formed binary module", "give the output of `qptr legalize`");
    const std::optional<ir::TrapTable> table = ReadTrapTable(module);
    if (!table) {
      return Fail("the module has no table of traps",
                  "one that can trap gets it from --trap-buffer, and loses it with its strings");
    }
    std::string text;
    for (const ir::TrapSite& site : table->sites) {
      if (!code_) absl::StrAppend(&text, site.code, " ", Describe(site));
      if (code_ == site.code) text = Describe(site);
    }
    if (code_ && text.empty()) {
      return Fail(absl::StrCat("the module has no trap with the code ", *code_),
                  "0 means that nothing has trapped; leave out the code to list the others");
    }
    return PrintOutput(text) ? kSuccess : kFailure;
  }

 private:
  ExitCode Fail(const std::string& message, const std::string& hint) const {
    Print(Format({.message = message, .hint = hint}, input_));
    return kFailure;
  }

  std::string input_;
  std::optional<uint32_t> code_;
};

}  // namespace

std::unique_ptr<Command> MakeTrapCommand() { return std::make_unique<TrapCommand>(); }

}  // namespace qptr::cli
