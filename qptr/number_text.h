// Internal: the text of a literal number, which gives back the same bits.

#ifndef QPTR_QPTR_NUMBER_TEXT_H_
#define QPTR_QPTR_NUMBER_TEXT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "qptr/instruction.h"

namespace qptr::ir::internal {

struct NumberFormat {
  enum class Style : uint8_t { kUnsigned, kSigned, kFloat, kBits };

  Style style = Style::kUnsigned;
  uint32_t width = 32;  // At most 64.

  // Of the numbers of a type or, if they are wider than 64 bits, of each of their words.
  static NumberFormat Of(const Instruction& type);

  uint32_t words() const { return width > 32 ? 2 : 1; }
};

// In decimal, unless only hexadecimal can say it. That gives the bits of the words in any format.
std::string PrintNumber(NumberFormat format, Words words);
std::optional<uint64_t> ParseNumber(NumberFormat format, std::string_view text);

}  // namespace qptr::ir::internal

#endif  // QPTR_QPTR_NUMBER_TEXT_H_
