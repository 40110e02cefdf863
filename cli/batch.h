// Legalizes many modules into one folder, on several threads.

#ifndef QPTR_CLI_BATCH_H_
#define QPTR_CLI_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/convert.h"

namespace qptr::cli {

// Goes on after a failure, and ends with a summary. A folder in `inputs` stands for the .spv and
// .spvasm files under it, whose outputs keep their paths below it. So do their reflections, below
// their own folder.
ExitCode RunBatch(const Conversion& conversion, const std::vector<std::string>& inputs,
                  const std::string& out_dir, uint32_t threads);

// Calls `work` on this thread and on others, `count` in all if that many can start.
void RunOnThreads(size_t count, const std::function<void()>& work);

}  // namespace qptr::cli

#endif  // QPTR_CLI_BATCH_H_
