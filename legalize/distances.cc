#include "legalize/distances.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// Addresses have their top bit clear, and offsets have a sign.
Op ComparisonOfOffsets(Op op) {
  switch (op) {
    case Op::IEqual:
    case Op::INotEqual:
      return op;
    case Op::ULessThan:
    case Op::SLessThan:
      return Op::SLessThan;
    case Op::ULessThanEqual:
    case Op::SLessThanEqual:
      return Op::SLessThanEqual;
    case Op::UGreaterThan:
    case Op::SGreaterThan:
      return Op::SGreaterThan;
    case Op::UGreaterThanEqual:
    case Op::SGreaterThanEqual:
      return Op::SGreaterThanEqual;
    default:
      return Op::Nop;
  }
}

}  // namespace

Distances::Distances(Builder& builder, const Places& places, Encodings& encodings)
    : builder_(builder), module_(builder.module()), places_(places), encodings_(encodings) {}

std::optional<Distances::Offsets> Distances::OffsetsOf(const Instruction& user) {
  const as::Binary operands(user);
  const Id a = pointers_.ValueOr(operands.left());
  const Id b = pointers_.ValueOr(operands.right());
  if (a == 0 || b == 0 || !encodings_.ShareTheirRoot(a, b)) return std::nullopt;
  const Place first = places_.Of(a), second = places_.Of(b);
  const auto has_words = [&](const Place& place) { return encodings_.Of(place.base)->HasWords(); };
  if (first.base != second.base && (has_words(first) || has_words(second))) return std::nullopt;
  for (const Id integer : {operands.left(), operands.right()}) bypassed_[integer] = user.result;

  const auto steps = [](const Place& place) {
    return std::ranges::any_of(place.terms, &Term::is_step);
  };
  Offsets offsets;
  offsets.is_wide = builder_.WidthOf(operands.left()) == 64 &&
                    (first.base == second.base || steps(first) || steps(second));
  if (first.base == second.base) {
    Linear bytes;
    bytes.Add(Linear::Of(first.offset, first.terms));
    bytes.Add(Linear::Of(second.offset, second.terms), -1);
    offsets.right.constant = -bytes.constant;
    for (const auto& [index, factor] : bytes.terms)
      (factor > 0 ? offsets.left : offsets.right).terms.emplace_back(index, std::abs(factor));
  } else {
    offsets.left = encodings_.OffsetOf(first);
    offsets.right = encodings_.OffsetOf(second);
    offsets.right.constant -= std::exchange(offsets.left.constant, 0);
  }
  int64_t unit = offsets.right.constant;
  for (const Linear* side : {&offsets.left, &offsets.right}) {
    for (const auto& term : side->terms) unit = std::gcd(unit, term.second);
  }
  offsets.unit = std::max<int64_t>(std::abs(unit), 1);
  return offsets;
}

// For a product, a quotient or a shift.
Id Distances::Apply(Op op, Id type, Id value, int64_t constant) {
  if (constant == (op == Op::ShiftRightArithmetic ? 0 : 1)) return value;
  return builder_.Emit(op, type, {value, builder_.Constant(type, constant)});
}

// The number of units.
Id Distances::Emit(const Linear& bytes, const Offsets& offsets) {
  if (!offsets.is_wide) return EmitQuotient(builder_, bytes, offsets.unit);
  const Id type = builder_.Uint(64);
  Id sum = bytes.constant != 0 ? builder_.Constant(type, bytes.constant / offsets.unit) : 0;
  for (const auto& [index, factor] : bytes.terms) {
    const bool subtracts = factor < 0 && sum != 0;
    const Id term = Apply(Op::IMul, type, builder_.Resize(type, index, true),
                          (subtracts ? -factor : factor) / offsets.unit);
    sum = sum == 0 ? term : builder_.Emit(subtracts ? Op::ISub : Op::IAdd, type, {sum, term});
  }
  return sum != 0 ? sum : builder_.Constant(type, 0);
}

bool Distances::Subtract(const Instruction& difference) {
  std::optional<Offsets> offsets = OffsetsOf(difference);
  if (!offsets) return false;
  offsets->left.Add(offsets->right, -1);
  const Id count =
      builder_.Pin(builder_.Resize(difference.type, Emit(offsets->left, *offsets), true));
  differences_[difference.result] = {count, offsets->unit};
  builder_.DefineAs(difference.result, Apply(Op::IMul, difference.type, count, offsets->unit));
  return true;
}

// A factor of both sides changes no quotient, however that is rounded.
bool Distances::Divide(const Instruction& quotient) {
  const as::Binary operands(quotient);
  const Difference* difference = differences_.Find(operands.left());
  if (difference == nullptr) return false;
  const int64_t right = ConstantValue(module_, operands.right()).value_or(0);
  const bool is_shift = quotient.op != Op::SDiv;
  if (right <= 0 || (is_shift && right >= 31)) return false;
  const int64_t divisor = is_shift ? int64_t{1} << right : right;
  const int64_t common = std::gcd(divisor, difference->unit);
  const Id type = quotient.type;
  Id value =
      Apply(Op::IMul, type, builder_.Bitcast(type, difference->count), difference->unit / common);
  value = is_shift ? Apply(Op::ShiftRightArithmetic, type, value,
                           std::countr_zero<uint64_t>(divisor / common))
                   : Apply(Op::SDiv, type, value, divisor / common);
  if (quotient.op == Op::ShiftRightLogical) {
    const uint64_t kept = ~uint64_t{0} >> (64 - builder_.WidthOf(value) + right);
    value = builder_.Emit(Op::BitwiseAnd, type,
                          {value, builder_.Constant(type, static_cast<int64_t>(kept))});
  }
  bypassed_[operands.left()] = quotient.result;
  builder_.DefineAs(quotient.result, value);
  return true;
}

bool Distances::Rewrite(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::QToAddress) {
    const as::TypeInt type(module_.Def(instruction.type));
    if (type.op == Op::TypeInt && type.width() == 8 * module_.model.pointer_size)
      pointers_[instruction.result] = as::Unary(instruction).operand();
    return false;
  }
  if (pointers_.empty()) return false;
  bool is_rewritten = false;
  if (op == Op::ISub) {
    is_rewritten = Subtract(instruction);
  } else if (op == Op::SDiv || op == Op::ShiftRightArithmetic || op == Op::ShiftRightLogical) {
    is_rewritten = Divide(instruction);
  } else if (ComparisonOfOffsets(op) == Op::Nop) {
    return false;
  } else if (const std::optional<Offsets> offsets = OffsetsOf(instruction)) {
    const Id left = Emit(offsets->left, *offsets);
    builder_.EmitAs(instruction.result, ComparisonOfOffsets(op), instruction.type,
                    {left, Emit(offsets->right, *offsets)});
    return true;
  }
  // What they say of wrapping was said of another instruction.
  if (is_rewritten)
    module_.RemoveAnnotations(instruction.result, [](const Instruction&) { return true; });
  return is_rewritten;
}

}  // namespace qptr::ir
