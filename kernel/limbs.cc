#include "kernel/limbs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "kernel/bit_packing.h"
#include "kernel/retyping.h"
#include "qptr/function_builder.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::ir {
namespace {

uint64_t LowBits(uint32_t count) { return ~uint64_t{0} >> (64 - count); }

// `a` and `b` are sign-extended from `bits`.
std::optional<uint64_t> Fold(Op op, uint64_t a, uint64_t b, uint32_t bits) {
  switch (op) {
    case Op::BitwiseAnd:
      return a & b;
    case Op::BitwiseOr:
      return a | b;
    case Op::BitwiseXor:
      return a ^ b;
    case Op::ISub:
      return a - b;
    case Op::ShiftLeftLogical:
      return a << b % bits;
    case Op::ShiftRightLogical:
      return (a & LowBits(bits)) >> b % bits;
    case Op::ShiftRightArithmetic:
      return static_cast<int64_t>(a) >> b % bits;
    default:
      return std::nullopt;
  }
}

}  // namespace

LimbMath::LimbMath(Builder& builder) : builder_(builder), module_(builder.module()) {
  if (module_.Has(Capability::Int8)) widths_ |= 8;
  if (module_.Has(Capability::Int16)) widths_ |= 16;
  if (module_.Has(Capability::Int64)) widths_ |= 64;
  for (const Instruction& global : module_.globals) {
    const uint32_t width = global.op == Op::TypeInt ? as::TypeInt(global).width() : 0;
    if (width == 8 || width == 16 || width == 64) widths_ |= width;
  }
}

uint32_t LimbMath::LimbBits(uint32_t bits) const {
  const uint32_t fitting = std::bit_ceil(std::max(bits, 8U));
  return HasWidth(fitting) ? fitting : kWordBits;
}

Id LimbMath::Apply(Op op, Id a, Id b) {
  const Id type = module_.TypeOf(a);
  const std::optional<int64_t> left = ConstantValue(module_, a), right = ConstantValue(module_, b);
  if (left && right) {
    if (const auto folded = Fold(op, *left, *right, builder_.WidthOf(a)))
      return builder_.Constant(type, static_cast<int64_t>(*folded));
  }
  const bool absorbs_zero = op == Op::BitwiseAnd || op == Op::IMul;
  if (right == 0) return absorbs_zero ? b : a;
  if (op == Op::BitwiseAnd && right == -1) return a;
  if (left == 0 && op != Op::ISub)
    return op == Op::BitwiseOr || op == Op::BitwiseXor || op == Op::IAdd ? b : a;
  return builder_.Emit(op, type, {a, b});
}

Id LimbMath::Choose(Id condition, Id if_true, Id if_false) {
  if (if_true == if_false) return if_true;
  return builder_.Select(module_.TypeOf(if_true), condition, if_true, if_false);
}

Id LimbMath::Glsl(uint32_t number, Id type, WordList arguments) {
  Operands operands = {builder_.Glsl(), number};
  operands.insert(operands.end(), arguments);
  return builder_.Emit(Op::ExtInst, type, operands);
}

Limbs LimbMath::Constant(uint32_t bits, uint64_t value) {
  if (LimbBits(bits) != kWordBits)
    return {bits, {builder_.Constant(builder_.Uint(LimbBits(bits)), static_cast<int64_t>(value))}};
  return FromWords(bits, {builder_.Constant(static_cast<uint32_t>(value)),
                          builder_.Constant(static_cast<uint32_t>(value >> kWordBits))});
}

Limbs LimbMath::FromWords(uint32_t bits, Operands words) {
  words.resize(WordCount(bits), builder_.Constant(0));
  return {bits, LimbBits(bits) == kWordBits
                    ? words
                    : UnpackWords(builder_, words, builder_.Uint(LimbBits(bits)), 1)};
}

Operands LimbMath::Extended(const Limbs& a, bool is_signed) {
  Operands limbs = a.limbs;
  Id& top = limbs.back();
  const uint32_t used = a.bits % LimbBits(a.bits);
  if (used == 0) return limbs;
  const uint32_t unused = LimbBits(a.bits) - used;
  top = is_signed
            ? ShiftBy(Op::ShiftRightArithmetic, ShiftBy(Op::ShiftLeftLogical, top, unused), unused)
            : Apply(Op::BitwiseAnd, top,
                    builder_.Constant(module_.TypeOf(top), static_cast<int64_t>(LowBits(used))));
  return limbs;
}

Operands LimbMath::ToWords(const Limbs& a, bool is_signed) {
  Operands limbs = Extended(a, is_signed);
  if (LimbBits(a.bits) < kWordBits) return {builder_.Resize(builder_.Uint(), limbs[0], is_signed)};
  if (LimbBits(a.bits) == kWordBits) return limbs;
  return ComponentsOf(builder_, builder_.Bitcast(builder_.WordPair(), limbs[0]));
}

Id LimbMath::Fill(Id top_word, bool is_signed) {
  return is_signed ? ShiftBy(Op::ShiftRightArithmetic, top_word, kWordBits - 1)
                   : builder_.Constant(0);
}

Limbs LimbMath::Resize(const Limbs& a, uint32_t bits, bool is_signed) {
  if (bits == a.bits) return a;
  if (a.limbs.size() == 1 && bits <= LimbBits(bits)) {
    const Id limb = bits > a.bits ? Extended(a, is_signed)[0] : a.limbs[0];
    return {bits, {builder_.Resize(builder_.Uint(LimbBits(bits)), limb, is_signed)}};
  }
  Operands words = ToWords(a, is_signed);
  words.resize(WordCount(bits), Fill(words.back(), is_signed));
  return FromWords(bits, words);
}

Limbs LimbMath::Bitwise(Op op, Limbs a, const Limbs& b) {
  for (size_t at = 0; at < a.limbs.size(); ++at) a.limbs[at] = Apply(op, a.limbs[at], b.limbs[at]);
  return a;
}

Limbs LimbMath::Not(Limbs a) {
  for (Id& limb : a.limbs) limb = builder_.Emit(Op::Not, module_.TypeOf(limb), {limb});
  return a;
}

Limbs LimbMath::Select(Id condition, Limbs if_true, const Limbs& if_false) {
  for (size_t at = 0; at < if_true.limbs.size(); ++at)
    if_true.limbs[at] = Choose(condition, if_true.limbs[at], if_false.limbs[at]);
  return if_true;
}

Limbs LimbMath::Shift(Op op, const Limbs& a, Id amount) {
  const bool is_left = op == Op::ShiftLeftLogical, is_signed = op == Op::ShiftRightArithmetic;
  Operands words = is_left ? a.limbs : Extended(a, is_signed);
  if (words.size() == 1) return {a.bits, {Apply(op, words[0], amount)}};

  // In this order, each word takes bits from the later ones.
  const Id fill = Fill(words.back(), is_signed);
  if (is_left) std::ranges::reverse(words);
  const auto word = [&](size_t at) { return at < words.size() ? words[at] : fill; };
  for (uint32_t step = 1; step < words.size(); step *= 2) {
    const Id bit = Apply(Op::BitwiseAnd, amount, builder_.Constant(step * kWordBits));
    const std::optional<int64_t> known = ConstantValue(module_, bit);
    if (known == 0) continue;
    const Id moves = known ? 0 : Test(Op::INotEqual, bit, builder_.Constant(0));
    for (size_t at = 0; at < words.size(); ++at)
      words[at] = known ? word(at + step) : Choose(moves, word(at + step), words[at]);
  }
  const Op along = is_left ? Op::ShiftLeftLogical : Op::ShiftRightLogical;
  const Op against = is_left ? Op::ShiftRightLogical : Op::ShiftLeftLogical;
  const Id bits = Apply(Op::BitwiseAnd, amount, builder_.Constant(kWordBits - 1));
  const std::optional<int64_t> known = ConstantValue(module_, bits);
  const Id others = Apply(Op::ISub, builder_.Constant(kWordBits - 1), bits);
  for (size_t at = 0; at < words.size() && known != 0; ++at) {
    // A shift by a whole word is undefined, so an unknown amount takes two.
    const Id taken = known ? ShiftBy(against, word(at + 1), kWordBits - *known)
                           : Apply(against, ShiftBy(against, word(at + 1), 1), others);
    words[at] = Apply(Op::BitwiseOr, Apply(along, words[at], bits), taken);
  }
  if (is_left) std::ranges::reverse(words);
  return {a.bits, words};
}

Limbs LimbMath::Sum(Op op, Limbs a, const Limbs& b) {
  const Id word = builder_.Uint(), zero = builder_.Constant(0);
  // Replaces `limb` by its sum with `term`, and gives the carry.
  const auto accumulate = [&](Id& limb, Id term) {
    if (ConstantValue(module_, term) == 0) return zero;
    const Id pair = builder_.Emit(op == Op::IAdd ? Op::IAddCarry : Op::ISubBorrow,
                                  builder_.Global(Op::TypeStruct, 0, {word, word}), {limb, term});
    limb = builder_.Extract(word, pair, 0);
    return builder_.Extract(word, pair, 1);
  };
  Id carry = zero;
  for (size_t at = 0; at + 1 < a.limbs.size(); ++at) {
    const Id first = accumulate(a.limbs[at], b.limbs[at]);
    carry = Apply(Op::BitwiseOr, first, accumulate(a.limbs[at], carry));
  }
  a.limbs.back() = Apply(op, Apply(op, a.limbs.back(), b.limbs.back()), carry);
  return a;
}

Limbs LimbMath::Multiply(const Limbs& a, const Limbs& b) {
  const size_t count = a.limbs.size();
  const Id word = builder_.Uint();
  Limbs sum = Constant(a.bits, 0);
  for (size_t row = 0; row < count && !module_.Exhausted(); ++row) {
    Limbs lows = Constant(a.bits, 0), highs = lows;
    lows.limbs.back() = Apply(Op::IMul, a.limbs[count - 1 - row], b.limbs[row]);
    for (size_t at = row; at + 1 < count; ++at) {
      const Id left = a.limbs[at - row], right = b.limbs[row];
      if (ConstantValue(module_, left) == 0 || ConstantValue(module_, right) == 0) continue;
      const Id product = builder_.Emit(
          Op::UMulExtended, builder_.Global(Op::TypeStruct, 0, {word, word}), {left, right});
      lows.limbs[at] = builder_.Extract(word, product, 0);
      highs.limbs[at + 1] = builder_.Extract(word, product, 1);
    }
    sum = Add(row == 0 ? lows : Add(sum, lows), highs);
  }
  return sum;
}

// Long division by bits. The dividend moves up into the remainder, and the quotient in behind it.
Id LimbMath::DivisionFunction(uint32_t words, Id pair_type) {
  const uint32_t bits = words * kWordBits;
  const Id word = builder_.Uint();
  FunctionBuilder function(builder_, "qptr.divide", pair_type);
  Operands start(2 * words, builder_.Constant(0)), divisor(words);
  for (uint32_t at = 0; at < words; ++at) start[at] = function.Parameter(word);
  for (Id& limb : divisor) limb = function.Parameter(word);
  const Access state = {.pointer = function.Variable(pair_type, 2 * words * sizeof(uint32_t))};
  builder_.Store(Assemble(builder_, pair_type, start), state);
  function.Loop(builder_.Constant(bits), [&](Id) {
    const Id pair = builder_.Load(pair_type, state);
    Limbs both = {2 * bits};
    for (uint32_t at = 0; at < 2 * words; ++at)
      both.limbs.push_back(builder_.Extract(word, pair, at));
    Operands next = Shift(Op::ShiftLeftLogical, both, builder_.Constant(1)).limbs;
    // The remainder is no more than the bits taken so far, so doubling it loses none.
    const Limbs rest = {bits, {next.begin() + words, next.end()}};
    const Id stays = Less(rest, {bits, divisor});
    std::ranges::copy(Select(stays, rest, Subtract(rest, {bits, divisor})).limbs,
                      next.begin() + words);
    next[0] = Choose(stays, next[0], builder_.Apply(Op::BitwiseOr, next[0], 1));
    builder_.Store(Assemble(builder_, pair_type, next), state);
  });
  function.Return(builder_.Load(pair_type, state));
  return function.Finish();
}

std::pair<Limbs, Limbs> LimbMath::DivideUnsigned(const Limbs& a, const Limbs& b) {
  const uint32_t words = WordCount(a.bits);
  const Id pair_type = ArrayType(builder_, builder_.Uint(), 2 * words);
  Id& function = divisions_[words];
  if (function == 0) function = DivisionFunction(words, pair_type);
  Operands call = {function};
  for (const Limbs* operand : {&a, &b}) {
    for (const Id limb : Extended(*operand, false)) call.push_back(limb);
  }
  const Id pair = builder_.Emit(Op::FunctionCall, pair_type, call);
  Limbs quotient = {a.bits}, remainder = {a.bits};
  for (uint32_t at = 0; at < 2 * words; ++at)
    (at < words ? quotient : remainder)
        .limbs.push_back(builder_.Extract(builder_.Uint(), pair, at));
  return {quotient, remainder};
}

Limbs LimbMath::Divide(Op op, const Limbs& a, const Limbs& b) {
  const bool is_signed = op != Op::UDiv && op != Op::UMod;
  if (a.limbs.size() == 1) {
    return {a.bits,
            {builder_.Emit(op, module_.TypeOf(a.limbs[0]),
                           {Extended(a, is_signed)[0], Extended(b, is_signed)[0]})}};
  }
  if (!is_signed) {
    const auto [quotient, remainder] = DivideUnsigned(a, b);
    return op == Op::UDiv ? quotient : remainder;
  }
  const Id a_negative = IsNegative(a), b_negative = IsNegative(b);
  const Id signs_differ = Test(Op::LogicalNotEqual, a_negative, b_negative);
  const Limbs dividend = NegateIf(a_negative, a);
  const auto [quotient, magnitude] = DivideUnsigned(dividend, NegateIf(b_negative, b));
  if (op == Op::SDiv) return NegateIf(signs_differ, quotient);
  Limbs remainder = NegateIf(a_negative, magnitude);
  if (op == Op::SRem) return remainder;
  const Id wraps = Test(Op::LogicalAnd, signs_differ, Less(Constant(a.bits, 0), magnitude));
  return Select(wraps, Add(remainder, b), remainder);
}

Id LimbMath::Equal(const Limbs& a, const Limbs& b) {
  const Operands left = Extended(a, false), right = Extended(b, false);
  Id equal = Test(Op::IEqual, left[0], right[0]);
  for (size_t at = 1; at < left.size(); ++at)
    equal = Test(Op::LogicalAnd, equal, Test(Op::IEqual, left[at], right[at]));
  return equal;
}

Id LimbMath::Less(const Limbs& a, const Limbs& b, bool is_signed) {
  const Operands left = Extended(a, is_signed), right = Extended(b, is_signed);
  Id less = 0;
  for (size_t at = 0; at < left.size(); ++at) {
    const Id here = Test(is_signed && at + 1 == left.size() ? Op::SLessThan : Op::ULessThan,
                         left[at], right[at]);
    less = at == 0 ? here : Choose(Test(Op::IEqual, left[at], right[at]), less, here);
  }
  return less;
}

Id LimbMath::CountBits(const Limbs& a) {
  Id count = builder_.Constant(0);
  for (const Id word : ToWords(a))
    count = Apply(Op::IAdd, count, builder_.Emit(Op::BitCount, builder_.Uint(), {word}));
  return count;
}

Id LimbMath::HighestBit(const Limbs& a) {
  const Operands words = ToWords(a);
  Id place = Glsl(GLSLstd450FindUMsb, builder_.Uint(), {words[0]});
  for (uint32_t at = 1; at < words.size(); ++at) {
    const Id here = builder_.Apply(Op::IAdd, Glsl(GLSLstd450FindUMsb, builder_.Uint(), {words[at]}),
                                   at * kWordBits);
    place = Choose(Test(Op::IEqual, words[at], builder_.Constant(0)), place, here);
  }
  return place;
}

Limbs LimbMath::Reverse(const Limbs& a) {
  Operands words = ToWords(a);
  std::ranges::reverse(words);
  for (Id& word : words) word = builder_.Emit(Op::BitReverse, builder_.Uint(), {word});
  const uint32_t whole = WordCount(a.bits) * kWordBits;
  return Resize(
      Shift(Op::ShiftRightLogical, FromWords(whole, words), builder_.Constant(whole - a.bits)),
      a.bits);
}

Id LimbMath::PowerOfTwo(Id float_type, int exponent) {
  if (ComponentBits(module_, float_type) == kWordBits)
    return builder_.Global(Op::Constant, float_type,
                           {std::bit_cast<uint32_t>(std::ldexp(1.0F, exponent))});
  const auto bits = std::bit_cast<uint64_t>(std::ldexp(1.0, exponent));
  return builder_.Global(Op::Constant, float_type, {0, static_cast<uint32_t>(bits >> kWordBits)});
}

// The highest one or two words are converted, with their last bit set if any lower one is. That
// rounds as all the bits would.
Id LimbMath::ToFloat(Id type, const Limbs& a, bool is_signed) {
  if (a.limbs.size() == 1) {
    return builder_.Emit(is_signed ? Op::ConvertSToF : Op::ConvertUToF, type,
                         {Extended(a, is_signed)[0]});
  }
  const bool is_double = ComponentBits(module_, type) > kWordBits;
  const Id real = is_double ? type : builder_.Global(Op::TypeFloat, 0, {kWordBits});
  const Id word = builder_.Uint(), zero = builder_.Constant(0);
  const Id negative = is_signed ? IsNegative(a) : 0;
  const uint32_t whole = WordCount(a.bits) * kWordBits;
  const Limbs magnitude = Resize(is_signed ? NegateIf(negative, a) : a, whole);
  const Id highest = Glsl(GLSLstd450SMax, word, {HighestBit(magnitude), zero});
  const Operands words =
      Shift(Op::ShiftLeftLogical, magnitude, Apply(Op::ISub, builder_.Constant(whole - 1), highest))
          .limbs;
  const size_t last = words.size() - (is_double ? 2 : 1);
  Id lower = zero;
  for (size_t at = 0; at < last; ++at) lower = Apply(Op::BitwiseOr, lower, words[at]);
  const Id sticky = Glsl(GLSLstd450UMin, word, {lower, builder_.Constant(1)});
  Id value = builder_.Emit(Op::ConvertUToF, real, {Apply(Op::BitwiseOr, words[last], sticky)});
  if (is_double) {
    const Id upper = builder_.Emit(Op::ConvertUToF, real, {words.back()});
    value = Glsl(GLSLstd450Fma, real, {upper, PowerOfTwo(real, kWordBits), value});
  }
  // Ldexp may not overflow, but a product may.
  const Id exponent =
      Glsl(GLSLstd450SMin, word,
           {builder_.Apply(Op::ISub, highest, is_double ? 2 * kWordBits - 1 : kWordBits - 1),
            builder_.Constant(is_double ? 1000 : 120)});
  value = builder_.Emit(Op::FMul, real,
                        {value, Glsl(GLSLstd450Ldexp, real, {PowerOfTwo(real, 0), exponent})});
  if (is_signed) value = Choose(negative, builder_.Emit(Op::FNegate, real, {value}), value);
  return real == type ? value : builder_.Emit(Op::FConvert, type, {value});
}

// Each word is split off exactly, from the highest that a finite float can reach.
Limbs LimbMath::FromFloat(uint32_t bits, Id value, bool is_signed) {
  if (bits <= LimbBits(bits)) {
    return {bits,
            {builder_.Emit(is_signed ? Op::ConvertFToS : Op::ConvertFToU,
                           builder_.Uint(LimbBits(bits)), {value})}};
  }
  const bool is_double = builder_.WidthOf(value) > kWordBits;
  const Id real =
      is_double ? module_.TypeOf(value) : builder_.Global(Op::TypeFloat, 0, {kWordBits});
  if (module_.TypeOf(value) != real) value = builder_.Emit(Op::FConvert, real, {value});
  Id rest = Glsl(GLSLstd450FAbs, real, {value});
  Operands words(std::min(WordCount(bits), is_double ? 32U : 4U));
  for (size_t at = words.size(); at-- > 0;) {
    const auto place = static_cast<int>(at * kWordBits);
    const Id part = Glsl(GLSLstd450Trunc, real,
                         {builder_.Emit(Op::FMul, real, {rest, PowerOfTwo(real, -place)})});
    words[at] = builder_.Emit(Op::ConvertFToU, builder_.Uint(), {part});
    rest = builder_.Emit(Op::FSub, real,
                         {rest, builder_.Emit(Op::FMul, real, {part, PowerOfTwo(real, place)})});
  }
  const Limbs magnitude = FromWords(bits, words);
  return is_signed ? NegateIf(Test(Op::FOrdLessThan, value, builder_.Null(real)), magnitude)
                   : magnitude;
}

}  // namespace qptr::ir
