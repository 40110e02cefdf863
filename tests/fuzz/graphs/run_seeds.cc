// Checks the graphs of a range of seeds, and saves those that fail as assembly.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tests/fuzz/graphs/check.h"
#include "tests/fuzz/graphs/graph_generator.h"

int main(int argc, char** argv) {
  uint32_t first = 0, last = 0;
  if (argc != 4 || !absl::SimpleAtoi(argv[2], &first) || !absl::SimpleAtoi(argv[3], &last)) {
    std::cerr << "usage: run_seeds OUT FIRST LAST\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  uint32_t failures = 0, with_meetings = 0;
  for (uint64_t seed = first; seed <= last; ++seed) {
    const std::string shader = qptr::fuzz::RandomGraphShader(qptr::fuzz::BytesOfSeed(seed));
    const qptr::fuzz::GraphVerdict verdict = qptr::fuzz::CheckGraphShader(shader);
    with_meetings += verdict.meetings > 0 ? 1 : 0;
    if (verdict.failure.empty()) continue;
    ++failures;
    std::cout << "seed " << seed << ": " << verdict.failure << '\n' << std::flush;
    std::filesystem::create_directories(folder);
    std::ofstream(folder / absl::StrCat("graph-", seed, ".spvasm")) << shader;
  }
  std::cout << failures << " failed. In " << with_meetings
            << ", invocations met again at a barrier.\n";
  return failures == 0 ? 0 : 1;
}
