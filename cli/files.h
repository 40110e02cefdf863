// Reads and writes whole files. The path "-" is standard input or output.

#ifndef QPTR_CLI_FILES_H_
#define QPTR_CLI_FILES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace qptr::cli {

// On failure, both append the lines to print to `log`.

// Stops once it has more than `limit` bytes, so that the caller can refuse an endless input.
std::optional<std::string> ReadFile(const std::string& path, size_t limit, std::string& log);

// Writes all of `contents`, or leaves the file as it was.
bool WriteFile(const std::string& path, std::string_view contents, std::string& log);

// Writes to standard output, and prints the message itself if that fails.
bool PrintOutput(std::string_view contents);

}  // namespace qptr::cli

#endif  // QPTR_CLI_FILES_H_
