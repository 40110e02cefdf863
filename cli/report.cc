#include "cli/report.h"

#include <cstdint>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace qptr::cli {

std::string Printable(std::string_view text) {
  std::string printable;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    const auto next = static_cast<uint8_t>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == 0xC2 && next >= 0x80 && next < 0xA0) {  // U+0080 to U+009F are controls too.
      absl::StrAppendFormat(&printable, "\\xc2\\x%02x", next);
      ++at;
    } else if (absl::ascii_iscntrl(byte)) {
      absl::StrAppendFormat(&printable, "\\x%02x", byte);
    } else {
      printable += text[at];
    }
  }
  return printable;
}

std::string Format(const Diagnostic& diagnostic, std::string_view path) {
  const std::string module = path == "-" ? "<stdin>" : Printable(path);
  std::string text = diagnostic.file.empty() ? module : Printable(diagnostic.file);
  if (diagnostic.line != 0) absl::StrAppend(&text, ":", diagnostic.line);
  absl::StrAppend(&text, diagnostic.problem == Problem::kWarning ? ": warning: " : ": error: ",
                  diagnostic.problem == Problem::kInternal ? "internal: " : "",
                  Printable(diagnostic.message), "\n");
  if (!diagnostic.instruction.empty()) {
    absl::StrAppend(&text, "    ", Printable(diagnostic.instruction), "\n");
  }
  if (!diagnostic.file.empty()) absl::StrAppend(&text, "  in: ", module, "\n");
  if (!diagnostic.hint.empty())
    absl::StrAppend(&text, "  hint: ", Printable(diagnostic.hint), "\n");
  return text;
}

std::string Format(std::span<const Diagnostic> diagnostics, std::string_view path) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Format(diagnostic, path);
  return text;
}

std::string Format(const Statistics& statistics) {
  std::string text;
  const auto time = [&](std::string_view stage, double seconds) {
    absl::StrAppendFormat(&text, "%-18s %10.3f ms\n", stage, seconds * 1000);
  };
  const auto count = [&](std::string_view what, uint64_t number) {
    absl::StrAppendFormat(&text, "%-18s %10d\n", what, static_cast<int64_t>(number));
  };
  time("read", statistics.read);
  time("lower", statistics.lower);
  time("analyze", statistics.analyze);
  time("legalize", statistics.legalize);
  time("lift", statistics.lift);
  time("write", statistics.write);
  time("validate", statistics.validate);
  count("carriers", statistics.carriers);
  count("tags", statistics.tags);
  count("views", statistics.views);
  count("functions added", statistics.functions_added);
  count("instructions in", statistics.instructions_in);
  count("instructions added", statistics.instructions_out - statistics.instructions_in);
  return text;
}

void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

ExitCode BadUsage(std::string_view subcommand, std::string_view message) {
  Print(Format(
      {.message = std::string(message), .hint = absl::StrCat("see 'qptr ", subcommand, " --help'")},
      "qptr"));
  return kBadUsage;
}

}  // namespace qptr::cli
