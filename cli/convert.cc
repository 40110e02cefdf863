#include "cli/convert.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/files.h"
#include "cli/report.h"
#include "io/assembly.h"
#include "io/input.h"
#include "qptr/text.h"

namespace qptr::cli {
namespace {

constexpr std::array kStageNames = {"read", "lower", "legalize", "lift"};

Pipeline::Hook MakePrinter(const std::vector<Stage>& stages, std::string& log) {
  if (stages.empty()) return nullptr;
  return [&stages, &log](Stage stage, const ir::Module& module) {
    if (std::ranges::find(stages, stage) != stages.end()) {
      absl::StrAppend(&log, "; After ", kStageNames[static_cast<size_t>(stage)], "\n");
      const std::string text = ir::PrintModule(module);
      for (const std::string_view line : absl::StrSplit(text, '\n')) {
        absl::StrAppend(&log, Printable(line), "\n");
      }
    }
    return ir::Diagnostics();
  };
}

// The contents of the output, or nothing if `result` has the diagnostics instead.
std::optional<std::string> Produce(Pipeline& pipeline, Emit emit, Result& result) {
  if (emit == Emit::kLoweredIr) {
    const bool lowered = pipeline.Lower();
    result.diagnostics = pipeline.diagnostics();
    result.statistics = pipeline.statistics();
    result.statistics.instructions_out = pipeline.module().code.size();
    return lowered ? std::optional(ir::PrintModule(pipeline.module())) : std::nullopt;
  }
  result = pipeline.Finish();
  if (!result.ok()) return std::nullopt;
  if (emit == Emit::kBinary) {
    return std::string(reinterpret_cast<const char*>(result.words.data()), result.words.size() * 4);
  }
  std::string assembly;
  ir::Diagnostics faults = Disassemble(result.words, assembly);
  if (faults.empty()) return assembly;
  result.diagnostics.push_back({.message = std::move(faults.front().message)});
  return std::nullopt;
}

}  // namespace

void AddEmitFlag(Flags& flags, Conversion& conversion) {
  flags.Choice({"--emit", "The form of the output"}, conversion.emit,
               {{"binary", Emit::kBinary}, {"assembly", Emit::kAssembly}});
}

void AddInspectionFlags(Flags& flags, Conversion& conversion, Stage last) {
  Flags group = flags.Group("INSPECTION");
  group.Switch({"--stats", "Print the time of each stage, and what was added"},
               conversion.options.statistics);
  group.OneOf(
      {"--print-after", "Print the IR after a stage. May be repeated"},
      {kStageNames.begin(), kStageNames.begin() + static_cast<size_t>(last) + 1}, "",
      [&conversion](size_t index) { conversion.print_after.push_back(static_cast<Stage>(index)); });
}

Outcome Convert(const Conversion& conversion, const std::string& input) {
  Outcome outcome;
  const std::optional<std::string> bytes =
      ReadFile(input, conversion.options.limits.input_bytes, outcome.log);
  if (!bytes) return outcome;

  Pipeline pipeline(conversion.options, MakePrinter(conversion.print_after, outcome.log));
  if (pipeline.LoadBytes(*bytes) && conversion.takes_only_ir &&
      !ir::LooksLikeIr(WithoutByteOrderMark(*bytes))) {
    outcome.log += Format({.message = "the input is SPIR-V, not the IR text that `lower` writes",
                           .hint = "use `qptr legalize`, or `qptr lower` first"},
                          input);
    return outcome;
  }
  Result result;
  outcome.output = Produce(pipeline, conversion.emit, result);
  outcome.log += Format(result.diagnostics, input);
  outcome.statistics = result.statistics;
  return outcome;
}

ExitCode ConvertAndReport(const Conversion& conversion, const std::string& input,
                          const std::string& output) {
  Outcome outcome = Convert(conversion, input);
  const bool ok = outcome.output && WriteFile(output, *outcome.output, outcome.log);
  Print(outcome.log);
  if (ok && conversion.options.statistics) Print(Format(outcome.statistics));
  return ok ? kSuccess : kFailure;
}

bool LoadAndLower(const std::string& path, const Options& options, Pipeline& pipeline) {
  std::string log;
  const std::optional<std::string> bytes = ReadFile(path, options.limits.input_bytes, log);
  const bool lowered = bytes && pipeline.LoadBytes(*bytes) && pipeline.Lower();
  Print(log + Format(pipeline.diagnostics(), path));
  return lowered;
}

}  // namespace qptr::cli
