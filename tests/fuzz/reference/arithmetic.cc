#include "tests/fuzz/reference/arithmetic.h"

#include <algorithm>

namespace qptr::fuzz::reference {

std::optional<uint64_t> Compute(spv::Op op, const std::array<uint64_t, 4>& operands,
                                uint64_t size) {
  using enum spv::Op;
  const auto [a, b, c, d] = operands;
  const bool is_shift =
      op == OpShiftLeftLogical || op == OpShiftRightLogical || op == OpShiftRightArithmetic;
  if ((is_shift && b >= 8 * size) || ((op == OpUDiv || op == OpUMod) && b == 0)) {
    return std::nullopt;
  }
  switch (op) {
    case OpUConvert:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
      return a;
    case OpSConvert:
      return AsSigned(a, size);
    case OpAtomicExchange:
      return b;
    case OpIAdd:
    case OpAtomicIAdd:
      return a + b;
    case OpISub:
    case OpAtomicISub:
      return a - b;
    case OpSNegate:
      return 0 - a;
    case OpIMul:
      return a * b;
    case OpUDiv:
      return a / b;
    case OpUMod:
      return a % b;
    case OpNot:
      return ~a;
    case OpBitwiseAnd:
    case OpLogicalAnd:
    case OpAtomicAnd:
      return a & b;
    case OpBitwiseOr:
      return a | b;
    case OpBitwiseXor:
    case OpAtomicXor:
      return a ^ b;
    case OpShiftLeftLogical:
      return a << b;
    case OpShiftRightLogical:
      return a >> b;
    case OpShiftRightArithmetic:
      return AsSigned(a, size) >> b;
    case OpBitFieldUExtract:
      return a >> b & LowBits(c);
    case OpBitFieldInsert:
      return (a & ~(LowBits(d) << c)) | (b & LowBits(d)) << c;
    case OpIEqual:
    case OpPtrEqual:
      return a == b;
    case OpINotEqual:
    case OpPtrNotEqual:
      return a != b;
    case OpULessThan:
      return a < b;
    case OpSLessThan:
      return AsSigned(a, size) < AsSigned(b, size);
    case OpAtomicUMax:
      return std::max(a, b);
    case OpAtomicSMin:
      return std::min(AsSigned(a, size), AsSigned(b, size));
    default:
      return std::nullopt;
  }
}

}  // namespace qptr::fuzz::reference
