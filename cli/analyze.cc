// qptr analyze IN --format=FORMAT [-o OUT].

#include <exception>
#include <memory>
#include <string>

#include "cli/command.h"
#include "cli/convert.h"
#include "cli/files.h"
#include "cli/option_groups.h"
#include "cli/report.h"
#include "report/build.h"
#include "report/render.h"

namespace qptr::cli {
namespace {

class AnalyzeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text({"IN", "A binary module, assembly or IR text, or - for standard input", "", true},
               input_);
    flags.Text({"-o,--output", "The file to write, or - for standard output", "OUT"}, output_);
    flags.Choice({"--format", "The form of the report"}, render_,
                 {{"text", &report::RenderText},
                  {"json", &report::RenderJson},
                  {"dot", &report::RenderDot},
                  {"html", &report::RenderHtml}});
    AddInterfaceFlag(flags, options_);
    AddModelFlags(flags, options_);
    AddTargetFlags(flags, options_);
    AddLimitFlags(flags, options_);
  }

  ExitCode Run() override {
    Pipeline pipeline(options_);
    if (!LoadAndLower(input_, options_, pipeline)) return kFailure;
    if (!pipeline.Prepare()) {
      Print(Format(pipeline.diagnostics(), input_));
      return kFailure;
    }
    std::string log;
    bool is_written = false;
    try {
      is_written = Write(pipeline, log);
    } catch (const std::exception&) {
      // The analyses throw nothing themselves, but the containers that they fill do.
      log += Format({.message = "out of memory"}, input_);
    }
    Print(log);
    return is_written ? kSuccess : kFailure;
  }

 private:
  bool Write(Pipeline& pipeline, std::string& log) const {
    report::Report report;
    const ir::Diagnostics faults = report::BuildReport(pipeline.module(), pipeline.target(),
                                                       input_ == "-" ? "<stdin>" : input_, report);
    for (const ir::Diagnostic& fault : faults) log += Format(ToPublic(fault), input_);
    return faults.empty() && WriteFile(output_, render_(report), log);
  }

  std::string input_;
  std::string output_ = "-";
  std::string (*render_)(const report::Report&) = &report::RenderText;
  Options options_{.validate = false};
};

}  // namespace

std::unique_ptr<Command> MakeAnalyzeCommand() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace qptr::cli
