// One file in and one file out, as `legalize`, `lower`, `lift` and `opt` do it.

#ifndef QPTR_CLI_CONVERT_H_
#define QPTR_CLI_CONVERT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/pipeline.h"
#include "api/qptr.h"
#include "cli/command.h"
#include "cli/flags.h"

namespace qptr::cli {

enum class Emit : uint8_t { kBinary, kAssembly, kLoweredIr };

struct Conversion {
  Options options;
  Emit emit = Emit::kBinary;
  std::vector<std::string> passes;       // To run before IR is written.
  std::vector<std::string> print_after;  // Stages and passes.
  std::string reflection;                // The file to write it to, or for a batch the folder.
  bool takes_only_ir = false;
};

// --emit.
void AddEmitFlag(Flags& flags, Conversion& conversion);

// --reflection and --strip-reflection.
void AddReflectionFlags(Flags& flags, Conversion& conversion);

// --stats and --print-after, for the stages and passes up to `last`.
void AddInspectionFlags(Flags& flags, Conversion& conversion, Stage last = Stage::kLift);

struct Outcome {
  std::optional<std::string> output;  // Nothing on failure.
  std::string reflection;             // As JSON, if it was asked for.
  std::string log;                    // For standard error.
  Statistics statistics;
};

// Prints and writes nothing, so that several threads can.
Outcome Convert(const Conversion& conversion, const std::string& input);

ExitCode ConvertAndReport(const Conversion& conversion, const std::string& input,
                          const std::string& output);

// Reads the file at `path` into `pipeline`, which was made with `options`, and lowers it. Prints
// why if it cannot. For subcommands that go on with the IR.
bool LoadAndLower(const std::string& path, const Options& options, Pipeline& pipeline);

}  // namespace qptr::cli

#endif  // QPTR_CLI_CONVERT_H_
