#include "cli/convert.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "api/passes.h"
#include "cli/files.h"
#include "cli/report.h"
#include "io/assembly.h"
#include "io/input.h"
#include "io/reflection.h"
#include "qptr/text.h"

namespace qptr::cli {
namespace {

constexpr std::array kStageNames = {"read", "lower", "legalize", "lift"};

Pipeline::PassHook MakePrinter(const std::vector<std::string>& names, std::string& log) {
  if (names.empty()) return nullptr;
  return [&names, &log](std::string_view name, const ir::Module& module) {
    if (std::ranges::find(names, name) == names.end()) return;
    absl::StrAppend(&log, "; After ", name, "\n");
    const std::string text = ir::PrintModule(module);
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      absl::StrAppend(&log, Printable(line), "\n");
    }
  };
}

Pipeline::Hook ForStages(const Pipeline::PassHook& hook) {
  if (!hook) return nullptr;
  return [hook](Stage stage, const ir::Module& module) {
    hook(kStageNames[static_cast<size_t>(stage)], module);
    return ir::Diagnostics();
  };
}

// The contents of the output, or nothing if `result` has the diagnostics instead.
std::optional<std::string> Produce(Pipeline& pipeline, const Conversion& conversion,
                                   Result& result) {
  if (conversion.emit == Emit::kLoweredIr) {
    pipeline.VerifyEachPass();
    const bool lowered =
        std::ranges::all_of(conversion.passes,
                            [&](const std::string& name) { return pipeline.RunPass(name); }) &&
        pipeline.Lower();
    result.diagnostics = pipeline.diagnostics();
    result.statistics = pipeline.statistics();
    result.statistics.instructions_out = pipeline.module().code.size();
    return lowered ? std::optional(ir::PrintModule(pipeline.module())) : std::nullopt;
  }
  if (conversion.options.strip_reflection && conversion.reflection.empty() && pipeline.Lift()) {
    // The data would be in neither the module nor a file.
    for (ir::Diagnostic& fault : CheckReflectionFits(pipeline.module())) {
      result.diagnostics.push_back(ToPublic(std::move(fault)));
    }
    if (!result.diagnostics.empty()) return std::nullopt;
  }
  result = pipeline.Finish();
  if (!result.ok()) return std::nullopt;
  if (conversion.emit == Emit::kBinary) {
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

void AddReflectionFlags(Flags& flags, Conversion& conversion) {
  Flags group = flags.Group("REFLECTION");
  group.Text(
      {"--reflection", "Write how to run the kernels as JSON. With --out-dir, a folder", "FILE"},
      conversion.reflection);
  group.Switch({"--strip-reflection", "Leave the reflection out of the module"},
               conversion.options.strip_reflection);
}

void AddInspectionFlags(Flags& flags, Conversion& conversion, Stage last) {
  Flags group = flags.Group("INSPECTION");
  group.Switch({"--stats", "Print the time of each stage, and what was added"},
               conversion.options.statistics);
  std::vector<std::string> names = {kStageNames[0], kStageNames[1]};
  if (last >= Stage::kLegalize) {
    for (const ir::Pass* pass : AllPasses()) names.emplace_back(pass->name);
  }
  if (last == Stage::kLift) names.insert(names.end(), kStageNames.begin() + 2, kStageNames.end());
  group.OneOf(
      {"--print-after",
       absl::StrCat("Print the IR after one of: ", absl::StrJoin(names, ", "), ". May be repeated"),
       "STEP"},
      names, "",
      [&conversion, names](size_t index) { conversion.print_after.push_back(names[index]); });
}

Outcome Convert(const Conversion& conversion, const std::string& input) {
  Outcome outcome;
  const std::optional<std::string> bytes =
      ReadFile(input, conversion.options.limits.input_bytes, outcome.log);
  if (!bytes) return outcome;

  const Pipeline::PassHook printer = MakePrinter(conversion.print_after, outcome.log);
  Pipeline pipeline(conversion.options, ForStages(printer));
  pipeline.AfterEachPass(printer);
  if (pipeline.LoadBytes(*bytes) && conversion.takes_only_ir &&
      !ir::LooksLikeIr(WithoutByteOrderMark(*bytes))) {
    outcome.log += Format({.message = "the input is SPIR-V, not the IR text that `lower` writes",
                           .hint = "use `qptr legalize`, or `qptr lower` first"},
                          input);
    return outcome;
  }
  Result result;
  outcome.output = Produce(pipeline, conversion, result);
  if (outcome.output && !conversion.reflection.empty()) {
    outcome.reflection = ReflectionJson(result.reflection);
  }
  outcome.log += Format(result.diagnostics, input);
  outcome.statistics = result.statistics;
  return outcome;
}

ExitCode ConvertAndReport(const Conversion& conversion, const std::string& input,
                          const std::string& output) {
  Outcome outcome = Convert(conversion, input);
  // The module comes last, so that it is never there without its reflection.
  const bool ok = outcome.output &&
                  (conversion.reflection.empty() ||
                   WriteFile(conversion.reflection, outcome.reflection, outcome.log)) &&
                  WriteFile(output, *outcome.output, outcome.log);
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
