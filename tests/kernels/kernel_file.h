// A test file of this folder: its header, and its compilation. README.md has the format.

#ifndef QPTR_TESTS_KERNELS_KERNEL_FILE_H_
#define QPTR_TESTS_KERNELS_KERNEL_FILE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace qptr::test {

struct KernelFile {
  struct Line {
    std::string key;
    std::string value;
  };

  std::filesystem::path path;
  std::vector<std::string> builds;  // O0, O2, 32 and 32-O0. Assembly has the one build "as".
  std::vector<std::string> modes = {"bindings", "addresses"};
  std::vector<std::string> run_modes = {"bindings", "addresses"};  // Those that are also launched.
  std::vector<std::string> clang_flags = {};
  std::vector<std::string> flags = {};
  std::vector<Line> refusals = {};
  std::vector<Line> patterns = {};  // has, lacks and reflects.
  std::vector<Line> steps = {};     // launch, and what checks one.
};

absl::StatusOr<KernelFile> ReadKernelFile(const std::filesystem::path& path);

// The bytes to give qptr.
absl::StatusOr<std::string> Compile(const KernelFile& file, const std::string& build);

std::vector<std::string> SplitWords(const std::string& text);

}  // namespace qptr::test

#endif  // QPTR_TESTS_KERNELS_KERNEL_FILE_H_
