// checks_cost FILE...    what --checks=bounds makes and leaves out in each module, as CSV
//
// The last row has the sums. A module that is refused without checks has no row, and one that is
// refused only with them is an error.

#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "api/passes.h"
#include "api/pipeline.h"
#include "checks/bounds.h"
#include "tests/support/files.h"

namespace qptr::bench {
namespace {

using Row = std::array<uint64_t, 6>;

ir::CheckCounts CountChecks(const std::string& bytes, const Options& options) {
  ir::CheckCounts counts;
  Pipeline pipeline(options);
  if (pipeline.LoadBytes(bytes) && pipeline.RunPass("function-pointers")) {
    pipeline.Transform([&](ir::Module& module) {
      return ir::CheckBounds(module, {.stack_size = options.stack_size}, PrepareDraft, &counts);
    });
  }
  return counts;
}

int Main(const std::vector<std::string>& paths) {
  test::EnterUsersFolder();
  const Options plain{.target = {.environment = "vulkan1.3"},
                      .statistics = true,
                      .stack_size = 4096,
                      .trap_buffer = Descriptor{31, 0}};
  Options checked = plain;
  checked.checks = Checks::kBounds;
  std::cout << "module,instructions,checked instructions,made,proved,repeated,unseen\n";
  Row sums = {};
  int failures = 0;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> bytes = test::ReadFile(path);
    if (!bytes.ok()) {
      std::cerr << bytes.status().message() << '\n';
      return 1;
    }
    const Result before = LegalizeBytes(*bytes, plain);
    if (!before.ok()) continue;
    const Result after = LegalizeBytes(*bytes, checked);
    if (!after.ok()) {
      std::cerr << path << ": " << after.diagnostics.front().message << '\n';
      ++failures;
      continue;
    }
    const ir::CheckCounts counts = CountChecks(*bytes, plain);
    const Row row = {before.statistics.instructions_out,
                     after.statistics.instructions_out,
                     counts.made,
                     counts.proved,
                     counts.repeated,
                     counts.unseen};
    std::cout << path << ',' << absl::StrJoin(row, ",") << '\n';
    for (size_t column = 0; column < row.size(); ++column) sums[column] += row[column];
  }
  std::cout << "all," << absl::StrJoin(sums, ",") << '\n';
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace qptr::bench

int main(int argc, char** argv) { return qptr::bench::Main({argv + 1, argv + argc}); }
