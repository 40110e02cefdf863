#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "tools/cpp/runfiles/runfiles.h"

namespace qptr::test {

namespace fs = std::filesystem;

absl::StatusOr<fs::path> Runfile(const std::string& path) {
  using bazel::tools::cpp::runfiles::Runfiles;
  std::error_code code;
  const fs::path program = fs::read_symlink("/proc/self/exe", code);
  std::string error;
  const std::unique_ptr<Runfiles> runfiles(Runfiles::Create(program.string(), &error));
  if (runfiles == nullptr) return absl::NotFoundError(error);
  fs::path location = runfiles->Rlocation(path);
  if (!fs::exists(location, code)) return absl::NotFoundError(path + " is not a data dependency");
  return location;
}

absl::StatusOr<std::vector<fs::path>> ListDataFiles(const std::string& folder) {
  const absl::StatusOr<fs::path> root = Runfile("qptr/" + folder);
  if (!root.ok()) return root.status();
  std::vector<fs::path> files;
  std::error_code code;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*root, code)) {
    if (entry.is_regular_file(code)) files.push_back(entry.path());
  }
  if (files.empty()) return absl::NotFoundError(folder + " holds no files");
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::NotFoundError("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

absl::Status WriteFile(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return file ? absl::OkStatus() : absl::UnavailableError("cannot write " + path.string());
}

std::string TestName(const fs::path& path) {
  std::string name = path.stem().string();
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

void EnterUsersFolder() {
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) fs::current_path(folder);
}

}  // namespace qptr::test
