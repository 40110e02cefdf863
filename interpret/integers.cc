#include <algorithm>
#include <bit>
#include <optional>

#include "interpret/arithmetic.h"

namespace qptr::interpret {
namespace {

using ir::Op;
using Wide = __int128;

// A sum of two numbers that both come from pointers is an address and a small offset.
Provenance Inherited(Scalar a, Scalar b, uint32_t width) {
  if (!a.provenance || !b.provenance) return a.provenance ? a.provenance : b.provenance;
  if (a.provenance.allocation == b.provenance.allocation) {
    return a.provenance.lifetime > b.provenance.lifetime ? a.provenance : b.provenance;
  }
  const auto magnitude = [&](uint64_t bits) { return std::min(bits, Truncate(-bits, width)); };
  return magnitude(a.bits) >= magnitude(b.bits) ? a.provenance : b.provenance;
}

uint64_t SignedDivision(Op op, Wide x, Wide y) {
  if (op == Op::SDiv) return x / y;
  const Wide remainder = x % y;
  return op == Op::SMod && remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

uint64_t Reverse(uint64_t bits, uint32_t width) {
  uint64_t reversed = 0;
  for (uint32_t i = 0; i < width; ++i) reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}

std::optional<uint64_t> Component(Op op, const Value& left, const Value& right, size_t i,
                                  uint64_t undefined) {
  const uint64_t a = left.Unsigned(i), b = right.Unsigned(i);
  const int64_t x = left.Signed(i), y = right.Signed(i);
  switch (op) {
    case Op::IAdd:
      return a + b;
    case Op::ISub:
      return a - b;
    case Op::IMul:
      return a * b;
    case Op::UDiv:
      return b == 0 ? undefined : a / b;
    case Op::UMod:
      return b == 0 ? undefined : a % b;
    case Op::SDiv:
    case Op::SRem:
    case Op::SMod:
      return b == 0 ? undefined : SignedDivision(op, x, y);
    case Op::SNegate:
      return -a;
    case Op::Not:
    case Op::LogicalNot:
      return ~a;
    case Op::BitwiseAnd:
    case Op::LogicalAnd:
      return a & b;
    case Op::BitwiseOr:
    case Op::LogicalOr:
      return a | b;
    case Op::BitwiseXor:
      return a ^ b;
    case Op::ShiftLeftLogical:
      return b < left.width ? a << b : undefined;
    case Op::ShiftRightLogical:
      return b < left.width ? a >> b : undefined;
    case Op::ShiftRightArithmetic:
      return b < left.width ? x >> b : undefined;
    case Op::BitCount:
      return std::popcount(a);
    case Op::BitReverse:
      return Reverse(a, left.width);
    case Op::UConvert:
      return a;
    case Op::SConvert:
      return x;
    case Op::IEqual:
    case Op::LogicalEqual:
    case Op::PtrEqual:
      return a == b;
    case Op::INotEqual:
    case Op::LogicalNotEqual:
    case Op::PtrNotEqual:
      return a != b;
    case Op::ULessThan:
      return a < b;
    case Op::ULessThanEqual:
      return a <= b;
    case Op::UGreaterThan:
      return a > b;
    case Op::UGreaterThanEqual:
      return a >= b;
    case Op::SLessThan:
      return x < y;
    case Op::SLessThanEqual:
      return x <= y;
    case Op::SGreaterThan:
      return x > y;
    case Op::SGreaterThanEqual:
      return x >= y;
    default:
      return std::nullopt;
  }
}

// The operations whose result is a low and a high part.
void ComputeExtended(const Operation& operation) {
  const Value a = operation[0], b = operation[1];
  const Value low = operation.result.Part(0), high = operation.result.Part(1);
  for (size_t i = 0; i < low.size(); ++i) {
    const unsigned __int128 x = a.Unsigned(i), y = b.Unsigned(i);
    unsigned __int128 whole = x * y;
    if (operation.op == Op::IAddCarry) whole = x + y;
    if (operation.op == Op::ISubBorrow) whole = x - y;
    if (operation.op == Op::SMulExtended) whole = Wide{a.Signed(i)} * b.Signed(i);
    low.Set(i, whole, Inherited(a[i], b[i], a.width));
    high.Set(i, operation.op == Op::ISubBorrow ? x < y : whole >> a.width);
  }
}

void ComputeBitField(const Operation& operation) {
  const bool inserts = operation.op == Op::BitFieldInsert;
  const Value base = operation[0], inserted = operation[1];
  const uint64_t offset = operation[inserts ? 2 : 1].Unsigned();
  const uint64_t count = operation[inserts ? 3 : 2].Unsigned();
  for (size_t i = 0; i < operation.result.size(); ++i) {
    uint64_t bits = base.Unsigned(i);
    if (offset > base.width || count > base.width - offset) {
      bits = operation.undefined;
    } else if (count == 0) {
      bits = inserts ? bits : 0;
    } else if (inserts) {
      bits ^= Truncate(bits >> offset ^ inserted.Unsigned(i), count) << offset;
    } else {
      bits = operation.op == Op::BitFieldSExtract ? SignExtend(bits >> offset, count)
                                                  : Truncate(bits >> offset, count);
    }
    operation.result.Set(i, bits, Inherited(base[i], inserted[i], base.width));
  }
}

}  // namespace

bool ComputeIntegers(const Operation& operation) {
  const Value a = operation[0], b = operation[1];
  const Value& result = operation.result;
  // Of a bool, or the sign of an integer: clang gives OpAny and OpAll what `any` and `all` take.
  const auto is_true = [&](const Scalar& scalar) { return SignExtend(scalar.bits, a.width) < 0; };
  switch (operation.op) {
    case Op::IAddCarry:
    case Op::ISubBorrow:
    case Op::UMulExtended:
    case Op::SMulExtended:
      ComputeExtended(operation);
      return true;
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract:
      ComputeBitField(operation);
      return true;
    case Op::Any:
      result.Set(0, std::ranges::any_of(a.scalars, is_true));
      return true;
    case Op::All:
      result.Set(0, std::ranges::all_of(a.scalars, is_true));
      return true;
    default:
      break;
  }
  for (size_t i = 0; i < result.size(); ++i) {
    const std::optional<uint64_t> bits = Component(operation.op, a, b, i, operation.undefined);
    if (!bits) return false;
    result.Set(i, *bits, result.width == 1 ? Provenance{} : Inherited(a[i], b[i], a.width));
  }
  return result.size() != 0;
}

}  // namespace qptr::interpret
