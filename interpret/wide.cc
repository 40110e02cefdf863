#include "interpret/wide.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "qptr/grammar.h"

namespace qptr::interpret {
namespace {

using ir::Op;
using Bits = WideIntegers::Bits;

constexpr uint32_t kMostBits = WideIntegers::kMostBits;

Bits Mask(uint32_t width) { return ~(~Bits() << width); }
uint64_t Low(const Bits& bits) { return (bits & Bits(UINT64_MAX)).to_ullong(); }
uint32_t BitsIn(const Value& value) {
  return value.shape == nullptr ? 64 : std::min(BitsOf(*value.module, *value.shape), kMostBits);
}

// Each round moves the lowest carry up.
Bits Add(Bits a, Bits b) {
  while (b.any()) b = (std::exchange(a, a ^ b) & b) << 1;
  return a;
}

// Numbers of one width, with zeros above it.
struct Ring {
  bool IsNegative(const Bits& a) const { return a[width - 1]; }
  Bits Negate(const Bits& a) const { return Add(~a & Mask(width), 1) & Mask(width); }
  Bits Subtract(const Bits& a, const Bits& b) const { return Add(a, Negate(b)) & Mask(width); }
  Bits Magnitude(const Bits& a) const { return IsNegative(a) ? Negate(a) : a; }
  Bits Extend(const Bits& a) const { return IsNegative(a) ? a | ~Mask(width) : a; }

  bool Below(const Bits& a, const Bits& b) const {
    for (uint32_t bit = width; bit-- > 0;) {
      if (a[bit] != b[bit]) return b[bit];
    }
    return false;
  }
  bool Less(const Bits& a, const Bits& b) const {
    return IsNegative(a) != IsNegative(b) ? IsNegative(a) : Below(a, b);
  }

  Bits Multiply(const Bits& a, const Bits& b) const {
    Bits product;
    for (uint32_t bit = 0; bit < width; ++bit) {
      if (b[bit]) product = Add(product, a << bit);
    }
    return product;
  }
  // The quotient and the remainder.
  std::pair<Bits, Bits> Divide(const Bits& a, const Bits& b) const {
    Bits quotient, rest = a;
    for (uint32_t bit = width; bit-- > 0;) {
      if (Below(rest >> bit, b)) continue;
      rest = Subtract(rest, b << bit);
      quotient[bit] = true;
    }
    return {quotient, rest};
  }

  uint32_t width;
};

std::optional<Bits> Component(Op op, Ring ring, const Bits& a, const Bits& b) {
  const auto with_sign = [&](const Bits& bits, bool flip) {
    return flip ? ring.Negate(bits) : bits;
  };
  switch (op) {
    case Op::IAdd:
      return Add(a, b);
    case Op::ISub:
      return ring.Subtract(a, b);
    case Op::IMul:
      return ring.Multiply(a, b);
    case Op::UDiv:
      return ring.Divide(a, b).first;
    case Op::UMod:
      return ring.Divide(a, b).second;
    case Op::SDiv:
      return with_sign(ring.Divide(ring.Magnitude(a), ring.Magnitude(b)).first,
                       ring.IsNegative(a) != ring.IsNegative(b));
    case Op::SRem:
    case Op::SMod: {
      const Bits rest =
          with_sign(ring.Divide(ring.Magnitude(a), ring.Magnitude(b)).second, ring.IsNegative(a));
      const bool wraps = op == Op::SMod && rest.any() && ring.IsNegative(a) != ring.IsNegative(b);
      return wraps ? Add(rest, b) : rest;
    }
    case Op::SNegate:
      return ring.Negate(a);
    case Op::Not:
      return ~a;
    case Op::BitwiseAnd:
      return a & b;
    case Op::BitwiseOr:
      return a | b;
    case Op::BitwiseXor:
      return a ^ b;
    case Op::ShiftLeftLogical:
      return a << Low(b);
    case Op::ShiftRightLogical:
      return a >> Low(b);
    case Op::ShiftRightArithmetic:
      return ring.IsNegative(a) ? ~(~ring.Extend(a) >> Low(b)) : a >> Low(b);
    case Op::BitCount:
      return a.count();
    case Op::UConvert:
      return a;
    case Op::SConvert:
      return ring.Extend(a);
    case Op::IEqual:
      return a == b;
    case Op::INotEqual:
      return a != b;
    case Op::ULessThan:
      return ring.Below(a, b);
    case Op::ULessThanEqual:
      return !ring.Below(b, a);
    case Op::UGreaterThan:
      return ring.Below(b, a);
    case Op::UGreaterThanEqual:
      return !ring.Below(a, b);
    case Op::SLessThan:
      return ring.Less(a, b);
    case Op::SLessThanEqual:
      return !ring.Less(b, a);
    case Op::SGreaterThan:
      return ring.Less(b, a);
    case Op::SGreaterThanEqual:
      return !ring.Less(a, b);
    default:
      return std::nullopt;
  }
}

}  // namespace

Bits WideIntegers::Decode(Scalar scalar, uint32_t width) const {
  if (width <= 64) return scalar.bits;
  return scalar.bits < table_.size() ? table_[scalar.bits] : Bits();
}

Scalar WideIntegers::Encode(const Bits& bits, uint32_t width) {
  if (width <= 64) return {Truncate(Low(bits), width)};
  const auto [found, is_new] = numbers_.try_emplace(bits & Mask(width), table_.size());
  if (is_new) {
    table_.push_back(found->first);
    supervisor_.Reserve(2, sizeof(Bits));
  }
  return {found->second};
}

Bits WideIntegers::Literal(ir::Words words) {
  Bits bits;
  for (size_t i = 0; i < words.size(); ++i) bits |= Bits(words[i]) << 32 * i;
  return bits;
}

bool WideIntegers::Concerns(const Operation& operation) const {
  if (program_.widest <= 64) return false;
  const ir::OpClass kind = ir::ClassOf(operation.op);
  if (operation.op == Op::Select ||
      (kind != ir::OpClass::kArithmetic && kind != ir::OpClass::kBit &&
       kind != ir::OpClass::kConversion && kind != ir::OpClass::kRelationalAndLogical &&
       operation.op != Op::Constant && operation.op != Op::SpecConstant &&
       operation.op != Op::ExtInst)) {
    return false;
  }
  bool is_wide = program_.slots[operation.instruction.result].is_wide;
  ir::ForEachId(program_.module, operation.instruction, [&](size_t, ir::Id id) {
    is_wide |= id < program_.slots.size() && program_.slots[id].is_wide;
  });
  return is_wide;
}

void WideIntegers::Bitcast(const Value& from, const Value& to) {
  Bits all;
  for (size_t i = 0; i < from.size(); ++i) all |= Decode(from[i], BitsIn(from)) << i * BitsIn(from);
  for (size_t i = 0; i < to.size(); ++i) to.Put(i, Encode(all >> i * BitsIn(to), BitsIn(to)));
}

bool WideIntegers::Compute(const Operation& operation) {
  const Value& result = operation.result;
  if (operation.op == Op::Constant || operation.op == Op::SpecConstant) {
    result.Put(0, Encode(Literal(operation.operands()), BitsIn(result)));
    return true;
  }
  const Value a = operation[0], b = operation[1];
  const Ring ring{BitsIn(a)};
  if (!supervisor_.Spend(ring.width * std::max(a.size(), result.size()))) return true;
  if (operation.op == Op::Bitcast) {
    Bitcast(a, result);
    return a.size() * ring.width <= kMostBits;
  }
  for (size_t i = 0; i < result.size(); ++i) {
    const std::optional<Bits> bits =
        Component(operation.op, ring, Decode(a[i], ring.width), Decode(b[i], BitsIn(b)));
    if (!bits) return false;
    result.Put(i, Encode(*bits, BitsIn(result)));
  }
  return true;
}

}  // namespace qptr::interpret
