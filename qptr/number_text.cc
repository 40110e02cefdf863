#include "qptr/number_text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "qptr/named_operands.h"

namespace qptr::ir::internal {
namespace {

using Style = NumberFormat::Style;

constexpr uint32_t kHalfSign = 0x8000, kHalfInfinity = 0x7C00;
constexpr int kHalfFractionBits = 10, kHalfMinExponent = -14;

uint64_t LowBits(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// Infinities and NaNs come out as finite numbers that no half can hold.
float FromHalf(uint32_t bits) {
  const int exponent = std::max<int>((bits & kHalfInfinity) >> kHalfFractionBits, 1) - 1;
  const uint32_t significand = (bits & (kHalfSign - 1)) - (exponent << kHalfFractionBits);
  const float size =
      std::ldexp(static_cast<float>(significand), exponent + kHalfMinExponent - kHalfFractionBits);
  return (bits & kHalfSign) != 0 ? -size : size;
}

std::optional<uint64_t> ToHalf(double value) {
  const int exponent =
      std::max(value == 0 ? kHalfMinExponent : std::ilogb(value), kHalfMinExponent);
  const uint64_t bits = std::llrint(std::ldexp(std::abs(value), kHalfFractionBits - exponent)) +
                        ((exponent - kHalfMinExponent) << kHalfFractionBits);
  if (bits >= kHalfInfinity) return std::nullopt;
  return bits | (std::signbit(value) ? kHalfSign : 0);
}

template <typename Number, typename... Base>
std::optional<Number> FromChars(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

template <typename Float>
std::string Shortest(Float value) {
  char text[32];
  return std::string(text, std::to_chars(std::begin(text), std::end(text), value).ptr);
}

std::string Decimal(NumberFormat format, uint64_t bits) {
  if (format.style == Style::kSigned) {
    return absl::StrCat(format.words() == 1 ? static_cast<int32_t>(bits)
                                            : static_cast<int64_t>(bits));
  }
  if (format.style != Style::kFloat) return absl::StrCat(bits);
  if (format.width == 64) return Shortest(std::bit_cast<double>(bits));
  const auto word = static_cast<uint32_t>(bits);
  return Shortest(format.width == 32 ? std::bit_cast<float>(word) : FromHalf(word));
}

std::optional<uint64_t> ParseFloat(uint32_t width, std::string_view text) {
  if (width == 32) {
    const auto value = FromChars<float>(text);
    if (!value || !std::isfinite(*value)) return std::nullopt;
    return std::bit_cast<uint32_t>(*value);
  }
  const auto value = FromChars<double>(text);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return width == 64 ? std::bit_cast<uint64_t>(*value) : ToHalf(*value);
}

}  // namespace

NumberFormat NumberFormat::Of(const Instruction& type) {
  const uint32_t width = as::NumberType(type).width();
  if (type.op != Op::TypeInt && type.op != Op::TypeFloat) return {};
  if (width == 0 || width > 64) return {Style::kBits, 32};
  if (type.op == Op::TypeInt) return {type[1] != 0 ? Style::kSigned : Style::kUnsigned, width};
  const bool ieee = type.count == 1 && (width == 16 || width == 32 || width == 64);
  return {ieee ? Style::kFloat : Style::kBits, width};
}

std::string PrintNumber(NumberFormat format, Words words) {
  const uint64_t bits = words[0] | (format.words() == 2 ? uint64_t{words[1]} << 32 : 0);
  std::string decimal = Decimal(format, bits);
  if (ParseNumber(format, decimal) == bits) return decimal;
  return absl::StrCat("0x", absl::Hex(bits));
}

std::optional<uint64_t> ParseNumber(NumberFormat format, std::string_view text) {
  const uint64_t word_mask = LowBits(32 * format.words());
  if (text.starts_with("0x")) {
    const auto bits = FromChars<uint64_t>(text.substr(2), 16);
    return bits <= word_mask ? bits : std::nullopt;
  }
  switch (format.style) {
    case Style::kUnsigned: {
      const auto value = FromChars<uint64_t>(text);
      return value <= LowBits(format.width) ? value : std::nullopt;
    }
    case Style::kSigned: {
      const auto value = FromChars<int64_t>(text);
      const auto largest = static_cast<int64_t>(LowBits(format.width - 1));
      if (!value || *value > largest || *value < -largest - 1) return std::nullopt;
      return static_cast<uint64_t>(*value) & word_mask;
    }
    case Style::kFloat:
      return ParseFloat(format.width, text);
    case Style::kBits:
      break;
  }
  return std::nullopt;
}

}  // namespace qptr::ir::internal
