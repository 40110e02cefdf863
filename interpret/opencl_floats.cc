// The math, common and geometric functions of OpenCL.std, by the host's own.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>

#include "interpret/arithmetic.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::interpret {
namespace {

using Real = long double;

constexpr Real kPi = std::numbers::pi_v<Real>;
// No function of OpenCL C may err by more, but for the native_ and half_ ones.
constexpr int kMostUlps = 16, kMostFastUlps = 8192;

// The reductions are exact, so that whole and half numbers give exact results.
Real SinPi(Real x) {
  const Real turn = std::remainder(x, 2);
  if (turn == std::trunc(turn)) return std::copysign(0.0L, x);
  return std::sin(kPi * (std::abs(turn) > 0.5L ? std::copysign(1.0L, turn) - turn : turn));
}
Real CosPi(Real x) { return std::sin(kPi * (0.5L - std::abs(std::remainder(x, 2)))); }

Real PowR(Real x, Real y) {
  const bool is_invalid = x < 0 || std::isnan(x) || std::isnan(y) ||
                          (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return is_invalid ? NAN : std::pow(std::abs(x), y);
}

Real RootN(Real x, int64_t n) {
  if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
  const Real root = std::pow(std::abs(x), 1.0L / n);
  return n % 2 != 0 ? std::copysign(root, x) : root;
}

// `b` may be empty.
Real Distance(const Value& a, const Value& b) {
  Real distance = 0;
  for (size_t i = 0; i < a.size(); ++i)
    distance = std::hypot(distance, Real{a.Float(i)} - b.Float(i));
  return distance;
}

Real Normalized(const Value& vector, size_t i) {
  const Real x = vector.Float(i), length = Distance(vector, {});
  if (!std::isinf(length)) return length == 0 ? x : x / length;
  Real infinities = 0;
  for (size_t k = 0; k < vector.size(); ++k) infinities += std::isinf(vector.Float(k));
  return std::copysign(std::isinf(x) ? 1 / std::sqrt(infinities) : 0, x);
}

Real SmoothStep(Real t) {
  t = std::fmin(std::fmax(t, 0), 1);
  return t * t * (3 - 2 * t);
}

// The functions that have one right result.
std::optional<double> Exact(const Operation& operation, uint32_t function, size_t i) {
  const double x = operation[0].Float(i), y = operation[1].Float(i), z = operation[2].Float(i);
  switch (function) {
    case OpenCLLIB::Ceil:
      return std::ceil(x);
    case OpenCLLIB::Floor:
      return std::floor(x);
    case OpenCLLIB::Rint:
      return std::nearbyint(x);
    case OpenCLLIB::Round:
      return std::round(x);
    case OpenCLLIB::Trunc:
      return std::trunc(x);
    case OpenCLLIB::Fdim:
      return std::fdim(x, y);
    case OpenCLLIB::Fma:
    case OpenCLLIB::Mad:
      return std::fma(x, y, z);
    case OpenCLLIB::Fmax:
    case OpenCLLIB::FMax_common:
      return std::fmax(x, y);
    case OpenCLLIB::Fmin:
    case OpenCLLIB::FMin_common:
      return std::fmin(x, y);
    case OpenCLLIB::FClamp:
      return std::fmin(std::fmax(x, y), z);
    case OpenCLLIB::Maxmag:
      return std::abs(x) > std::abs(y) ? x : std::abs(y) > std::abs(x) ? y : std::fmax(x, y);
    case OpenCLLIB::Minmag:
      return std::abs(x) < std::abs(y) ? x : std::abs(y) < std::abs(x) ? y : std::fmin(x, y);
    case OpenCLLIB::Fmod:
      return std::fmod(x, y);
    case OpenCLLIB::Remainder:
      return std::remainder(x, y);
    case OpenCLLIB::Ldexp:
      return std::ldexp(x,
                        static_cast<int>(std::clamp<int64_t>(operation[1].Signed(i), -4096, 4096)));
    case OpenCLLIB::Logb:
      return std::logb(x);
    case OpenCLLIB::Nan:
      return NAN;
    case OpenCLLIB::Step:
      return y < x ? 0 : 1;
    case OpenCLLIB::Sign:
      return std::isnan(x) ? 0 : x == 0 ? x : std::copysign(1.0, x);
    default:
      return std::nullopt;
  }
}

// The functions that work on a float's bits, or give an integer.
std::optional<uint64_t> Bits(const Operation& operation, uint32_t function, size_t i) {
  const Value a = operation[0], b = operation[1];
  const double x = a.Float(i), y = b.Float(i);
  const uint64_t bits = a.Unsigned(i), sign = uint64_t{1} << (a.width - 1);
  switch (function) {
    case OpenCLLIB::Fabs:
      return bits & ~sign;
    case OpenCLLIB::Copysign:
      return (bits & ~sign) | (b.Unsigned(i) & sign);
    case OpenCLLIB::Ilogb:
      return x == 0 ? INT32_MIN : std::isfinite(x) ? std::ilogb(x) : INT32_MAX;
    case OpenCLLIB::Nextafter:
      if (std::isnan(x)) return bits;
      if (!std::islessgreater(x, y)) return b.Unsigned(i);
      if (x == 0) return (b.Unsigned(i) & sign) | 1;
      return (x < y) == (x > 0) ? bits + 1 : bits - 1;
    default:
      return std::nullopt;
  }
}

std::optional<Real> Inexact(const Operation& operation, uint32_t function, size_t i) {
  const Value a = operation[0], b = operation[1];
  const Real x = a.Float(i), y = b.Float(i), z = operation[2].Float(i);
  switch (function) {
    case OpenCLLIB::Acos:
      return std::acos(x);
    case OpenCLLIB::Acosh:
      return std::acosh(x);
    case OpenCLLIB::Asin:
      return std::asin(x);
    case OpenCLLIB::Asinh:
      return std::asinh(x);
    case OpenCLLIB::Atan:
      return std::atan(x);
    case OpenCLLIB::Atanh:
      return std::atanh(x);
    case OpenCLLIB::Cbrt:
      return std::cbrt(x);
    case OpenCLLIB::Cosh:
      return std::cosh(x);
    case OpenCLLIB::Erf:
      return std::erf(x);
    case OpenCLLIB::Erfc:
      return std::erfc(x);
    case OpenCLLIB::Expm1:
      return std::expm1(x);
    case OpenCLLIB::Log1p:
      return std::log1p(x);
    case OpenCLLIB::Sinh:
      return std::sinh(x);
    case OpenCLLIB::Tanh:
      return std::tanh(x);
    case OpenCLLIB::Tgamma:
      return std::tgamma(x);
    case OpenCLLIB::Cos:
    case OpenCLLIB::Half_cos:
    case OpenCLLIB::Native_cos:
      return std::cos(x);
    case OpenCLLIB::Exp:
    case OpenCLLIB::Half_exp:
    case OpenCLLIB::Native_exp:
      return std::exp(x);
    case OpenCLLIB::Exp2:
    case OpenCLLIB::Half_exp2:
    case OpenCLLIB::Native_exp2:
      return std::exp2(x);
    case OpenCLLIB::Log:
    case OpenCLLIB::Half_log:
    case OpenCLLIB::Native_log:
      return std::log(x);
    case OpenCLLIB::Log2:
    case OpenCLLIB::Half_log2:
    case OpenCLLIB::Native_log2:
      return std::log2(x);
    case OpenCLLIB::Log10:
    case OpenCLLIB::Half_log10:
    case OpenCLLIB::Native_log10:
      return std::log10(x);
    case OpenCLLIB::Sin:
    case OpenCLLIB::Half_sin:
    case OpenCLLIB::Native_sin:
      return std::sin(x);
    case OpenCLLIB::Sqrt:
    case OpenCLLIB::Half_sqrt:
    case OpenCLLIB::Native_sqrt:
      return std::sqrt(x);
    case OpenCLLIB::Tan:
    case OpenCLLIB::Half_tan:
    case OpenCLLIB::Native_tan:
      return std::tan(x);
    case OpenCLLIB::Exp10:
    case OpenCLLIB::Half_exp10:
    case OpenCLLIB::Native_exp10:
      return std::pow(10.0L, x);
    case OpenCLLIB::Rsqrt:
    case OpenCLLIB::Half_rsqrt:
    case OpenCLLIB::Native_rsqrt:
      return 1 / std::sqrt(x);
    case OpenCLLIB::Powr:
    case OpenCLLIB::Half_powr:
    case OpenCLLIB::Native_powr:
      return PowR(x, y);
    case OpenCLLIB::Half_divide:
    case OpenCLLIB::Native_divide:
      return x / y;
    case OpenCLLIB::Half_recip:
    case OpenCLLIB::Native_recip:
      return 1 / x;
    case OpenCLLIB::Acospi:
      return std::acos(x) / kPi;
    case OpenCLLIB::Asinpi:
      return std::asin(x) / kPi;
    case OpenCLLIB::Atanpi:
      return std::atan(x) / kPi;
    case OpenCLLIB::Atan2:
      return std::atan2(x, y);
    case OpenCLLIB::Atan2pi:
      return std::atan2(x, y) / kPi;
    case OpenCLLIB::Cospi:
      return CosPi(x);
    case OpenCLLIB::Sinpi:
      return SinPi(x);
    case OpenCLLIB::Tanpi:
      return SinPi(x) / CosPi(x);
    case OpenCLLIB::Hypot:
      return std::hypot(x, y);
    case OpenCLLIB::Lgamma:
      return std::lgamma(x);
    case OpenCLLIB::Pow:
      return std::pow(x, y);
    case OpenCLLIB::Pown:
      return std::pow(x, static_cast<Real>(b.Signed(i)));
    case OpenCLLIB::Rootn:
      return RootN(x, b.Signed(i));
    case OpenCLLIB::Degrees:
      return x * 180 / kPi;
    case OpenCLLIB::Radians:
      return x * kPi / 180;
    case OpenCLLIB::Mix:
      return x + (y - x) * z;
    case OpenCLLIB::Smoothstep:
      return SmoothStep((z - x) / (y - x));
    case OpenCLLIB::Length:
    case OpenCLLIB::Fast_length:
      return Distance(a, {});
    case OpenCLLIB::Distance:
    case OpenCLLIB::Fast_distance:
      return Distance(a, b);
    case OpenCLLIB::Normalize:
    case OpenCLLIB::Fast_normalize:
      return Normalized(a, i);
    case OpenCLLIB::Cross:
      return i > 2 ? 0
                   : Real{a.Float((i + 1) % 3)} * b.Float((i + 2) % 3) -
                         Real{a.Float((i + 2) % 3)} * b.Float((i + 1) % 3);
    default:
      return std::nullopt;
  }
}

bool IsFast(uint32_t function) {
  return (function >= OpenCLLIB::Half_cos && function <= OpenCLLIB::Native_tan) ||
         (function >= OpenCLLIB::Fast_distance && function <= OpenCLLIB::Fast_normalize);
}

}  // namespace

uint64_t EncodeInexact(Real number, uint32_t width, int ulps, uint64_t undefined) {
  const uint64_t bits = EncodeRounded(number, width, spv::FPRoundingMode::RTE);
  const int64_t fill = SignExtend(undefined, 8);
  const int64_t error = std::clamp<int64_t>(fill * fill * fill, -ulps, ulps);
  const double rounded = DecodeFloat(bits, width),
               moved = DecodeFloat(Truncate(bits + error, width), width);
  const bool stays = rounded == 0 || !std::isfinite(rounded) || !std::isfinite(moved) ||
                     std::signbit(moved) != std::signbit(rounded);
  return stays ? bits : bits + error;
}

bool ComputeOpenClFloats(const Operation& operation, uint32_t function) {
  const Value& result = operation.result;
  for (size_t i = 0; i < result.size(); ++i) {
    if (const std::optional<double> exact = Exact(operation, function, i)) {
      result.SetFloat(i, *exact);
    } else if (const std::optional<uint64_t> bits = Bits(operation, function, i)) {
      result.Set(i, *bits);
    } else if (const std::optional<Real> number = Inexact(operation, function, i)) {
      result.Set(i,
                 EncodeInexact(*number, result.width, IsFast(function) ? kMostFastUlps : kMostUlps,
                               operation.undefined));
    } else {
      return false;
    }
  }
  return result.size() != 0;
}

}  // namespace qptr::interpret
