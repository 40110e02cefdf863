#include "examples/host/numbers.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <iterator>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace qptr::host {
namespace {

template <typename Float>
std::string Shortest(Float value) {
  char text[32];
  return std::string(text, std::to_chars(text, std::end(text), value).ptr);
}

std::optional<uint64_t> ParseFloat(std::string_view text, size_t size) {
  double wide = 0;
  float single = 0;
  if (!absl::SimpleAtod(text, &wide) || !absl::SimpleAtof(text, &single)) return std::nullopt;
  if (size == 2) return std::bit_cast<uint16_t>(static_cast<_Float16>(wide));
  return size == 4 ? std::bit_cast<uint32_t>(single) : std::bit_cast<uint64_t>(wide);
}

}  // namespace

std::optional<NumberType> NumberType::Named(std::string_view name) {
  for (const Kind kind : {Kind::kSigned, Kind::kUnsigned, Kind::kFloat}) {
    for (size_t size = kind == Kind::kFloat ? 2 : 1; size <= 8; size *= 2) {
      if (name == static_cast<char>(kind) + std::to_string(size * 8)) return NumberType{kind, size};
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> NumberType::Parse(std::string_view text) const {
  if (kind == Kind::kFloat) return ParseFloat(text, size);
  const bool is_negative = kind == Kind::kSigned && absl::ConsumePrefix(&text, "-");
  const bool is_hex = text.starts_with("0x");
  uint64_t magnitude = 0;
  if (!(is_hex ? absl::SimpleHexAtoi(text, &magnitude) : absl::SimpleAtoi(text, &magnitude))) {
    return std::nullopt;
  }
  const uint64_t mask = UINT64_MAX >> (64 - 8 * size);
  // In hex, a signed number may be given as its bits.
  const uint64_t most = is_negative                        ? mask / 2 + 1
                        : kind == Kind::kSigned && !is_hex ? mask / 2
                                                           : mask;
  if (magnitude > most) return std::nullopt;
  return is_negative ? -magnitude & mask : magnitude;
}

std::string NumberType::Format(uint64_t bits) const {
  if (kind == Kind::kUnsigned) return absl::StrCat(bits);
  if (kind == Kind::kSigned) {
    const size_t unused = 64 - 8 * size;
    return absl::StrCat(static_cast<int64_t>(bits << unused) >> unused);
  }
  if (size == 2) return Shortest<float>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  if (size == 4) return Shortest(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return Shortest(std::bit_cast<double>(bits));
}

uint64_t NumberType::Load(std::span<const uint8_t> array, size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &array[index * size], size);
  return bits;
}

}  // namespace qptr::host
