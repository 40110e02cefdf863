#include "cli/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "cli/report.h"

namespace qptr::cli {
namespace {

// The functions below return an errno value, or 0.

int ReadAll(int file, size_t limit, std::string& contents) {
  char buffer[1 << 16];
  if (struct stat status = {}; fstat(file, &status) == 0) {
    contents.reserve(std::min<size_t>(status.st_size, limit + sizeof buffer));
  }
  while (contents.size() <= limit) {
    const ssize_t count = read(file, buffer, sizeof buffer);
    if (count == 0) break;
    if (count > 0) contents.append(buffer, count);
    if (count < 0 && errno != EINTR) return errno;
  }
  return 0;
}

int ReadPath(const std::string& path, size_t limit, std::string& contents) {
  if (path == "-") return ReadAll(STDIN_FILENO, limit, contents);
  const int file = open(path.c_str(), O_RDONLY);
  if (file < 0) return errno;
  const int error = ReadAll(file, limit, contents);
  close(file);
  return error;
}

int WriteAll(int file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(file, contents.data(), contents.size());
    if (count >= 0) contents.remove_prefix(count);
    if (count < 0 && errno != EINTR) return errno;
  }
  return 0;
}

int WriteAndClose(int file, std::string_view contents) {
  const int error = WriteAll(file, contents);
  return close(file) != 0 && error == 0 ? errno : error;
}

// Writes a new file beside `path`, and gives it that name only when it is whole.
int Replace(const std::filesystem::path& path, std::string_view contents, mode_t mode) {
  static std::atomic<uint64_t> serial = 0;
  std::filesystem::path draft;
  int file = -1;
  do {
    draft = path.parent_path() / absl::StrCat(".qptr-", getpid(), "-", serial++);
    file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  } while (file < 0 && errno == EEXIST);
  if (file < 0) return errno;

  fchmod(file, mode);  // Not every file system has modes.
  int error = WriteAndClose(file, contents);
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(draft.c_str());
  return error;
}

// For a link, a device or a pipe, which must stay what it is.
int WriteThrough(const std::string& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT, 0666);
  return file < 0 ? errno : WriteAndClose(file, contents);
}

bool IsStandardOutput(const struct stat& file) {
  struct stat output = {};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

int WritePath(const std::string& path, std::string_view contents) {
  if (path == "-") return WriteAll(STDOUT_FILENO, contents);
  // A new file has nothing to spoil. Writing it in place spares a batch's threads a lock on the
  // folder.
  if (const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666); file >= 0) {
    const int error = WriteAndClose(file, contents);
    if (error != 0) unlink(path.c_str());
    return error;
  }
  if (errno != EEXIST) return errno;
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) {
    return errno == ENOENT ? WriteThrough(path, contents) : errno;  // A link that dangles.
  }
  if (IsStandardOutput(status)) return WriteAll(STDOUT_FILENO, contents);
  if (!S_ISREG(status.st_mode)) return WriteThrough(path, contents);
  if (access(path.c_str(), W_OK) != 0) return errno;
  std::error_code error;
  const std::filesystem::path behind_links = std::filesystem::canonical(path, error);
  return error ? error.value() : Replace(behind_links, contents, status.st_mode & 0777);
}

std::string Failure(std::string_view verb, std::string_view path, int error) {
  const std::string cause = error == EISDIR ? "it is a folder (directory), not a file"
                                            : std::generic_category().message(error);
  return Format({.message = absl::StrCat("cannot ", verb, ": ", cause)}, path);
}

}  // namespace

std::optional<std::string> ReadFile(const std::string& path, size_t limit, std::string& log) {
  std::string contents;
  const int error = ReadPath(path, limit, contents);
  if (error == 0) return contents;
  log += Failure("read", path, error);
  return std::nullopt;
}

bool WriteFile(const std::string& path, std::string_view contents, std::string& log) {
  const int error = WritePath(path, contents);
  if (error != 0) log += Failure("write", path == "-" ? "<stdout>" : path, error);
  return error == 0;
}

bool PrintOutput(std::string_view contents) {
  std::string log;
  const bool written = WriteFile("-", contents, log);
  Print(log);
  return written;
}

}  // namespace qptr::cli
