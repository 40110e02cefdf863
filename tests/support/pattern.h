#ifndef QPTR_TESTS_SUPPORT_PATTERN_H_
#define QPTR_TESTS_SUPPORT_PATTERN_H_

#include <string_view>

#include "absl/status/statusor.h"

namespace qptr::test {

enum class LetterCase { kExact, kAny };

// Whether the Perl-style pattern matches somewhere in the text. ^ and $ match at every line.
absl::StatusOr<bool> Search(std::string_view pattern, std::string_view text, LetterCase letters);

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_PATTERN_H_
