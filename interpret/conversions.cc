#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "interpret/arithmetic.h"

namespace qptr::interpret {
namespace {

using ir::Op;
using Mode = spv::FPRoundingMode;

long double RoundToInteger(long double number, Mode mode) {
  if (mode == Mode::RTE) return std::nearbyint(number);
  if (mode == Mode::RTP) return std::ceil(number);
  return mode == Mode::RTN ? std::floor(number) : std::trunc(number);
}

// What a conversion takes and gives.
enum Number : uint8_t { kUnsigned, kSigned, kFloat };
struct Conversion {
  Op op;
  Number from, to;
  bool saturates = false;
};

constexpr Conversion kConversions[] = {
    {Op::ConvertFToU, kFloat, kUnsigned},
    {Op::ConvertFToS, kFloat, kSigned},
    {Op::ConvertSToF, kSigned, kFloat},
    {Op::ConvertUToF, kUnsigned, kFloat},
    {Op::UConvert, kUnsigned, kUnsigned},
    {Op::SConvert, kSigned, kSigned},
    {Op::FConvert, kFloat, kFloat},
    {Op::SatConvertSToU, kSigned, kUnsigned, true},
    {Op::SatConvertUToS, kUnsigned, kSigned, true},
};

}  // namespace

uint64_t EncodeRounded(long double number, uint32_t width, Mode mode) {
  if (!std::isfinite(number) || number == 0) return EncodeFloat(number, width);
  const int fraction = width == 64 ? 52 : width == 32 ? 23 : 10;
  const int bias = width == 64 ? 1023 : width == 32 ? 127 : 15;
  const int last_place = std::max(std::ilogb(number), 1 - bias) - fraction;
  const uint64_t bits = EncodeFloat(
      std::ldexp(RoundToInteger(std::ldexp(number, -last_place), mode), last_place), width);
  const bool may_overflow = mode == Mode::RTE || mode == (number > 0 ? Mode::RTP : Mode::RTN);
  return std::isinf(DecodeFloat(bits, width)) && !may_overflow ? bits - 1 : bits;
}

bool ComputeConversion(const Operation& operation) {
  const Conversion* conversion = std::ranges::find(kConversions, operation.op, &Conversion::op);
  if (conversion == std::end(kConversions)) return false;
  const ir::Module& module = operation.registers.program->module;
  const ir::Id id = operation.instruction.result;
  const bool saturates =
      conversion->saturates || module.Has(id, ir::Decoration::SaturatedConversion);
  const std::optional<uint32_t> rounding = module.Find(id, ir::Decoration::FPRoundingMode);
  if (!saturates && (!rounding || (conversion->from != kFloat && conversion->to != kFloat)))
    return false;
  const Mode mode = rounding                   ? static_cast<Mode>(*rounding)
                    : conversion->to == kFloat ? Mode::RTE
                                               : Mode::RTZ;

  const Value source = operation[0];
  const Value& result = operation.result;
  const long double range = std::ldexp(1.0L, static_cast<int>(result.width));
  const long double least = conversion->to == kSigned ? -range / 2 : 0,
                    greatest = least + (range - 1);
  for (size_t i = 0; i < result.size(); ++i) {
    long double number = source.Unsigned(i);
    if (conversion->from == kSigned) number = source.Signed(i);
    if (conversion->from == kFloat) number = source.Float(i);
    if (conversion->to == kFloat) {
      result.Set(i, EncodeRounded(number, result.width, mode));
      continue;
    }
    number = RoundToInteger(number, mode);
    if (saturates) number = std::isnan(number) ? 0 : std::clamp(number, least, greatest);
    const bool fits = number >= least && number <= greatest;
    result.Set(i,
               fits ? static_cast<uint64_t>(static_cast<__int128>(number)) : operation.undefined);
  }
  return true;
}

}  // namespace qptr::interpret
