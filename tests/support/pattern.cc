#include "tests/support/pattern.h"

#include <array>
#include <memory>

#include "absl/strings/str_cat.h"
#include "pcre2.h"

namespace qptr::test {
namespace {

absl::Status PatternError(std::string_view pattern, int code) {
  std::array<char, 256> message = {};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return absl::InvalidArgumentError(absl::StrCat("/", pattern, "/: ", message.data()));
}

PCRE2_SPTR Bytes(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

absl::StatusOr<bool> Search(std::string_view pattern, std::string_view text, LetterCase letters) {
  const uint32_t options = PCRE2_MULTILINE | (letters == LetterCase::kAny ? PCRE2_CASELESS : 0);
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  const std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code(
      pcre2_compile(Bytes(pattern), pattern.size(), options, &error, &error_offset, nullptr),
      pcre2_code_free);
  if (code == nullptr) return PatternError(pattern, error);

  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code.get(), nullptr), pcre2_match_data_free);
  const int result = pcre2_match(code.get(), Bytes(text), text.size(), 0, 0, match.get(), nullptr);
  if (result < 0 && result != PCRE2_ERROR_NOMATCH) return PatternError(pattern, result);
  return result >= 0;
}

}  // namespace qptr::test
