// What `run` and `compare` share.

#ifndef QPTR_CLI_EXECUTION_H_
#define QPTR_CLI_EXECUTION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/execution.h"
#include "api/pipeline.h"
#include "api/qptr.h"
#include "cli/flags.h"
#include "interpret/interpreter.h"
#include "interpret/job.h"

namespace qptr::cli {

struct Execution {
  void Declare(Flags& flags, bool needs_inputs);

  // Reads the file of --inputs, or prints why it cannot.
  std::optional<interpret::Job> ReadJob(uint32_t address_size) const;
  // Applies --spec to a pipeline's module when it has been read.
  Pipeline::Hook Specializer() const;
  // The flags as the library takes them. If it cannot, it prints why as a fault of `module`.
  std::optional<RunOptions> ToRunOptions(const std::string& module) const;
  // Applies --groups and --local-size, if they were given.
  void SetSizes(interpret::Job& job) const;

  Options options = {.validate = false};
  interpret::Settings settings;
  std::string inputs;
  std::string constants;
  std::vector<uint32_t> groups = {0, 0, 0};
  std::optional<interpret::Triple> local_size;
};

}  // namespace qptr::cli

#endif  // QPTR_CLI_EXECUTION_H_
