// qptr analyze IN [--format=FORMAT] [--alias=A,B] [-o OUT].

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/alias.h"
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
    flags.List(
        {"--alias",
         "In place of the report, say whether two pointers may alias. Each is a name, "
         "FUNCTION:NAME or an id, and may end in /BYTES. *NAME is the pointer that NAME holds",
         "A,B"},
        aliases_);
    AddInterfaceFlag(flags, options_);
    AddProvenanceFlag(flags, options_);
    AddModelFlags(flags, options_);
    AddTargetFlags(flags, options_);
    AddLimitFlags(flags, options_);
  }

  ExitCode Run() override {
    if (aliases_.size() % 2 != 0)
      return BadUsage("analyze", "--alias takes two pointers, as in --alias=p,q");
    if (!aliases_.empty() && render_ != &report::RenderText && render_ != &report::RenderJson)
      return BadUsage("analyze", "--alias answers only with --format=text or --format=json");
    // A Kernel may be lowered twice, and the input may be a pipe.
    std::string log;
    const std::optional<std::string> bytes = ReadFile(input_, options_.limits.input_bytes, log);
    bool is_written = false;
    try {
      is_written = bytes && (aliases_.empty() ? Write(*bytes, options_, log) : Answer(*bytes, log));
    } catch (const std::exception&) {
      // The analyses throw nothing themselves, but the containers that they fill do.
      log += Format({.message = "out of memory"}, input_);
    }
    Print(log);
    return is_written ? kSuccess : kFailure;
  }

 private:
  bool Answer(const std::string& bytes, std::string& log) const {
    const AliasFormat format =
        render_ == &report::RenderJson ? AliasFormat::kJson : AliasFormat::kText;
    const std::optional<std::string> answers =
        AnswerAliases(bytes, input_, options_, aliases_, format, log);
    return answers && WriteFile(output_, *answers, log);
  }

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
    if (const auto& used = pipeline.module().provenance_model;
        is_prepared && faults.empty() && options.provenance != ProvenanceModel() &&
        used.has_fields && used.flow == ir::ProvenanceModel::Flow::kInclusion) {
      add({.message = "inclusion replaces the chosen model of provenance in this report",
           .hint = "'qptr legalize' says why"},
          true);
    }
    if (is_prepared && faults.empty()) return WriteFile(output_, render_(report), log);
    if (!converts) return false;
    add({.message = "the module cannot be converted, so the report describes it as a Kernel"},
        true);
    options.target = {};
    return Write(bytes, std::move(options), log);
  }

  std::string input_;
  std::string output_ = "-";
  std::vector<std::string> aliases_;
  std::string (*render_)(const report::Report&) = &report::RenderText;
  Options options_{.validate = false};
};

}  // namespace

std::unique_ptr<Command> MakeAnalyzeCommand() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace qptr::cli
