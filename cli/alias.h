// qptr analyze IN --alias=A,B.

#ifndef QPTR_CLI_ALIAS_H_
#define QPTR_CLI_ALIAS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "api/qptr.h"

namespace qptr::cli {

enum class AliasFormat : uint8_t { kText, kJson };

// The answer for each two of `pointers`, which are as --alias takes them. Diagnostics go to `log`.
std::optional<std::string> AnswerAliases(std::string_view module, std::string_view path,
                                         const Options& options,
                                         std::span<const std::string> pointers, AliasFormat format,
                                         std::string& log);

}  // namespace qptr::cli

#endif  // QPTR_CLI_ALIAS_H_
