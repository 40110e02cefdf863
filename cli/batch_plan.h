// Finds the modules of a batch, and gives each an output of its own.

#ifndef QPTR_CLI_BATCH_PLAN_H_
#define QPTR_CLI_BATCH_PLAN_H_

#include <string>
#include <vector>

namespace qptr::cli {

struct Job {
  std::string input;
  std::string output;
  std::string fault = {};  // Why the job cannot be done, if that is known already.
};

// The files, and the modules under the folders. Their outputs mean nothing.
std::vector<Job> FindModules(const std::vector<std::string>& inputs);

// An output is named like its input, with `extension` in place of .spv or .spvasm. Where another
// input has a better claim to that name, as a.spv has to a.spvasm's, the extension is appended.
std::vector<Job> PlanBatch(const std::vector<std::string>& inputs, const std::string& out_dir,
                           const std::string& extension);

}  // namespace qptr::cli

#endif  // QPTR_CLI_BATCH_PLAN_H_
