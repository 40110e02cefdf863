#include "tests/kernels/kernel_file.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace qptr::test {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// The lines of the comment that starts the file, other than its prose.
std::vector<KernelFile::Line> HeaderLines(std::string_view source, std::string_view comment) {
  std::vector<KernelFile::Line> lines;
  for (std::string_view line : absl::StrSplit(source, '\n')) {
    if (!absl::ConsumePrefix(&line, comment)) break;
    if (line.starts_with("   ") && !lines.empty()) {
      std::string& value = lines.back().value;
      absl::StrAppend(&value, value.ends_with(',') ? "" : " ", absl::StripAsciiWhitespace(line));
      continue;
    }
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(absl::StripAsciiWhitespace(line), absl::MaxSplits(": ", 1));
    if (!parts.second.empty() && std::ranges::all_of(parts.first, absl::ascii_islower)) {
      lines.push_back({std::string(parts.first), std::string(parts.second)});
    }
  }
  return lines;
}

absl::Status Take(KernelFile::Line line, KernelFile& file) {
  const std::vector<std::string> words = SplitWords(line.value);
  const auto all_among = [&](std::initializer_list<std::string_view> known) {
    return std::ranges::all_of(words,
                               [&](const std::string& word) { return IsOneOf(word, known); });
  };
  if (line.key == "builds" && all_among({"O0", "O2", "32", "32-O0"})) {
    file.builds = words;
  } else if (IsOneOf(line.key, {"modes", "runs"}) && all_among({"bindings", "addresses"})) {
    (line.key == "modes" ? file.modes : file.run_modes) = words;
  } else if (IsOneOf(line.key, {"clang", "flags"})) {
    std::vector<std::string>& flags = line.key == "clang" ? file.clang_flags : file.flags;
    flags.insert(flags.end(), words.begin(), words.end());
  } else if (line.key == "refuse") {
    file.refusals.push_back(std::move(line));
  } else if (IsOneOf(line.key, {"has", "lacks", "reflects"})) {
    file.patterns.push_back(std::move(line));
  } else if (line.key == "launch" ||
             (IsOneOf(line.key, {"expect", "trap", "prints"}) && !file.steps.empty())) {
    file.steps.push_back(std::move(line));
  } else {
    return absl::InvalidArgumentError(absl::StrCat("a bad line: ", line.key, ": ", line.value));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> SplitWords(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

absl::StatusOr<KernelFile> ReadKernelFile(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> source = ReadFile(path);
  if (!source.ok()) return source.status();
  const bool is_assembly = path.extension() == ".spvasm";
  KernelFile file{.path = path, .builds = SplitWords(is_assembly ? "as" : "O0 O2")};
  for (KernelFile::Line& line : HeaderLines(*source, is_assembly ? ";" : "//")) {
    if (absl::Status status = Take(std::move(line), file); !status.ok()) return status;
  }
  if (file.refusals.empty() == (file.patterns.empty() && file.steps.size() < 2)) {
    return absl::InvalidArgumentError("a file checks either a refusal or the output");
  }
  return file;
}

absl::StatusOr<std::string> Compile(const KernelFile& file, const std::string& build) {
  if (file.path.extension() == ".spvasm") return ReadFile(file.path);
  const absl::StatusOr<std::filesystem::path> clang = Runfile(QPTR_CLANG);
  if (!clang.ok()) return clang.status();
  const std::string target = absl::StrCat("--target=spirv", build.starts_with("32") ? "32" : "64",
                                          file.path.extension() == ".cl" ? "" : "-intel");
  std::vector<std::string> command = {*clang,
                                      "--no-default-config",
                                      "-nostdlibinc",
                                      target,
                                      build.ends_with("O0") ? "-O0" : "-O2",
                                      "-c",
                                      file.path,
                                      "-o",
                                      "-"};
  command.insert(command.end(), file.clang_flags.begin(), file.clang_flags.end());
  const ScratchFile output;
  const absl::StatusOr<pid_t> process = Spawn(std::move(command), {{output.descriptor(), 1}});
  if (!process.ok()) return process.status();
  if (const absl::Status status = Wait(*process); !status.ok()) {
    return absl::UnknownError(absl::StrCat("clang failed with ", status.message()));
  }
  return ReadFile(output.path());
}

}  // namespace qptr::test
