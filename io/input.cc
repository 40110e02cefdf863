#include "io/input.h"

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "qptr/reader.h"

namespace qptr {
namespace {

constexpr std::string_view kLittleEndianMagic = "\x03\x02\x23\x07";
constexpr std::string_view kBigEndianMagic = "\x07\x23\x02\x03";
constexpr size_t kHeaderBytes = 20;

ir::Diagnostics CutOff(size_t bytes, std::string_view where) {
  return {{.message = absl::StrCat("the module is cut off: it ends ", where, ", at byte ", bytes)}};
}

}  // namespace

bool IsBinary(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 4);
  return !start.empty() &&
         (kLittleEndianMagic.starts_with(start) || kBigEndianMagic.starts_with(start));
}

ir::Diagnostics ReadBinary(std::string_view bytes, ir::Module& module) {
  if (bytes.size() < kHeaderBytes) return CutOff(bytes.size(), "inside its header");
  if (bytes.size() % 4 != 0) return CutOff(bytes.size(), "inside a word");
  module.input.resize(bytes.size() / 4);
  std::memcpy(module.input.data(), bytes.data(), bytes.size());
  return ir::ReadOwnInput(module);
}

ir::Diagnostics CheckText(std::string_view bytes) {
  if (absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(bytes)).empty()) {
    return {{.message = "the input is empty"}};
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return {{.message = "the input is UTF-16 or UTF-32 text", .hint = "save it as UTF-8"}};
  }
  if (absl::StrContains(bytes, '\0')) {
    return {{.message = "the input is not SPIR-V: it has NUL bytes, so is no text, and lacks "
                        "the magic number of a binary module"}};
  }
  if (absl::StrContains(bytes, '\r') && !absl::StrContains(bytes, '\n')) {
    return {{.message = "the input's lines end in CR alone", .hint = "end them in LF or CRLF"}};
  }
  return {};
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace qptr
