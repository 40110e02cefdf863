// Runs a module on the interpreter, and measures the provenance models against what it did.
//
// For the command and the Python package. It is not installed. Nothing here prints or keeps state.
// A module is the contents of a file: a binary, assembly or IR text. Inputs are JSON, in the format
// of docs/interpreter.md.

#ifndef QPTR_API_EXECUTION_H_
#define QPTR_API_EXECUTION_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/qptr.h"

namespace qptr {

struct RunOptions {
  std::string entry_point = {};  // Empty takes that of the inputs, or else the first.
  // In place of those of the inputs.
  std::optional<std::array<uint32_t, 3>> groups = {}, local_size = {};
  std::map<uint32_t, std::string> constants = {};  // Specialization constants, by SpecId.
  uint32_t turn = 0;  // Instructions until the next invocation runs. 0 runs to a barrier.
  uint32_t max_steps = 50'000'000;
  uint32_t max_memory = 256 << 20;
  bool trace_pointers = false;
};

// Something that a pointer named in a run.
struct TracedTarget {
  enum class Kind : uint8_t {
    kVariable,  // A variable, a kernel's argument or a copy passed by value.
    kAddress,   // A buffer of the inputs, by its device address, that is no kernel's argument.
    kNull,
    kUnknown,  // An address in no allocation.
    kFunction,
  };

  Kind kind = Kind::kVariable;
  uint32_t id = 0;   // For kVariable and kFunction.
  std::string name;  // What the module calls the variable, or the inputs the buffer.
  // Every offset that was seen is `min_offset` plus a multiple of `stride`, up to `max_offset`.
  int64_t min_offset = 0, max_offset = 0;
  uint64_t stride = 0;
  uint64_t count = 0;                 // How often the pointer named it.
  std::optional<std::string> buffer;  // The inputs' name for it, if the pointer is an address.
  std::vector<uint32_t> aliases;      // Other variables or arguments that have the same memory.
};

struct TracedPointer {
  uint32_t id = 0;
  std::string name;      // As analysis::Program::Name gives it.
  std::string function;  // The name of the one that defines it.
  std::string file;      // From the module's debug information.
  uint32_t line = 0;     // In `file`, or in the input's text if that is empty. 0 if unknown.
  std::vector<TracedTarget> targets;
};

// The pointers that instructions and parameters made in a run, by ascending id.
struct Trace {
  std::string entry_point;
  bool is_complete = false;  // The run came to its end.
  std::vector<TracedPointer> pointers;
};

enum class RunStatus : uint8_t {
  kFinished,
  kRefused,      // The module, the inputs or the options are wrong, and nothing ran.
  kUndefined,    // The module did what is undefined, such as an access out of bounds.
  kUnsupported,  // It needs something that the interpreter or the inputs lack.
  kLimit,        // It ran out of steps or memory.
};

struct RunResult {
  RunStatus status = RunStatus::kRefused;
  // A warning for the first trap, and unless it finished, why not.
  std::vector<Diagnostic> diagnostics;
  bool blames_inputs = false;  // It was refused for the inputs, and not for the module.
  std::string outputs;         // If it finished, the buffers afterwards, in the inputs' format.
  Trace trace;                 // If asked for. After a fault, what happened before it.
  // The bytes of each buffer in `outputs`, which spells any word that looks like an address as one.
  std::vector<std::vector<uint8_t>> buffers;

  bool ok() const { return status == RunStatus::kFinished; }
};

// Of `options`, the pointer model, the limits and the target environment count.
RunResult Run(std::string_view module, std::string_view inputs, const RunOptions& run = {},
              const Options& options = {});

// What `--trace-pointers` writes.
std::string TraceJson(const Trace& trace);

// How one model did, on one module or summed over several. docs/evaluation.md defines the figures.
struct ModelScore {
  // The share of `observed` that was predicted, of `predicted` that was observed, and of
  // `pointers` that are exact. Each is nothing if no pointer was traced.
  std::optional<double> soundness() const;
  std::optional<double> precision() const;
  std::optional<double> exactness() const;

  std::string model;           // As --provenance names it.
  uint64_t modules = 0;        // That have a trace. The next five are of these.
  uint64_t pointers = 0;       // That named some memory in a run.
  uint64_t exact = 0;          // Those of them with just the targets that were predicted.
  uint64_t observed = 0;       // Pairs of such a pointer and a target that it named.
  uint64_t missed = 0;         // Those of them that the model rules out. Any is a bug.
  uint64_t predicted = 0;      // Pairs of such a pointer and a target that the model allows.
  uint64_t legalized = 0;      // Modules that were legalized under the model.
  uint64_t fell_back = 0;      // Modules for which inclusion had to take its place.
  uint64_t tags = 0;           // Left in those that were legalized under every model.
  double analyze_seconds = 0;  // Of the processor, to solve provenance for the queries.
};

struct EvaluationOptions {
  std::vector<ProvenanceModel> models = {};  // Empty takes them all.
  RunOptions run = {.max_steps = 5'000'000};
  uint32_t trials = 5;  // How many inputs to make up for each entry point, if none are given.
};

struct Evaluation {
  bool is_read = false;  // If not, the diagnostics say why, and there are no scores.
  uint32_t runs = 0, finished_runs = 0;
  std::vector<ModelScore> scores;  // One for each model.
  // An error for each target that a model missed. Warnings for a run that did not finish, and for a
  // module that was not legalized.
  std::vector<Diagnostic> diagnostics;
};

// Runs the module on each of `inputs`, and holds each model's predictions against all the traces.
// Tags are counted by legalizing with `options` and no validation, for Vulkan 1.3 if it is a Kernel
// and they name no environment.
Evaluation Evaluate(std::string_view module, std::span<const std::string> inputs = {},
                    const EvaluationOptions& evaluation = {}, const Options& options = {});

// The sum for each model.
std::vector<ModelScore> TotalScores(std::span<const Evaluation> evaluations);

// What `qptr evaluate` writes: a row for each score, rows for each module, and a plot.
std::string ScoresCsv(std::span<const ModelScore> scores);
std::string ModulesCsv(std::span<const std::string> names, std::span<const Evaluation> evaluations);
std::string ScoresSvg(std::span<const ModelScore> scores);

}  // namespace qptr

#endif  // QPTR_API_EXECUTION_H_
