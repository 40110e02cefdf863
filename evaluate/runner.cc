#include "evaluate/runner.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpret/interpreter.h"
#include "interpret/job_json.h"
#include "interpret/specialize.h"
#include "interpret/tracer.h"
#include "qptr/diagnostic.h"

namespace qptr {
namespace evaluate {
namespace {

using interpret::Fault;
using interpret::Naming;
using interpret::Tracer;

Pipeline::Hook Specializer(const interpret::Specialization& values) {
  return [values](Stage stage, ir::Module& module) {
    return stage == Stage::kRead ? interpret::Specialize(module, values) : ir::Diagnostics();
  };
}

RunStatus StatusOf(const std::optional<Fault>& fault) {
  if (!fault) return RunStatus::kFinished;
  if (fault->kind == Fault::kUndefined) return RunStatus::kUndefined;
  return fault->kind == Fault::kLimit ? RunStatus::kLimit : RunStatus::kUnsupported;
}

Diagnostic WarningOfTrap(const ir::Module& module, const ir::Instruction& cause) {
  ir::Reporter reporter(module);
  reporter.Error(ir::Problem::kMalformed, cause, "an invocation trapped");
  Diagnostic warning = ToPublic(reporter.Finish().front());
  warning.problem = Problem::kWarning;
  return warning;
}

TracedTarget Describe(const Naming& naming, const analysis::Program& program) {
  using Kind = TracedTarget::Kind;
  TracedTarget target{.kind = naming.is_null ? Kind::kNull : Kind::kUnknown,
                      .id = naming.variable,
                      .min_offset = naming.min_offset,
                      .max_offset = naming.max_offset,
                      .stride = naming.stride,
                      .count = naming.count,
                      .buffer = naming.buffer,
                      .aliases = naming.aliases};
  if (naming.variable != 0) {
    target.kind = program.FindFunction(target.id) != nullptr ? Kind::kFunction : Kind::kVariable;
    target.name = program.Name(target.id);
  } else if (naming.buffer) {
    target.kind = Kind::kAddress;
    target.name = *naming.buffer;
  }
  return target;
}

// Leaves out variables, which name themselves, and the pointers that lowering made.
std::vector<TracedPointer> Describe(std::span<const Naming> namings,
                                    const analysis::Program& program, const ir::Module& module) {
  std::vector<TracedPointer> pointers;
  for (const Naming& naming : namings) {
    const analysis::Instruction* definition = program.Definition(naming.value);
    if (definition == nullptr || module.Def(naming.value).op == ir::Op::QVariable) continue;
    if (pointers.empty() || pointers.back().id != naming.value) {
      pointers.push_back({.id = naming.value,
                          .name = program.Name(naming.value),
                          .function = program.Name(definition->function),
                          .file = definition->file,
                          .line = definition->line});
    }
    pointers.back().targets.push_back(Describe(naming, program));
  }
  return pointers;
}

}  // namespace

Runner::Runner(std::string_view module, const RunOptions& run, const Options& options)
    : run_(run),
      input_bytes_(options.limits.input_bytes),
      pipeline_(options, Specializer(run.constants)),
      ok_(pipeline_.LoadBytes(module) && pipeline_.Lower()) {}

std::optional<interpret::Job> Runner::Parse(std::string_view inputs, Diagnostic& why) {
  if (inputs.size() <= input_bytes_) {
    return interpret::ParseJob(inputs, module().model.pointer_size, why.message);
  }
  why = {
      .problem = Problem::kLimit,
      .message = absl::StrCat("the inputs are larger than the limit of ", input_bytes_, " bytes"),
      .hint = "raise the limit with --max-input-bytes"};
  return std::nullopt;
}

RunResult Runner::Run(interpret::Job& job, const analysis::Program* names, uint8_t fill) {
  if (run_.local_size && std::ranges::count(*run_.local_size, 0U) != 0) {
    return {.diagnostics = {{.problem = Problem::kOptions,
                             .message = "each dimension of the local size must be at least 1"}}};
  }
  if (run_.local_size && job.launch) job.launch->local_size = run_.local_size;
  job.groups = run_.groups.value_or(job.groups);

  RunResult result;
  interpret::Settings settings{
      .entry_point = run_.entry_point.empty() ? job.entry_point : run_.entry_point,
      .steps = run_.max_steps,
      .memory = run_.max_memory,
      .fill = fill,
      .turn = run_.turn};
  settings.on_trap = [&](const ir::Instruction& cause) {
    if (result.diagnostics.empty()) result.diagnostics.push_back(WarningOfTrap(module(), cause));
  };
  std::optional<Tracer> tracer;
  if (names != nullptr) {
    tracer.emplace(module(), settings.entry_point);
    settings.watch = [&](const interpret::Sighting& pointer) { tracer->See(pointer); };
  }
  const std::optional<Fault> fault = interpret::Run(module(), settings, job);
  result.status = StatusOf(fault);

  if (names != nullptr) {
    const std::vector<Naming> namings = tracer->Finish();
    const auto entry = interpret::FindEntryPoint(module(), settings.entry_point);
    result.trace = {.entry_point = entry ? std::string(entry->name()) : settings.entry_point,
                    .is_complete = !fault && !tracer->overflowed(),
                    .pointers = Describe(namings, *names, module())};
    if (tracer->overflowed()) {
      result.diagnostics.push_back(
          {.problem = Problem::kWarning,
           .message = "the trace has too many targets, and leaves some out"});
    }
  }
  if (fault) result.diagnostics.push_back(ToPublic(fault->diagnostic));
  return result;
}

}  // namespace evaluate

RunResult Run(std::string_view module, std::string_view inputs, const RunOptions& run,
              const Options& options) {
  evaluate::Runner runner(module, run, options);
  if (!runner.ok()) return {.diagnostics = runner.diagnostics()};
  Diagnostic why;
  std::optional<interpret::Job> job = runner.Parse(inputs, why);
  if (!job) return {.diagnostics = {std::move(why)}, .blames_inputs = true};
  std::optional<analysis::Program> names;
  if (run.trace_pointers) {
    names = analysis::AnalyzeBytes(module, options);
    if (!names->ok()) return {.diagnostics = names->diagnostics()};
  }
  RunResult result = runner.Run(*job, names ? &*names : nullptr);
  if (!result.ok()) return result;
  result.outputs = interpret::PrintJob(*job);
  for (interpret::Buffer& buffer : job->buffers) result.buffers.push_back(std::move(buffer.bytes));
  return result;
}

}  // namespace qptr
