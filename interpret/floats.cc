// A double has enough bits that rounding through it gives the exact result of + - * / and sqrt.

#include <cmath>
#include <optional>

#include "interpret/arithmetic.h"

namespace qptr::interpret {
namespace {

using ir::Op;

std::optional<double> Number(const Operation& operation, const Value& left, double b, size_t i) {
  const double a = left.Float(i);
  switch (operation.op) {
    case Op::FAdd:
      return a + b;
    case Op::FSub:
      return a - b;
    case Op::FMul:
    case Op::VectorTimesScalar:
    case Op::MatrixTimesScalar:
      return a * b;
    case Op::FDiv:
      return a / b;
    case Op::FRem:
      return std::fmod(a, b);
    case Op::FMod: {
      const double remainder = std::fmod(a, b);
      return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    }
    case Op::FmaKHR:
      return std::fma(a, b, operation[2].Float(i));
    case Op::FNegate:
      return -a;
    case Op::FConvert:
      return a;
    case Op::QuantizeToF16:
      return std::abs(a) < 0x1p-14 ? std::copysign(0, a) : Round(a, 16);
    case Op::ConvertUToF:
      // Straight to a float, since a double would round first.
      if (operation.result.width == 32) return static_cast<float>(left.Unsigned(i));
      return left.Unsigned(i);
    case Op::ConvertSToF:
      if (operation.result.width == 32) return static_cast<float>(left.Signed(i));
      return left.Signed(i);
    default:
      return std::nullopt;
  }
}

double LeastNormal(uint32_t width) {
  return width == 64 ? 0x1p-1022 : width == 32 ? 0x1p-126 : 0x1p-14;
}

std::optional<uint64_t> Integer(const Operation& operation, double a, double b) {
  const double range = std::ldexp(1, static_cast<int>(operation.result.width));
  switch (operation.op) {
    case Op::ConvertFToU:
      return a > -1 && a < range ? static_cast<uint64_t>(a) : operation.undefined;
    case Op::ConvertFToS:
      return std::trunc(a) >= -range / 2 && a < range / 2 ? static_cast<int64_t>(a)
                                                          : operation.undefined;
    case Op::IsNan:
      return std::isnan(a);
    case Op::IsInf:
      return std::isinf(a);
    case Op::IsFinite:
      return std::isfinite(a);
    case Op::IsNormal:
      return std::isfinite(a) && std::abs(a) >= LeastNormal(operation[0].width);
    case Op::SignBitSet:
      return std::signbit(a);
    case Op::Ordered:
      return !std::isunordered(a, b);
    case Op::Unordered:
      return std::isunordered(a, b);
    case Op::FOrdEqual:
      return a == b;
    case Op::FUnordEqual:
      return !std::islessgreater(a, b);
    case Op::FOrdNotEqual:
    case Op::LessOrGreater:
      return std::islessgreater(a, b);
    case Op::FUnordNotEqual:
      return a != b;
    case Op::FOrdLessThan:
      return a < b;
    case Op::FUnordLessThan:
      return !(a >= b);
    case Op::FOrdGreaterThan:
      return a > b;
    case Op::FUnordGreaterThan:
      return !(a <= b);
    case Op::FOrdLessThanEqual:
      return a <= b;
    case Op::FUnordLessThanEqual:
      return !(a > b);
    case Op::FOrdGreaterThanEqual:
      return a >= b;
    case Op::FUnordGreaterThanEqual:
      return !(a < b);
    default:
      return std::nullopt;
  }
}

// Both are by columns, and `a` has `inner` of them.
void Multiply(const Value& a, const Value& b, size_t inner, const Value& result) {
  if (inner == 0 || a.size() < inner) return;
  const size_t rows = a.size() / inner;
  for (size_t i = 0; i < result.size(); ++i) {
    double sum = -0.0;
    for (size_t k = 0; k < inner; ++k) {
      const double product = a.Float(k * rows + i % rows) * b.Float(i / rows * inner + k);
      sum = Round(sum + Round(product, result.width), result.width);
    }
    result.SetFloat(i, sum);
  }
}

}  // namespace

double Dot(const Value& a, const Value& b) {
  Scalar sum;
  const Value result{.scalars = {&sum, 1}, .width = a.width};
  Multiply(a, b, a.size(), result);
  return result.Float();
}

bool ComputeFloats(const Operation& operation) {
  const Value a = operation[0], b = operation[1];
  const Value& result = operation.result;
  switch (operation.op) {
    case Op::Dot:
    case Op::VectorTimesMatrix:
      Multiply(a, b, a.size(), result);
      return true;
    case Op::MatrixTimesVector:
      Multiply(a, b, b.size(), result);
      return true;
    case Op::MatrixTimesMatrix:
      Multiply(a, b, b.Part(0).size(), result);
      return true;
    case Op::OuterProduct:
      Multiply(a, b, 1, result);
      return true;
    case Op::Transpose:
      for (size_t row = 0; row < a.Part(0).size(); ++row) {
        const Value column = result.Part(row);
        for (size_t i = 0; i < column.size(); ++i) column.Put(i, a.Part(i)[row]);
      }
      return true;
    default:
      break;
  }
  for (size_t i = 0; i < result.size(); ++i) {
    if (const std::optional<double> number = Number(operation, a, b.Float(i), i)) {
      result.SetFloat(i, *number);
    } else if (const std::optional<uint64_t> bits = Integer(operation, a.Float(i), b.Float(i))) {
      result.Set(i, *bits);
    } else {
      return false;
    }
  }
  return result.size() != 0;
}

}  // namespace qptr::interpret
