#ifndef QPTR_TESTS_SUPPORT_GOLDEN_H_
#define QPTR_TESTS_SUPPORT_GOLDEN_H_

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace qptr::test {

// A test in one text file:
//
//   ; run: ARGUMENTS
//   INPUT
//   ; --- expected ---
//   OUTPUT
//
// A new test may stop after its input, and have the rest written by --update.
struct GoldenFile {
  static absl::StatusOr<GoldenFile> Load(const std::filesystem::path& path);

  // Returns an error with a diff unless `actual` is the expected output. Output that does not end
  // in a line break is given one, here and in Update.
  absl::Status Check(std::string_view actual) const;

  // Rewrites the file so that it expects `actual`.
  absl::Status Update(std::string_view actual) const;

  std::filesystem::path path;
  std::vector<std::string> arguments;
  std::string input;  // With the `run` line, so that line numbers are those of the file.
  std::string expected;
};

using GoldenFunction = std::function<std::string(const GoldenFile&)>;

// The whole of a test program's main: one GoogleTest test for each data file under `folder`, such
// as "tests/files", which compares what `produce` returns with what the file expects. With the
// argument --update, it rewrites the files in the source tree instead.
int RunGoldenTests(int argc, char** argv, const std::string& folder, const GoldenFunction& produce);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_GOLDEN_H_
