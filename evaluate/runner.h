// One module that is run on any number of inputs. Internal.

#ifndef QPTR_EVALUATE_RUNNER_H_
#define QPTR_EVALUATE_RUNNER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "api/analysis.h"
#include "api/execution.h"
#include "api/pipeline.h"
#include "interpret/job.h"

namespace qptr::evaluate {

class Runner {
 public:
  // Reads, specializes and lowers the module.
  Runner(std::string_view module, const RunOptions& run, const Options& options);

  bool ok() const { return ok_; }
  const std::vector<Diagnostic>& diagnostics() const { return pipeline_.diagnostics(); }
  ir::Module& module() { return pipeline_.module(); }

  // Nothing if the text is no job, and then `why` says so.
  std::optional<interpret::Job> Parse(std::string_view inputs, Diagnostic& why);

  // Changes the job's buffers, and leaves `outputs` empty. With a program of the same module to
  // give the names, it traces. `fill` is each byte of what is undefined.
  RunResult Run(interpret::Job& job, const analysis::Program* names, uint8_t fill = 0);

 private:
  const RunOptions run_;
  const uint32_t input_bytes_;
  Pipeline pipeline_;
  const bool ok_;
};

}  // namespace qptr::evaluate

#endif  // QPTR_EVALUATE_RUNNER_H_
