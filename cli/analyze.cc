// qptr analyze IN --format=FORMAT [-o OUT].

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>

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
    AddProvenanceFlag(flags, options_);
    AddModelFlags(flags, options_);
    AddTargetFlags(flags, options_);
    AddLimitFlags(flags, options_);
  }

  ExitCode Run() override {
    // A Kernel may be lowered twice, and the input may be a pipe.
    std::string log;
    const std::optional<std::string> bytes = ReadFile(input_, options_.limits.input_bytes, log);
    bool is_written = false;
    try {
      is_written = bytes && Write(*bytes, options_, log);
    } catch (const std::exception&) {
      // The analyses throw nothing themselves, but the containers that they fill do.
      log += Format({.message = "out of memory"}, input_);
    }
    Print(log);
    return is_written ? kSuccess : kFailure;
  }

 private:
  bool Write(const std::string& bytes, Options options, std::string& log) const {
    Pipeline pipeline(options);
    const bool converts = pipeline.LoadBytes(bytes) && pipeline.Lower() &&
                          pipeline.module().TargetsKernel() && pipeline.target().converts_kernels;
    report::Report report;
    ir::Diagnostics faults, doubts;
    const bool is_prepared = pipeline.Prepare();
    if (is_prepared) {
      faults = report::BuildReport(pipeline.module(), pipeline.target(),
                                   input_ == "-" ? "<stdin>" : input_, report, {}, &doubts);
    }
    // What Vulkan refuses is no error in a Kernel.
    const auto add = [&](Diagnostic diagnostic, bool is_warning) {
      if (is_warning) diagnostic.problem = Problem::kWarning;
      log += Format(diagnostic, input_);
    };
    for (const Diagnostic& diagnostic : pipeline.diagnostics()) add(diagnostic, converts);
    for (const ir::Diagnostic& fault : faults) add(ToPublic(fault), converts);
    for (const ir::Diagnostic& doubt : doubts) add(ToPublic(doubt), true);
    if (is_prepared && faults.empty()) return WriteFile(output_, render_(report), log);
    if (!converts) return false;
    add({.message = "the module cannot be converted, so the report describes it as a Kernel"},
        true);
    options.target = {};
    return Write(bytes, std::move(options), log);
  }

  std::string input_;
  std::string output_ = "-";
  std::string (*render_)(const report::Report&) = &report::RenderText;
  Options options_{.validate = false};
};

}  // namespace

std::unique_ptr<Command> MakeAnalyzeCommand() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace qptr::cli
