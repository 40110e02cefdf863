#include "kernel/library_integers.h"

#include <bit>
#include <cstdint>

namespace qptr::ir::library {
namespace {

// Other widths must keep to core instructions, which the `widths` pass knows.
bool IsVulkanWidth(uint32_t width) {
  return width >= 8 && width <= 64 && std::has_single_bit(width);
}

Id Less(Emitter& e, Id a, Id b, bool is_signed) {
  return e.Test(is_signed ? Op::SLessThan : Op::ULessThan, a, b);
}

Id ShiftRight(Emitter& e, Id value, uint32_t bits, bool is_signed) {
  if (bits == 0) return value;
  return e.DoWith(is_signed ? Op::ShiftRightArithmetic : Op::ShiftRightLogical, value, bits);
}

Id WordOf(Emitter& e, Id value, uint32_t first_bit) {
  return e.ToWidth(32, ShiftRight(e, value, first_bit, false));
}

Id TrailingZeros(Emitter& e, Id value) {
  const uint32_t width = e.WidthOf(value);
  Id count = e.Constant(width);
  for (uint32_t word = (width + 31) / 32; word-- > 0;) {
    // FindILsb gives -1 for zero, which stays the largest number.
    const Id lowest = e.Extended(GLSLstd450FindILsb, {WordOf(e, value, 32 * word)});
    count = Minimum(e, e.Apply(Op::BitwiseOr, lowest, 32 * word), count, false);
  }
  return e.ToWidth(width, count);
}

Id RotateLeft(Emitter& e, Id value, Id amount) {
  const uint32_t width = e.WidthOf(value);
  const auto wrap = [&](Id bits) {
    return std::has_single_bit(width) ? e.DoWith(Op::BitwiseAnd, bits, width - 1)
                                      : e.DoWith(Op::UMod, bits, width);
  };
  const Id left = wrap(amount);
  const Id right = wrap(e.Do(Op::ISub, e.Integer(width, width), left));
  const Id high = e.Do(Op::ShiftLeftLogical, value, left);
  return e.Do(Op::BitwiseOr, high, e.Do(Op::ShiftRightLogical, value, right));
}

// The least signed number if `value` is negative, and else the greatest.
Id LimitOfSign(Emitter& e, Id value) {
  const uint32_t width = e.WidthOf(value);
  const Id sign = ShiftRight(e, value, width - 1, true);
  return e.Do(Op::BitwiseXor, sign, e.Mask(width, 0, width - 1));
}

Id SaturateSigned(Emitter& e, Op op, Id a, Id b) {
  const Id wrapped = e.Do(op, a, b);
  const Id should_fall = e.TestWith(op == Op::IAdd ? Op::SLessThan : Op::SGreaterThan, b, 0);
  const Id overflows = e.Test(Op::LogicalNotEqual, should_fall, Less(e, wrapped, a, true));
  return e.Choose(overflows, LimitOfSign(e, a), wrapped);
}

Id AddSaturated(Emitter& e, Id a, Id b) {
  return e.Do(Op::IAdd, a, Minimum(e, b, e.Do(Op::Not, a), false));
}

Id Average(Emitter& e, Id a, Id b, bool is_signed, bool rounds_up) {
  const Id half = ShiftRight(e, e.Do(Op::BitwiseXor, a, b), 1, is_signed);
  return rounds_up ? e.Do(Op::ISub, e.Do(Op::BitwiseOr, a, b), half)
                   : e.Do(Op::IAdd, e.Do(Op::BitwiseAnd, a, b), half);
}

struct Product {
  Id low;
  Id high;
};

Product Multiply(Emitter& e, Id a, Id b, bool is_signed) {
  const uint32_t width = e.WidthOf(a);
  const Id type = e.TypeOf(a);
  if (width == 32 || width == 64) {
    const Id both = e.Emit(is_signed ? Op::SMulExtended : Op::UMulExtended,
                           e.Global(Op::TypeStruct, 0, {type, type}), {a, b});
    return {e.Extract(type, both, 0), e.Extract(type, both, 1)};
  }
  // More than 64 bits, unless a word will do, so that Int64 does not come in.
  const uint32_t wide = width <= 16 ? 32 : 2 * width + 64;
  const Id wide_a = e.ToWidth(wide, a, is_signed);
  const Id whole = e.Do(Op::IMul, wide_a, e.ToWidth(wide, b, is_signed));
  return {e.ToWidth(width, whole), e.ToWidth(width, ShiftRight(e, whole, width, false))};
}

Id MultiplyAddSaturated(Emitter& e, Id a, Id b, Id c, bool is_signed) {
  const uint32_t width = e.WidthOf(a);
  const Product product = Multiply(e, a, b, is_signed);
  if (!is_signed) {
    const Id fits = e.TestWith(Op::IEqual, product.high, 0);
    return e.Choose(fits, AddSaturated(e, product.low, c), e.Integer(width, -1));
  }
  const Id low = e.Do(Op::IAdd, product.low, c);
  const Id carry = e.Choose(Less(e, low, c, false), e.Integer(width, 1), e.Integer(width, 0));
  const Id extended = e.Do(Op::IAdd, product.high, ShiftRight(e, c, width - 1, true));
  const Id high = e.Do(Op::IAdd, extended, carry);
  const Id fits = e.Test(Op::IEqual, high, ShiftRight(e, low, width - 1, true));
  return e.Choose(fits, low, LimitOfSign(e, high));
}

Id Upsample(Emitter& e, Id high, Id low) {
  const uint32_t width = e.WidthOf(high);
  const Id shifted = e.DoWith(Op::ShiftLeftLogical, e.ToWidth(2 * width, high), width);
  return e.Do(Op::BitwiseOr, shifted, e.ToWidth(2 * width, low));
}

}  // namespace

Id Minimum(Emitter& e, Id a, Id b, bool is_signed) {
  if (!IsVulkanWidth(e.WidthOf(a))) return e.Choose(Less(e, a, b, is_signed), a, b);
  return e.Extended(is_signed ? GLSLstd450SMin : GLSLstd450UMin, {a, b});
}

Id Maximum(Emitter& e, Id a, Id b, bool is_signed) {
  if (!IsVulkanWidth(e.WidthOf(a))) return e.Choose(Less(e, a, b, is_signed), b, a);
  return e.Extended(is_signed ? GLSLstd450SMax : GLSLstd450UMax, {a, b});
}

Id Magnitude(Emitter& e, Id value) {
  if (IsVulkanWidth(e.WidthOf(value))) return e.Extended(GLSLstd450SAbs, {value});
  const Id negated = e.Do(Op::SNegate, value);
  return e.Choose(e.IsNegative(value), negated, value);
}

Id HighestBit(Emitter& e, Id value) {
  Id highest = 0;
  for (uint32_t first = 0; first < e.WidthOf(value); first += 32) {
    // FindUMsb gives -1 for zero, which stays the least number.
    const Id in_word = e.Extended(GLSLstd450FindUMsb, {WordOf(e, value, first)});
    highest =
        first == 0 ? in_word : Maximum(e, e.Apply(Op::BitwiseOr, in_word, first), highest, true);
  }
  return highest;
}

Id IntegerFunction(Emitter& e, Builtin builtin, const Operands& arguments) {
  using enum OpenCLLIB::Entrypoints;
  const Id a = arguments[0];
  const Id b = arguments.size() > 1 ? arguments[1] : 0;
  const Id c = arguments.size() > 2 ? arguments[2] : 0;
  const uint32_t width = e.WidthOf(a);
  switch (builtin) {
    case SAbs:
      return Magnitude(e, a);
    case SAbs_diff:
    case UAbs_diff: {
      const Id larger = Maximum(e, a, b, builtin == SAbs_diff);
      return e.Do(Op::ISub, larger, Minimum(e, a, b, builtin == SAbs_diff));
    }
    case SAdd_sat:
      return SaturateSigned(e, Op::IAdd, a, b);
    case SSub_sat:
      return SaturateSigned(e, Op::ISub, a, b);
    case UAdd_sat:
      return AddSaturated(e, a, b);
    case USub_sat:
      return e.Do(Op::ISub, a, Minimum(e, a, b, false));
    case SHadd:
    case UHadd:
      return Average(e, a, b, builtin == SHadd, false);
    case SRhadd:
    case URhadd:
      return Average(e, a, b, builtin == SRhadd, true);
    case SMin:
    case UMin:
      return Minimum(e, a, b, builtin == SMin);
    case SMax:
    case UMax:
      return Maximum(e, a, b, builtin == SMax);
    case SClamp:
    case UClamp:
      return Minimum(e, Maximum(e, a, b, builtin == SClamp), c, builtin == SClamp);
    case Clz:
      return e.ToWidth(width, e.Do(Op::ISub, e.Constant(width - 1), HighestBit(e, a)));
    case Ctz:
      return TrailingZeros(e, a);
    case Popcount:
      return e.Do(Op::BitCount, a);
    case Rotate:
      return RotateLeft(e, a, b);
    case SMul_hi:
    case UMul_hi:
      return Multiply(e, a, b, builtin == SMul_hi).high;
    case SMad_hi:
    case UMad_hi:
      return e.Do(Op::IAdd, Multiply(e, a, b, builtin == SMad_hi).high, c);
    case SMad_sat:
    case UMad_sat:
      return MultiplyAddSaturated(e, a, b, c, builtin == SMad_sat);
    case SMul24:
    case UMul24:
      return e.Do(Op::IMul, a, b);
    case SMad24:
    case UMad24:
      return e.Do(Op::IAdd, e.Do(Op::IMul, a, b), c);
    case S_Upsample:
    case U_Upsample:
      return Upsample(e, a, b);
    default:  // u_abs.
      return a;
  }
}

}  // namespace qptr::ir::library
