#include "kernel/library_conversions.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "kernel/library_integers.h"
#include "qptr/named_operands.h"

namespace qptr::ir::library {
namespace {

using Rounding = spv::FPRoundingMode;

// What a conversion takes, or gives.
enum class Kind : uint8_t { kFloat, kSigned, kUnsigned };

struct Kinds {
  Kind from;
  Kind to;
};

std::optional<Kinds> KindsOf(Op op) {
  using enum Kind;
  switch (op) {
    case Op::FConvert:
      return Kinds{kFloat, kFloat};
    case Op::ConvertFToS:
      return Kinds{kFloat, kSigned};
    case Op::ConvertFToU:
      return Kinds{kFloat, kUnsigned};
    case Op::ConvertSToF:
      return Kinds{kSigned, kFloat};
    case Op::ConvertUToF:
      return Kinds{kUnsigned, kFloat};
    case Op::SConvert:
      return Kinds{kSigned, kSigned};
    case Op::UConvert:
      return Kinds{kUnsigned, kUnsigned};
    case Op::SatConvertSToU:
      return Kinds{kSigned, kUnsigned};
    case Op::SatConvertUToS:
      return Kinds{kUnsigned, kSigned};
    default:
      return std::nullopt;
  }
}

// The bits of an integer that are not its sign.
uint32_t ValueBits(uint32_t width, Kind kind) { return kind == Kind::kSigned ? width - 1 : width; }

Id SaturateInteger(Emitter& e, Id value, uint32_t to_width, Kinds kinds) {
  const uint32_t width = e.WidthOf(value);
  const uint32_t kept = ValueBits(to_width, kinds.to);
  const bool is_signed = kinds.from == Kind::kSigned;
  const bool narrows = kept < ValueBits(width, kinds.from);
  if (narrows) value = Minimum(e, value, e.Mask(width, 0, kept), is_signed);
  if (is_signed && kinds.to == Kind::kUnsigned) {
    value = Maximum(e, value, e.Integer(width, 0), true);
  } else if (is_signed && narrows) {
    value = Maximum(e, value, e.Mask(width, kept, width), true);
  }
  return e.ToWidth(to_width, value, is_signed);
}

Id RoundToWhole(Emitter& e, Id value, Rounding mode) {
  if (mode == Rounding::RTZ) return value;  // The conversion does that.
  if (mode == Rounding::RTE) return e.Extended(GLSLstd450RoundEven, {value});
  return e.Extended(mode == Rounding::RTP ? GLSLstd450Ceil : GLSLstd450Floor, {value});
}

Id FloatToInteger(Emitter& e, Id value, uint32_t width, Kind kind, bool saturates) {
  const bool is_signed = kind == Kind::kSigned;
  const Op op = is_signed ? Op::ConvertFToS : Op::ConvertFToU;
  if (!saturates) return e.Emit(op, e.Uint(width), {value});
  const uint32_t float_width = e.WidthOf(value);
  const auto bits = static_cast<int>(ValueBits(width, kind));
  if (bits < std::numeric_limits<float>::digits) {
    // Both limits are floats, and NMax makes a NaN the lower one.
    const double limit = std::ldexp(1.0, bits);
    if (is_signed)
      value = e.Choose(e.Emit(Op::IsNan, e.Bool(), {value}), e.Real(float_width, 0), value);
    value = e.Extended(GLSLstd450NMax, {value, e.Real(float_width, is_signed ? -limit : 0)});
    return e.Emit(op, e.Uint(width),
                  {e.Extended(GLSLstd450NMin, {value, e.Real(float_width, limit - 1)})});
  }
  const double end = float_width == 32 && bits >= std::numeric_limits<float>::max_exponent
                         ? std::numeric_limits<double>::infinity()
                         : std::ldexp(1.0, bits);
  const Id is_high = e.Test(Op::FOrdGreaterThanEqual, value, e.Real(float_width, end));
  const Id is_low = e.Test(Op::FOrdLessThanEqual, value, e.Real(float_width, is_signed ? -end : 0));
  // Converting what does not fit is undefined, even if the result is not used.
  const Id is_beyond = e.Test(Op::LogicalOr, is_high, is_low);
  const Id is_unfit = e.Test(Op::LogicalOr, is_beyond, e.Emit(Op::IsNan, e.Bool(), {value}));
  Id result = e.Emit(op, e.Uint(width), {e.Choose(is_unfit, e.Real(float_width, 0), value)});
  if (is_signed) result = e.Choose(is_low, e.Mask(width, bits, width), result);
  return e.Choose(is_high, e.Mask(width, 0, bits), result);
}

// Rounds to `digits` bits while it is an integer, so that the device has nothing to round.
Id IntegerToFloat(Emitter& e, Id value, Kind kind, Id type, uint32_t digits, Rounding mode) {
  const uint32_t width = e.WidthOf(value);
  const bool is_signed = kind == Kind::kSigned;
  if (width <= digits) return e.Emit(is_signed ? Op::ConvertSToF : Op::ConvertUToF, type, {value});
  const Id is_negative =
      is_signed ? e.IsNegative(value) : e.Global(Op::ConstantFalse, e.Bool(), {});
  const Id magnitude = is_signed ? Magnitude(e, value) : value;
  const Id excess = e.DoWith(Op::ISub, HighestBit(e, magnitude), digits - 1);
  const Id dropped = e.ToWidth(width, Maximum(e, excess, e.Constant(0), true));
  const Id unit = e.Do(Op::ShiftLeftLogical, e.Integer(width, 1), dropped);
  const Id rest = e.Do(Op::BitwiseAnd, magnitude, e.DoWith(Op::ISub, unit, 1));
  const Id kept = e.Do(Op::ISub, magnitude, rest);
  Id result = e.Emit(Op::ConvertUToF, type, {kept});
  if (mode != Rounding::RTZ) {
    Id goes_up = 0;
    if (mode == Rounding::RTE) {
      const Id odd = e.DoWith(Op::BitwiseAnd, e.Do(Op::ShiftRightLogical, kept, dropped), 1);
      goes_up = e.Test(Op::UGreaterThan, e.Do(Op::IAdd, e.Do(Op::IAdd, rest, rest), odd), unit);
    } else {
      const Id outward = mode == Rounding::RTN ? is_negative : e.Do(Op::LogicalNot, is_negative);
      goes_up = e.Test(Op::LogicalAnd, outward, e.TestWith(Op::INotEqual, rest, 0));
    }
    const Id next = e.Do(Op::FAdd, result, e.Emit(Op::ConvertUToF, type, {unit}));
    result = e.Choose(goes_up, next, result);
  }
  return is_signed ? e.Choose(is_negative, e.Do(Op::FNegate, result), result) : result;
}

Id FloatToFloat(Emitter& e, Id value, const Numbers& to, Rounding mode) {
  const uint32_t width = e.WidthOf(value);
  if (to.width == width) return value;
  if (to.width > width) return e.Emit(Op::FConvert, to.scalar, {value});
  if (to.width == 16) return e.FromBits(to.scalar, HalfBits(e, value, mode));
  return e.FromBits(to.scalar, e.Call("float_bits", 64, {value, e.Constant(Word(mode))}));
}

}  // namespace

bool IsSpecialConversion(const Module& module, const Instruction& instruction) {
  if (instruction.op == Op::SatConvertSToU || instruction.op == Op::SatConvertUToS) return true;
  return KindsOf(instruction.op) &&
         (module.Has(instruction.result, Decoration::FPRoundingMode) ||
          module.Has(instruction.result, Decoration::SaturatedConversion));
}

Id Convert(Emitter& e, const Instruction& conversion) {
  const Module& module = e.module();
  const Kinds kinds = *KindsOf(conversion.op);
  const Id operand = as::Unary(conversion).operand();
  const Numbers from = e.NumbersOf(operand);
  const Numbers to(module, conversion.type);
  const auto fits = [](const Numbers& type, Kind kind) {
    return kind == Kind::kFloat ? type.is_float : type.is_integer;
  };
  if (!fits(from, kinds.from) || !fits(to, kinds.to) || from.count != to.count) return 0;
  const auto mode =
      static_cast<Rounding>(module.Find(conversion.result, Decoration::FPRoundingMode)
                                .value_or(Word(to.is_float ? Rounding::RTE : Rounding::RTZ)));
  const bool saturates = conversion.op == Op::SatConvertSToU ||
                         conversion.op == Op::SatConvertUToS ||
                         module.Has(conversion.result, Decoration::SaturatedConversion);
  return e.Join(conversion.type, [&](uint32_t lane) {
    const Id value = e.Lane(operand, lane);
    if (from.is_float && to.is_float) return FloatToFloat(e, value, to, mode);
    if (from.is_float) {
      const Id whole = RoundToWhole(e, PromoteHalf(e, value), mode);
      return FloatToInteger(e, whole, to.width, kinds.to, saturates);
    }
    if (to.is_float) {
      const uint32_t digits = to.width == 16 ? 11 : to.width == 32 ? 24 : 53;
      const Id type = to.width == 16 ? e.Float(32) : to.scalar;
      return FloatToFloat(e, IntegerToFloat(e, value, kinds.from, type, digits, mode), to, mode);
    }
    return saturates ? SaturateInteger(e, value, to.width, kinds)
                     : e.ToWidth(to.width, value, kinds.from == Kind::kSigned);
  });
}

Id HalfBits(Emitter& e, Id value, Rounding mode) {
  return e.Call("half_bits", e.WidthOf(value), {value, e.Constant(Word(mode))});
}

Id PromoteHalf(Emitter& e, Id value) {
  const Numbers type = e.NumbersOf(value);
  return type.is_float && type.width == 16 ? e.Emit(Op::FConvert, e.Float(32), {value}) : value;
}

Id Demote(Emitter& e, Id type, Id value) {
  const Numbers to(e.module(), type);
  return to.is_float ? FloatToFloat(e, value, to, Rounding::RTE) : value;
}

}  // namespace qptr::ir::library
