#include "kernel/odd_arithmetic.h"

#include <algorithm>

#include "kernel/bit_packing.h"

namespace qptr::ir {
namespace {

struct Ordering {
  Op op;
  bool is_signed, swaps, negates;
};
constexpr Ordering kOrderings[] = {
    {Op::ULessThan, false, false, false},        {Op::SLessThan, true, false, false},
    {Op::UGreaterThan, false, true, false},      {Op::SGreaterThan, true, true, false},
    {Op::ULessThanEqual, false, true, true},     {Op::SLessThanEqual, true, true, true},
    {Op::UGreaterThanEqual, false, false, true}, {Op::SGreaterThanEqual, true, false, true},
};

class Arithmetic {
 public:
  Arithmetic(Builder& builder, LimbMath& math, uint32_t bits, ReadLimbs read)
      : builder_(builder), math_(math), bits_(bits), read_(read) {}

  std::optional<Limbs> Compute(const Instruction& instruction) {
    const Op op = instruction.op;
    const Id left = as::Binary(instruction).left(), right = as::Binary(instruction).right();
    switch (op) {
      case Op::UConvert:

        return read_(left);
      case Op::SConvert:
        return math_.Resize(read_(left), bits_, true);
      case Op::Not:
        return math_.Not(Get(left));
      case Op::SNegate:
        return math_.Negate(Get(left));
      case Op::BitCount:
        return Limbs{kWordBits, {math_.CountBits(read_(left))}};
      case Op::BitReverse:
        return math_.Reverse(Get(left));
      case Op::ShiftLeftLogical:
      case Op::ShiftRightLogical:
      case Op::ShiftRightArithmetic: {
        const Limbs value = Get(left);
        return math_.Shift(op, value, Amount(right));
      }
      case Op::BitFieldUExtract:
      case Op::BitFieldSExtract:
        return ExtractField(as::BitFieldUExtract(instruction));
      case Op::BitFieldInsert:
        return InsertField(as::BitFieldInsert(instruction));
      case Op::Select: {
        const as::Select select(instruction);
        const Limbs if_true = Get(select.object_1());
        return math_.Select(select.condition(), if_true, Get(select.object_2()));
      }
      default:
        return Binary(op, left, right);
    }
  }

 private:
  Limbs Get(Id value) { return math_.Resize(read_(value), bits_); }
  Id Amount(Id value) { return math_.Resize(read_(value), kWordBits).limbs[0]; }

  std::optional<Limbs> Binary(Op op, Id left, Id right) {
    constexpr Op kBitwise[] = {Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor};
    constexpr Op kDivisions[] = {Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod};
    const bool is_bitwise = std::ranges::count(kBitwise, op) != 0;
    const bool divides = std::ranges::count(kDivisions, op) != 0;
    if (!is_bitwise && !divides && op != Op::IAdd && op != Op::ISub && op != Op::IMul)
      return std::nullopt;
    const Limbs a = Get(left), b = Get(right);
    if (is_bitwise) return math_.Bitwise(op, a, b);
    if (divides) return math_.Divide(op, a, b);
    if (op == Op::IMul) return math_.Multiply(a, b);
    return op == Op::IAdd ? math_.Add(a, b) : math_.Subtract(a, b);
  }

  // A shift by the whole width is undefined, so these two treat an empty field apart.
  Id IsEmpty(Id count) {
    return builder_.Emit(Op::IEqual, builder_.Bool(), {count, builder_.Constant(0)});
  }
  Id Others(Id count) { return builder_.Apply2(Op::ISub, builder_.Constant(bits_), count); }

  Limbs ExtractField(const as::BitFieldUExtract& extract) {
    const Id offset = Amount(extract.offset()), count = Amount(extract.given_count());
    const Id others = Others(count), above = builder_.Apply2(Op::ISub, others, offset);
    const Limbs field = math_.Shift(
        extract.op == Op::BitFieldSExtract ? Op::ShiftRightArithmetic : Op::ShiftRightLogical,
        math_.Shift(Op::ShiftLeftLogical, Get(extract.base()), above), others);
    const Limbs zero = math_.Constant(bits_, 0);
    return math_.Select(IsEmpty(count), zero, field);
  }

  Limbs InsertField(const as::BitFieldInsert& insert) {
    const Id offset = Amount(insert.offset()), count = Amount(insert.given_count());
    const Limbs base = Get(insert.base()), ones = math_.Not(math_.Constant(bits_, 0));
    const Limbs mask = math_.Shift(Op::ShiftLeftLogical,
                                   math_.Shift(Op::ShiftRightLogical, ones, Others(count)), offset);
    const Limbs moved = math_.Shift(Op::ShiftLeftLogical, Get(insert.insert()), offset);
    const Limbs changes =
        math_.Bitwise(Op::BitwiseAnd, math_.Bitwise(Op::BitwiseXor, base, moved), mask);
    const Limbs inserted = math_.Bitwise(Op::BitwiseXor, base, changes);
    return math_.Select(IsEmpty(count), base, inserted);
  }

  Builder& builder_;
  LimbMath& math_;
  const uint32_t bits_;
  const ReadLimbs read_;
};

}  // namespace

Id CompareLimbs(Builder& builder, LimbMath& math, const Instruction& instruction, ReadLimbs read) {
  const Op op = instruction.op;
  const Ordering* order = std::ranges::find(kOrderings, op, &Ordering::op);
  const bool is_equality = op == Op::IEqual || op == Op::INotEqual;
  if (!is_equality && order == std::end(kOrderings)) return 0;
  const Limbs a = read(as::Binary(instruction).left());
  const Limbs b = math.Resize(read(as::Binary(instruction).right()), a.bits);
  const Id truth = is_equality    ? math.Equal(a, b)
                   : order->swaps ? math.Less(b, a, order->is_signed)
                                  : math.Less(a, b, order->is_signed);
  const bool negates = is_equality ? op == Op::INotEqual : order->negates;
  return negates ? builder.Emit(Op::LogicalNot, builder.Bool(), {truth}) : truth;
}

std::optional<Limbs> ComputeLimbs(Builder& builder, LimbMath& math, const Instruction& instruction,
                                  uint32_t bits, ReadLimbs read) {
  return Arithmetic(builder, math, bits, read).Compute(instruction);
}

}  // namespace qptr::ir
