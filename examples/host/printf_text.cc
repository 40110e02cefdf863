#include "examples/host/printf_text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <regex>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "examples/host/numbers.h"

namespace qptr::host {
namespace {

using Bytes = std::span<const uint8_t>;

constexpr NumberType kWord = {.size = 4};

const Reflection::Format* FindFormat(const Reflection::Printf& printf, uint64_t id) {
  const auto found = std::ranges::find(printf.formats, id, &Reflection::Format::id);
  return found == printf.formats.end() ? nullptr : &*found;
}

double AsDouble(uint64_t bits, size_t size) {
  if (size == 8) return std::bit_cast<double>(bits);
  if (size == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const int exponent = static_cast<int>(bits >> 10 & 31), fraction = static_cast<int>(bits & 1023);
  const double magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

// OpenCL C's %[flags][width][.precision][vN][length]conversion.
struct Conversion {
  std::string layout;  // From the % to the precision.
  size_t count = 1;
  std::string length;
  char letter = 0;

  template <typename Number>
  std::string Format(const Number& number, char as) const {
    const std::string spec = layout + as;
    std::string text;
    const bool is_known =
        absl::FormatUntyped(&text, absl::UntypedFormatSpec(spec), {absl::FormatArg(number)});
    return is_known ? text : spec;
  }

  std::string FormatScalar(const Reflection::Printf& printf, uint64_t bits, size_t size) const {
    if (letter == 's') {
      const Reflection::Format* string = FindFormat(printf, bits);
      return Format(std::string_view(string == nullptr ? "" : string->text.c_str()), letter);
    }
    if (letter == 'p') return Format(absl::StrCat("0x", absl::Hex(bits)), 's');
    if (letter == 'c') return Format(static_cast<char>(bits), letter);
    if (letter == 'd' || letter == 'i') {
      const size_t unused = 64 - 8 * size;
      return Format(static_cast<int64_t>(bits << unused) >> unused, letter);
    }
    if (std::string_view("ouxX").find(letter) != std::string_view::npos)
      return Format(bits, letter);
    return Format(AsDouble(bits, size), letter);
  }

  std::string FormatArgument(const Reflection::Printf& printf, Bytes argument) const {
    const size_t room = std::bit_floor(std::min<size_t>(argument.size() / count, 8));
    const size_t size = std::min(room, length == "hh" ? 1 : length == "h" ? 2 : room);
    std::string text;
    for (size_t index = 0; index < count && size != 0; ++index) {
      absl::StrAppend(&text, index == 0 ? "" : ",",
                      FormatScalar(printf, NumberType{.size = size}.Load(argument, index), size));
    }
    return text;
  }
};

std::string FormatRecord(const Reflection::Printf& printf, const Reflection::Format& format,
                         Bytes arguments) {
  static const std::regex pattern(
      R"(%%|(%[-+ #0]*\d*(?:\.\d*)?)(?:v(\d+))?(hh|hl|ll|[hljzt])?([aAcdeEfFgGiopsuxX]))");
  std::string text;
  auto size = format.argument_sizes.begin();
  auto rest = format.text.begin();
  for (std::smatch match; std::regex_search(rest, format.text.end(), match, pattern);
       rest = match[0].second) {
    text += match.prefix();
    if (match[0] == "%%") {
      text += '%';
    } else if (size != format.argument_sizes.end()) {
      Conversion conversion = {.layout = match[1], .length = match[3], .letter = *match[4].first};
      if (!absl::SimpleAtoi(match.str(2), &conversion.count) || conversion.count == 0)
        conversion.count = 1;
      text += conversion.FormatArgument(printf, arguments.first(*size));
      arguments = arguments.subspan(*size++);
    }
  }
  return text.append(rest, format.text.end());
}

}  // namespace

std::string PrintedText(const Reflection::Printf& printf, Bytes buffer) {
  if (buffer.size() < kWord.size) return "";
  const size_t wanted = kWord.Load(buffer, 0) * kWord.size;
  const size_t room = buffer.size() - kWord.size;
  std::string text;
  for (Bytes rest = buffer.subspan(kWord.size, std::min(wanted, room));
       rest.size() >= kWord.size;) {
    const Reflection::Format* format = FindFormat(printf, kWord.Load(rest, 0));
    if (format == nullptr) break;
    rest = rest.subspan(kWord.size);
    const size_t size =
        std::accumulate(format->argument_sizes.begin(), format->argument_sizes.end(), size_t{0});
    if (size > rest.size()) break;
    text += FormatRecord(printf, *format, rest);
    rest = rest.subspan(size);
  }
  return wanted > room ? text + "(the printf buffer is full)\n" : text;
}

}  // namespace qptr::host
