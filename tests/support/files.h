#ifndef QPTR_TESTS_SUPPORT_FILES_H_
#define QPTR_TESTS_SUPPORT_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace qptr::test {

// Locates a data dependency of this program by a path such as "qptr/tests/cases". Works under
// `bazel test`, under `bazel run` and from bazel-bin.
absl::StatusOr<std::filesystem::path> Runfile(const std::string& path);

// The files under a folder of this repository, such as "tests/cases", that are data dependencies
// of this program, sorted. To find none is an error, since tests over them would pass vacuously.
absl::StatusOr<std::vector<std::filesystem::path>> ListDataFiles(const std::string& folder);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content);

// The file's stem as a GoogleTest name: "a/seed-null.spvasm" gives "seed_null".
std::string TestName(const std::filesystem::path& path);

// `bazel run` starts a program in its runfiles. This goes back to where the user was.
void EnterUsersFolder();

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_FILES_H_
