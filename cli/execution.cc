#include "cli/execution.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/files.h"
#include "cli/option_groups.h"
#include "cli/report.h"
#include "interpret/job_json.h"
#include "interpret/specialize.h"

namespace qptr::cli {
namespace {

// Gives what is wrong with the text, or nothing.
std::string ParseConstants(std::string_view text, interpret::Specialization& values) {
  for (const std::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> halves =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    uint32_t id = 0;
    if (!absl::SimpleAtoi(halves.first, &id) || halves.second.empty()) {
      return absl::StrCat("--spec takes ID=VALUE, not '", item, "'");
    }
    values[id] = halves.second;
  }
  return "";
}

}  // namespace

void Execution::Declare(Flags& flags, bool needs_inputs) {
  flags.Text({"--inputs", "The buffers and any kernel arguments, as JSON", "FILE", needs_inputs},
             inputs);
  flags.Numbers({"--groups", "How many workgroups run. 0,0,0 leaves that to the inputs", "X,Y,Z"},
                groups);
  flags.Extent({"--local-size", "A kernel's workgroup size, in place of the inputs'", "X,Y,Z"},
               local_size);
  flags.Text({"--entry-point", "The shader or kernel to run. By default the inputs', or the first",
              "NAME"},
             settings.entry_point);
  flags.Number({"--turn", "Instructions until the next invocation runs. 0 runs to a barrier", "N"},
               settings.turn);
  flags.Text({"--spec", "Values of specialization constants", "ID=VALUE,..."}, constants);
  AddModelFlags(flags, options);
  AddLimitFlags(flags, options);
  Flags limits = flags.Group("LIMITS");
  limits.Number({"--max-steps", "Instructions run, and scalars moved", "N"}, settings.steps);
  limits.Number({"--max-memory", "Bytes of variables and values", "N"}, settings.memory, 0,
                interpret::Settings::kMaxMemory);
}

std::optional<interpret::Job> Execution::ReadJob(uint32_t address_size) const {
  std::string log;
  const std::optional<std::string> text = ReadFile(inputs, options.limits.input_bytes, log);
  Print(log);
  if (!text) return std::nullopt;
  if (text->size() > options.limits.input_bytes) {
    Print(Format({.problem = Problem::kLimit,
                  .message = absl::StrCat("the inputs are larger than the limit of ",
                                          options.limits.input_bytes, " bytes"),
                  .hint = "raise the limit with --max-input-bytes"},
                 inputs));
    return std::nullopt;
  }
  std::string error;
  std::optional<interpret::Job> job = interpret::ParseJob(*text, address_size, error);
  if (!job) Print(Format({.message = error}, inputs));
  return job;
}

Pipeline::Hook Execution::Specializer() const {
  return [this](Stage stage, ir::Module& module) -> ir::Diagnostics {
    if (stage != Stage::kRead) return {};
    interpret::Specialization values;
    const std::string mistake = ParseConstants(constants, values);
    if (!mistake.empty()) return {{.message = mistake}};
    return interpret::Specialize(module, values);
  };
}

std::optional<RunOptions> Execution::ToRunOptions(const std::string& module) const {
  RunOptions run{.entry_point = settings.entry_point,
                 .local_size = local_size,
                 .turn = settings.turn,
                 .max_steps = settings.steps,
                 .max_memory = settings.memory};
  if (groups != std::vector<uint32_t>(3)) run.groups = {groups[0], groups[1], groups[2]};
  const std::string mistake = ParseConstants(constants, run.constants);
  if (mistake.empty()) return run;
  Print(Format({.message = mistake}, module));
  return std::nullopt;
}

void Execution::SetSizes(interpret::Job& job) const {
  if (local_size && job.launch) job.launch->local_size = local_size;
  if (groups != std::vector<uint32_t>(3)) std::ranges::copy(groups, job.groups.begin());
}

}  // namespace qptr::cli
