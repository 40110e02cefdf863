#include "analyze/offsets.h"

#include <algorithm>
#include <numeric>

#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

constexpr int64_t kLargestStride = int64_t{1} << 30;

// Most strides are zero or powers of two, for which there is no need of a loop.
int64_t Gcd(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return std::abs(a | b);
  if (a > 0 && (a & (a - 1)) == 0) return (a | b) & -(a | b);
  if (b > 0 && (b & (b - 1)) == 0) return (a | b) & -(a | b);
  return std::gcd(a, b);
}

Offsets Make(int64_t least, int64_t greatest, int64_t anchor, int64_t stride) {
  if (least <= -kEndless / 2) least = -kEndless;
  if (greatest >= kEndless / 2) greatest = kEndless;
  if (least == greatest) return Offsets::Exactly(least);
  if (stride == 0 || stride > kLargestStride) stride = Gcd(stride, kLargestStride);
  if (least != -kEndless) {
    anchor = least;
  } else if (anchor < 0 || anchor >= stride) {
    anchor = FloorMod(anchor, stride);
  }
  return {least, greatest, anchor, static_cast<uint32_t>(stride)};
}

// Whether it is one number that can be added to another such with no bound lifted.
bool IsOneNearNumber(const Offsets& offsets) {
  return offsets.IsExact() && offsets.least > -kEndless / 4 && offsets.least < kEndless / 4;
}

Offsets Scale(const Offsets& values, int64_t factor) {
  // The product may wrap, which keeps only its remainders modulo powers of two.
  const auto wrapped = [&](int64_t value) {
    return static_cast<uint32_t>(static_cast<uint64_t>(value) * factor);
  };
  return Make(-kEndless, kEndless, wrapped(values.anchor),
              Gcd(wrapped(values.stride), kLargestStride));
}

Offsets KnownValuesWithin(const Module& module, Id integer, int depth) {
  if (const auto constant = ConstantValue(module, integer)) {
    if (*constant > -kEndless / 4 && *constant < kEndless / 4) return Offsets::Exactly(*constant);
  }
  const as::Unary definition(module.Def(integer));
  const Offsets any = Offsets::MultiplesOf(1);
  const as::TypeInt type(module.Def(definition.type));
  if (depth == 0 || type.op != Op::TypeInt || type.width() < 32) return any;
  const auto operand = [&](size_t number) {
    return KnownValuesWithin(module, definition[number], depth - 1);
  };
  const auto constant = [&](size_t number) { return ConstantValue(module, definition[number]); };
  const uint32_t operand_width = ValueWidth(module, definition.operand());
  switch (definition.op) {
    case Op::IAdd:
      return Scale(operand(0) + operand(1), 1);
    case Op::ISub:
      return Scale(operand(0) + -operand(1), 1);
    case Op::IMul:
      if (constant(0)) return Scale(operand(1), *constant(0));
      return constant(1) ? Scale(operand(0), *constant(1)) : any;
    case Op::ShiftLeftLogical:
      return constant(1) && *constant(1) >= 0 && *constant(1) < 31
                 ? Scale(operand(0), 1 << *constant(1))
                 : any;
    case Op::BitwiseAnd:
      return Scale(any, constant(1).value_or(constant(0).value_or(1)));
    case Op::BitwiseOr: {
      if (!constant(1)) return any;
      const Offsets low = Scale(operand(0), 1);
      return Make(-kEndless, kEndless, low.anchor | static_cast<uint32_t>(*constant(1)),
                  low.stride);
    }
    case Op::UConvert:
      // A constant comes with its sign extended.
      if (constant(0) && operand_width <= 32 && operand_width < type.width())
        return Offsets::Exactly(FloorMod(*constant(0), int64_t{1} << operand_width));
      [[fallthrough]];
    case Op::SConvert:
    case Op::Bitcast:
    case Op::CopyObject:
      return Scale(operand(0), 1);
    case Op::SNegate:
      return Scale(operand(0), -1);
    case Op::Not:
      return constant(0) ? Offsets::Exactly(Saturate(~*constant(0))) : any;
    default:
      return any;
  }
}

}  // namespace

Offsets Offsets::Run(uint32_t stride, uint32_t count) {
  return Make(0, count == 0 ? kEndless : SaturatingMultiply(count - 1, stride), 0, stride);
}

Offsets Offsets::MultiplesOf(uint32_t stride) { return Make(-kEndless, kEndless, 0, stride); }

Offsets Offsets::operator+(const Offsets& other) const {
  if (IsOneNearNumber(*this) && IsOneNearNumber(other)) return Exactly(least + other.least);
  const bool is_open_below = least == -kEndless || other.least == -kEndless;
  const bool is_open_above = greatest == kEndless || other.greatest == kEndless;
  return Make(is_open_below ? -kEndless : Saturate(least + other.least),
              is_open_above ? kEndless : Saturate(greatest + other.greatest), anchor + other.anchor,
              Gcd(stride, other.stride));
}

Offsets Offsets::operator-() const { return Make(-greatest, -least, -anchor, stride); }

Offsets Offsets::Join(const Offsets& other) const {
  if (*this == other && (!IsExact() || IsOneNearNumber(other))) return other;
  return Make(std::min(least, other.least), std::max(greatest, other.greatest), anchor,
              Gcd(Gcd(stride, other.stride), anchor - other.anchor));
}

Offsets Offsets::Widen(const Offsets& before) const {
  return Make(least < before.least ? -kEndless : least,
              greatest > before.greatest ? kEndless : greatest, anchor, stride);
}

Offsets Offsets::AlignedDown(uint32_t alignment) const {
  const auto down = [&](int64_t bound) {
    return std::abs(bound) == kEndless ? bound : RoundDown(bound, alignment);
  };
  return Make(down(least), down(greatest), down(anchor),
              stride % alignment == 0 ? stride : alignment);
}

Offsets Offsets::AlignedOnly(uint32_t alignment) const {
  if (IsExact() || stride >= alignment || alignment % stride != 0) return *this;
  return MultiplesOf(alignment).Within(least, greatest).value_or(*this);
}

std::optional<Offsets> Offsets::Within(int64_t first, int64_t last) const {
  first = std::max(first, least);
  last = std::min(last, greatest);
  if (!IsExact() && first > -kEndless / 2) first += FloorMod(anchor - first, stride);
  if (!IsExact() && last < kEndless / 2) last -= FloorMod(last - anchor, stride);
  if (first > last) return std::nullopt;
  return Make(first, last, anchor, stride);
}

bool Offsets::MayOverlap(int64_t size, const Offsets& other, int64_t other_size) const {
  if (least >= other.greatest + other_size || other.least >= greatest + size) return false;
  const int64_t period = Gcd(stride, other.stride);
  if (period == 0) return true;
  const int64_t distance = FloorMod(other.anchor - anchor, period);
  return distance < size || period - distance < other_size;
}

Offsets KnownValues(const Module& module, Id integer) {
  return KnownValuesWithin(module, integer, 5);
}

}  // namespace qptr::ir
