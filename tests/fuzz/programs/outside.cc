#include "tests/fuzz/programs/outside.h"

#include <unistd.h>

#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/fuzz/option_bits.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/words.h"

namespace qptr::fuzz {

Result LegalizeOutside(const std::string& command, std::span<const uint32_t> words,
                       const Options& options) {
  const test::ScratchFile input, output, log;
  std::vector<std::string> arguments = absl::StrSplit(FlagsOf(options), ' ', absl::SkipEmpty());
  arguments.insert(arguments.begin(), {command, "legalize", input.path(), "-o", "-"});
  absl::Status status = test::WriteFile(input.path(), test::BytesOf(words));
  if (status.ok()) {
    const absl::StatusOr<pid_t> process =
        test::Spawn(std::move(arguments),
                    {{output.descriptor(), STDOUT_FILENO}, {log.descriptor(), STDERR_FILENO}});
    status = process.ok() ? test::Wait(*process) : process.status();
  }
  Result result;
  if (status.ok()) {
    result.words = test::WordsOf(test::ReadFile(output.path()).value_or(""));
    if (!result.words.empty()) return result;
  }
  const std::pair<std::string, std::string> halves =
      absl::StrSplit(test::ReadFile(log.path()).value_or(""), absl::MaxSplits("error: ", 1));
  result.diagnostics.push_back(
      {.message = halves.second.empty() ? status.ToString() : halves.second});
  return result;
}

}  // namespace qptr::fuzz
