#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "interpret/arithmetic.h"
#include "spirv/unified1/GLSL.std.450.h"

namespace qptr::interpret {
namespace {

double Clamp(double x, double low, double high) { return std::fmin(std::fmax(x, low), high); }

double SmoothStep(double t) { return t * t * (3 - 2 * t); }

double Distance(const Value& a, const Value& b) {
  double distance = 0;
  for (size_t i = 0; i < a.size(); ++i) distance = std::hypot(distance, a.Float(i) - b.Float(i));
  return distance;
}

double Refract(double incident, double normal, double ratio, double cosine) {
  const double k = 1 - ratio * ratio * (1 - cosine * cosine);
  return k < 0 ? 0 : ratio * incident - (ratio * cosine + std::sqrt(k)) * normal;
}

std::optional<double> Number(const Operation& operation, uint32_t function, size_t i) {
  const Value a = operation[0], b = operation[1], c = operation[2];
  const double x = a.Float(i), y = b.Float(i), z = c.Float(i);
  switch (function) {
    case GLSLstd450Round:
      return std::round(x);
    case GLSLstd450RoundEven:
      return std::nearbyint(x);
    case GLSLstd450Trunc:
      return std::trunc(x);
    case GLSLstd450FAbs:
      return std::abs(x);
    case GLSLstd450FSign:
      return (x > 0) - (x < 0);
    case GLSLstd450Floor:
      return std::floor(x);
    case GLSLstd450Ceil:
      return std::ceil(x);
    case GLSLstd450Fract:
      return x - std::floor(x);
    case GLSLstd450Radians:
      return x * std::numbers::pi / 180;
    case GLSLstd450Degrees:
      return x * 180 / std::numbers::pi;
    case GLSLstd450Sin:
      return std::sin(x);
    case GLSLstd450Cos:
      return std::cos(x);
    case GLSLstd450Tan:
      return std::tan(x);
    case GLSLstd450Asin:
      return std::asin(x);
    case GLSLstd450Acos:
      return std::acos(x);
    case GLSLstd450Atan:
      return std::atan(x);
    case GLSLstd450Sinh:
      return std::sinh(x);
    case GLSLstd450Cosh:
      return std::cosh(x);
    case GLSLstd450Tanh:
      return std::tanh(x);
    case GLSLstd450Asinh:
      return std::asinh(x);
    case GLSLstd450Acosh:
      return std::acosh(x);
    case GLSLstd450Atanh:
      return std::atanh(x);
    case GLSLstd450Exp:
      return std::exp(x);
    case GLSLstd450Log:
      return std::log(x);
    case GLSLstd450Exp2:
      return std::exp2(x);
    case GLSLstd450Log2:
      return std::log2(x);
    case GLSLstd450Sqrt:
      return std::sqrt(x);
    case GLSLstd450InverseSqrt:
      return 1 / std::sqrt(x);
    case GLSLstd450Atan2:
      return std::atan2(x, y);
    case GLSLstd450Pow:
      return std::pow(x, y);
    case GLSLstd450FMin:
    case GLSLstd450NMin:
      return std::fmin(x, y);
    case GLSLstd450FMax:
    case GLSLstd450NMax:
      return std::fmax(x, y);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      return Clamp(x, y, z);
    case GLSLstd450FMix:
      return x * (1 - z) + y * z;
    case GLSLstd450Step:
      return y < x ? 0 : 1;
    case GLSLstd450SmoothStep:
      return SmoothStep(Clamp((z - x) / (y - x), 0, 1));
    case GLSLstd450Fma:
      return std::fma(x, y, z);
    case GLSLstd450Ldexp:
      return std::ldexp(x, static_cast<int>(std::clamp<int64_t>(b.Signed(i), -4096, 4096)));
    case GLSLstd450Length:
      return std::sqrt(Dot(a, a));
    case GLSLstd450Distance:
      return Distance(a, b);
    case GLSLstd450Normalize:
      return x / std::sqrt(Dot(a, a));
    case GLSLstd450Cross:
      return a.Float((i + 1) % 3) * b.Float((i + 2) % 3) -
             a.Float((i + 2) % 3) * b.Float((i + 1) % 3);
    case GLSLstd450FaceForward:
      return Dot(c, b) < 0 ? x : -x;
    case GLSLstd450Reflect:
      return x - 2 * Dot(b, a) * y;
    case GLSLstd450Refract:
      return Refract(x, y, z, Dot(b, a));
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> Integer(const Operation& operation, uint32_t function, size_t i) {
  const uint64_t a = operation[0].Unsigned(i), b = operation[1].Unsigned(i);
  const int64_t x = operation[0].Signed(i), y = operation[1].Signed(i);
  switch (function) {
    case GLSLstd450SAbs:
      return x < 0 ? -a : a;
    case GLSLstd450SSign:
      return (x > 0) - (x < 0);
    case GLSLstd450UMin:
      return std::min(a, b);
    case GLSLstd450SMin:
      return std::min(x, y);
    case GLSLstd450UMax:
      return std::max(a, b);
    case GLSLstd450SMax:
      return std::max(x, y);
    case GLSLstd450UClamp:
      return std::min(std::max(a, b), operation[2].Unsigned(i));
    case GLSLstd450SClamp:
      return std::min(std::max(x, y), operation[2].Signed(i));
    case GLSLstd450FindILsb:
      return a == 0 ? -1 : std::countr_zero(a);
    case GLSLstd450FindUMsb:
      return 63 - std::countl_zero(a);
    case GLSLstd450FindSMsb:
      return 63 - std::countl_zero(static_cast<uint64_t>(x < 0 ? ~x : x));
    default:
      return std::nullopt;
  }
}

// How the components of a vector lie in one word.
struct Packing {
  enum Format : uint8_t { kSnorm, kUnorm, kHalf };

  double scale() const { return (1 << (format == kSnorm ? width - 1 : width)) - 1; }

  uint32_t pack, unpack;
  Format format;
  uint32_t width;
};

constexpr Packing kPackings[] = {
    {GLSLstd450PackSnorm4x8, GLSLstd450UnpackSnorm4x8, Packing::kSnorm, 8},
    {GLSLstd450PackUnorm4x8, GLSLstd450UnpackUnorm4x8, Packing::kUnorm, 8},
    {GLSLstd450PackSnorm2x16, GLSLstd450UnpackSnorm2x16, Packing::kSnorm, 16},
    {GLSLstd450PackUnorm2x16, GLSLstd450UnpackUnorm2x16, Packing::kUnorm, 16},
    {GLSLstd450PackHalf2x16, GLSLstd450UnpackHalf2x16, Packing::kHalf, 16},
};

void Pack(const Packing& packing, const Value& vector, const Value& result) {
  uint64_t word = 0;
  for (uint32_t i = 0; i < 32 / packing.width; ++i) {
    const double unit = Clamp(vector.Float(i), packing.format == Packing::kSnorm ? -1 : 0, 1);
    const uint64_t bits = packing.format == Packing::kHalf ? EncodeFloat(vector.Float(i), 16)
                                                           : std::lrint(unit * packing.scale());
    word |= Truncate(bits, packing.width) << i * packing.width;
  }
  result.Set(0, word);
}

void Unpack(const Packing& packing, uint64_t word, const Value& result) {
  for (uint32_t i = 0; i < 32 / packing.width; ++i) {
    const uint64_t bits = Truncate(word >> i * packing.width, packing.width);
    const double steps = packing.format == Packing::kSnorm ? SignExtend(bits, packing.width)
                                                           : static_cast<int64_t>(bits);
    result.SetFloat(i, packing.format == Packing::kHalf ? DecodeFloat(bits, 16)
                                                        : std::fmax(steps / packing.scale(), -1));
  }
}

// Of what is left of a matrix in the rows and columns whose bits are set.
double Determinant(const Value& matrix, uint32_t columns, uint32_t rows) {
  if (columns == 0) return 1;
  const Value column = matrix.Part(std::countr_zero(columns));
  double sum = 0, sign = 1;
  for (uint32_t left = rows; left != 0; left &= left - 1, sign = -sign) {
    const int row = std::countr_zero(left);
    sum += sign * column.Float(row) * Determinant(matrix, columns & (columns - 1), rows ^ 1 << row);
  }
  return sum;
}

void ComputeSquare(uint32_t function, const Value& matrix, const Value& result) {
  const uint32_t order = std::min<size_t>(matrix.Part(0).size(), 4), all = (1 << order) - 1;
  const double determinant = Determinant(matrix, all, all);
  if (function == GLSLstd450Determinant) return result.SetFloat(0, determinant);
  for (uint32_t column = 0; column < order; ++column) {
    for (uint32_t row = 0; row < order; ++row) {
      const double minor = Determinant(matrix, all ^ 1 << row, all ^ 1 << column);
      result.SetFloat(column * order + row,
                      ((row + column) % 2 != 0 ? -minor : minor) / determinant);
    }
  }
}

void Split(uint32_t function, const Value& whole, const Value& first, const Value& second) {
  for (size_t i = 0; i < whole.size(); ++i) {
    if (function == GLSLstd450ModfStruct) {
      double integral = 0;
      first.SetFloat(i, std::modf(whole.Float(i), &integral));
      second.SetFloat(i, integral);
    } else {
      int exponent = 0;
      first.SetFloat(i, std::frexp(whole.Float(i), &exponent));
      second.Set(i, exponent);
    }
  }
}

}  // namespace

bool ComputeGlsl(const Operation& operation, uint32_t function) {
  const Value a = operation[0];
  const Value& result = operation.result;
  for (const Packing& packing : kPackings) {
    if (function == packing.pack) Pack(packing, a, result);
    if (function == packing.unpack) Unpack(packing, a.Unsigned(), result);
    if (function == packing.pack || function == packing.unpack) return true;
  }
  switch (function) {
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: {
      Operation cast = operation;
      cast.op = ir::Op::Bitcast;
      return MoveValues(cast);
    }
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse:
      ComputeSquare(function, a, result);
      return true;
    case GLSLstd450ModfStruct:
    case GLSLstd450FrexpStruct:
      Split(function, a, result.Part(0), result.Part(1));
      return true;
    default:
      break;
  }
  for (size_t i = 0; i < result.size(); ++i) {
    if (const std::optional<double> number = Number(operation, function, i)) {
      result.SetFloat(i, *number);
    } else if (const std::optional<uint64_t> bits = Integer(operation, function, i)) {
      result.Set(i, *bits, (*bits == a.Unsigned(i) ? a : operation[1])[i].provenance);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace qptr::interpret
