// peak_memory TOOL MODULE WARM_UP_MODULE
//
// Prints by how many bytes the process's resident memory rises while the tool takes a binary module
// from the file to words. The small module goes first, so that loading code is not counted.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "bench/workloads.h"

namespace qptr::bench {
namespace {

// Unlike getrusage's, the peak in this file does not start from the parent's.
uint64_t StatusBytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

bool RunOnFile(Workload& workload, const char* path) {
  std::error_code code;
  const uintmax_t bytes = std::filesystem::file_size(path, code);
  if (code) return false;
  std::vector<uint32_t> input(bytes / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(input.data()), bytes / 4 * 4);
  std::vector<uint32_t> output;
  return workload.Run(input, output).ok();
}

int Measure(Tool tool, const char* module, const char* warm_up) {
  const auto workload = Workload::ForShapes(tool);
  if (!RunOnFile(*workload, warm_up)) return 1;
  const uint64_t before = StatusBytes("VmRSS:");
  if (!RunOnFile(*workload, module)) return 1;
  std::cout << StatusBytes("VmHWM:") - before << '\n';
  return 0;
}

}  // namespace
}  // namespace qptr::bench

int main(int argc, char** argv) {
  for (const qptr::bench::Tool tool : qptr::bench::kTools) {
    if (argc == 4 && ToolName(tool) == argv[1]) return qptr::bench::Measure(tool, argv[2], argv[3]);
  }
  std::cerr << "usage: peak_memory TOOL MODULE WARM_UP_MODULE\n";
  return 2;
}
