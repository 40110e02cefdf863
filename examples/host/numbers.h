// Numbers of the kernels' scalar types, as text and as bytes.

#ifndef QPTR_EXAMPLES_HOST_NUMBERS_H_
#define QPTR_EXAMPLES_HOST_NUMBERS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace qptr::host {

struct NumberType {
  enum class Kind : char { kSigned = 'i', kUnsigned = 'u', kFloat = 'f' };

  Kind kind = Kind::kUnsigned;
  size_t size = 1;  // In bytes.

  // i8 to i64, u8 to u64, or f16 to f64.
  static std::optional<NumberType> Named(std::string_view name);

  // The bits of a decimal or 0x number, or of inf or nan. Nothing if the type cannot hold it.
  std::optional<uint64_t> Parse(std::string_view text) const;
  // A float gets the fewest digits that tell it from its neighbours.
  std::string Format(uint64_t bits) const;

  uint64_t Load(std::span<const uint8_t> array, size_t index) const;
};

}  // namespace qptr::host

#endif  // QPTR_EXAMPLES_HOST_NUMBERS_H_
