// Measures each math function against the host's long double, and prints the table of errors.

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "tests/library/sweep.h"

namespace qptr::test {
namespace {

using Real = long double;
using Reals = std::array<Real, 4>;
using Reference = std::function<Real(Real, Real, Real, Real)>;

constexpr Real kPi = std::numbers::pi_v<Real>;
constexpr Scalar kInt = {false, 32};

Real SinPi(Real x) {
  if (x == std::trunc(x)) return std::isinf(x) ? NAN : std::copysign(0, x);
  const Real r = std::remainder(x, 2.0L);
  return std::sin(kPi * (std::abs(r) > 0.5 ? std::copysign(1, r) - r : r));
}

Real CosPi(Real x) { return SinPi(0.5L - std::abs(std::remainder(x, 2.0L))); }

// Glibc has -inf to the power -2^63 wrong.
Real Pow(Real x, Real y) { return std::pow(y == -0x1p63 ? std::abs(x) : x, y); }

Real Powr(Real x, Real y) {
  const bool is_undefined = y == 0 ? x == 0 || std::isinf(x) : x == 1 && std::isinf(y);
  return x < 0 || std::isnan(x) || std::isnan(y) || is_undefined ? NAN : std::pow(std::abs(x), y);
}

Real Rootn(Real x, Real n) {
  const bool is_odd = std::fmod(n, 2) != 0;
  if (n == 0 || (x < 0 && !is_odd)) return NAN;
  return std::copysign(std::pow(std::abs(x), 1 / n), is_odd ? x : 1);
}

Real LowBitsOfQuotient(Real x, Real y) {
  if (std::isnan(std::remainder(x, y))) return 0;
  const Real rest = std::fmod(std::abs(x), 128 * std::abs(y));
  const Real quotient = std::rint((rest - std::remainder(rest, y)) / std::abs(y));
  return std::fmod(quotient, 128) * (std::signbit(x) == std::signbit(y) ? 1 : -1);
}

Real FlooredMod(Real x, Real y) {
  const Real rest = std::fmod(x, y);
  return std::copysign(rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest, y);
}

Real Length(Real x, Real y, Real z, Real w) {
  return std::hypot(std::hypot(x, y), std::hypot(z, w));
}

Real Normalized(Real x, Real y, Real z, Real w) {
  if (std::isnan(std::abs(x) + std::abs(y) + std::abs(z) + std::abs(w))) return NAN;
  if (std::isinf(Length(x, y, z, w))) {
    for (Real* lane : {&x, &y, &z, &w}) *lane = std::copysign(std::isinf(*lane), *lane);
  }
  return x == 0 ? x : x / Length(x, y, z, w);
}

class Math : public testing::TestWithParam<int> {
 protected:
  struct Measure {
    std::string name;
    double bound;  // In ulp, as OpenCL C's full profile has it for this width.
    Reference reference;
    std::vector<Scalar> takes;
    Scalar gives;
    Real least_scale = 0;  // A smaller result has the ulp of this.
    bool has_signed_zero = true;
    Real worst = 0;
    std::string where = {};
  };

  // Whether zero and infinity are right is no matter of degree.
  static Real Error(const Measure& measure, const Reals& x, uint64_t bits) {
    const Scalar type = measure.gives;
    const Real right = measure.reference(x[0], x[1], x[2], x[3]);
    if (!type.is_float) return static_cast<int32_t>(bits) == right ? 0 : INFINITY;
    const Real got = type.Decode(bits);
    if (std::isnan(right) || std::isnan(got))
      return std::isnan(right) && std::isnan(got) ? 0 : INFINITY;
    if (right == 0 && got == 0)
      return !measure.has_signed_zero || std::signbit(right) == std::signbit(got) ? 0 : INFINITY;
    if (got == 0 && type.IsDenormal(right)) return 0;
    if (std::isinf(right)) return got == right ? 0 : INFINITY;
    const Real end = std::ldexp(1.0L, type.bias() + 1);
    return std::abs(std::clamp(got, -end, end) - std::clamp(right, -end, end)) /
           type.Ulp(std::max(std::abs(right), measure.least_scale));
  }

  static void Judge(Measure& measure, const Inputs& inputs, uint64_t result) {
    Reals x = {}, flushed = {};
    for (size_t at = 0; at < measure.takes.size(); ++at) {
      const Scalar type = measure.takes[at];
      x[at] = type.is_float ? type.Decode(inputs[at]) : static_cast<int32_t>(inputs[at]);
      flushed[at] = type.is_float && type.IsDenormal(x[at]) ? std::copysign(0, x[at]) : x[at];
    }
    Real error = Error(measure, x, result);
    if (flushed != x) {
      const Scalar type = measure.gives;
      const bool is_denormal = type.is_float && type.IsDenormal(type.Decode(result));
      const uint64_t sign = result & uint64_t{1} << (type.width - 1);
      error = std::min(error, Error(measure, flushed, is_denormal ? sign : result));
    }
    if (error <= measure.worst) return;
    measure.worst = error;
    measure.where =
        absl::StrFormat("%La %La %La %La gave the bits %x", x[0], x[1], x[2], x[3], result);
  }

  Measure& Add(const std::string& name, double bound, const std::vector<Scalar>& takes,
               Scalar gives, const std::string& code, const Reference& reference) {
    Measure& measure = measures_.emplace_back(Measure{name, bound, reference, takes, gives});
    operations_.push_back({takes, gives, code, [&measure](const Inputs& x, uint64_t result) {
                             Judge(measure, x, result);
                           }});
    return measure;
  }

  std::string Call(std::string_view result, std::string_view name, std::string_view arguments) {
    return absl::StrCat(result, " = OpExtInst ", real_.Name(), " %cl ", name, " ", arguments, "\n");
  }

  // Halves have a bound of their own.
  double Bound(double usual, double of_half) const { return real_.width == 16 ? of_half : usual; }

  Measure& Unary(const std::string& name, double bound, const std::function<Real(Real)>& right) {
    return Add(name, bound, {real_}, real_, Call("$r", name, "$0"),
               [=](Real x, Real, Real, Real) { return right(x); });
  }

  Measure& Binary(const std::string& name, double bound, Scalar second,
                  const std::function<Real(Real, Real)>& right) {
    return Add(name, bound, {real_, second}, real_, Call("$r", name, "$0 $1"),
               [=](Real x, Real y, Real, Real) { return right(x, y); });
  }

  Measure& First(const std::string& name, double bound, const std::function<Real(Real)>& right) {
    return Add(name, bound, {real_}, real_, Call("$r", name, "$0 %second"),
               [=](Real x, Real, Real, Real) { return right(x); });
  }

  void Second(const std::string& name, double bound, size_t count, Scalar gives,
              const std::function<Real(Real, Real)>& right) {
    Add(name + ", second result", bound, std::vector(count, real_), gives,
        absl::StrCat(Call("$first", name, count == 1 ? "$0 %second" : "$0 $1 %second"),
                     "$r = OpLoad ", gives.Name(), " %second"),
        [=](Real x, Real y, Real, Real) { return right(x, y); });
  }

  // Most random powers are out of range, so half of them get an exponent that fits.
  void AimAtRange() {
    operations_.back().redirect = [real = real_, second = operations_.back().takes[1]](
                                      Inputs& x, Random& random) {
      const Real share = std::ldexp(static_cast<Real>(random()), -63) - 1;
      const Real y = share * real.bias() / std::log2(std::abs(real.Decode(x[0])));
      if (random() % 2 == 0 || !(std::abs(y) < (second.is_float ? INFINITY : 0x1p31))) return;
      x[1] = second.is_float ? real.Encode(y) : static_cast<uint32_t>(static_cast<int32_t>(y));
    };
  }

  void Check() {
    const absl::Status status = Sweep(operations_);
    ASSERT_TRUE(status.ok()) << status;
    for (const Measure& measure : measures_) {
      std::printf("| %s | %d | %.2Lf | %g |\n", measure.name.c_str(), real_.width, measure.worst,
                  measure.bound);
      // The reference is rounded too.
      EXPECT_LE(measure.worst, measure.bound * 1.001) << measure.name << " of " << measure.where;
    }
  }

  const Scalar real_ = {true, GetParam()};
  std::deque<Measure> measures_;
  std::vector<Operation> operations_;
};

TEST_P(Math, Exponential) {
  Unary("exp", Bound(3, 2), expl);
  Unary("exp2", Bound(3, 2), exp2l);
  Unary("exp10", Bound(3, 2), [](Real x) { return std::pow(10.0L, x); });
  Unary("expm1", Bound(3, 2), expm1l);
  Unary("log", Bound(3, 2), logl);
  Unary("log2", Bound(3, 2), log2l);
  Unary("log10", Bound(3, 2), log10l);
  Unary("log1p", 2, log1pl);
  Binary("pow", Bound(16, 4), real_, Pow);
  AimAtRange();
  Binary("powr", Bound(16, 4), real_, Powr);
  AimAtRange();
  Binary("pown", Bound(16, 4), kInt, powl);
  AimAtRange();
  Binary("rootn", Bound(16, 4), kInt, Rootn);
  Unary("sinh", Bound(4, 2), sinhl);
  Unary("cosh", Bound(4, 2), coshl);
  Unary("tanh", Bound(5, 2), tanhl);
  Unary("asinh", Bound(4, 2), asinhl);
  Unary("acosh", Bound(4, 2), acoshl);
  Unary("atanh", Bound(5, 2), atanhl);
  Check();
}

TEST_P(Math, Trigonometric) {
  Unary("sin", Bound(4, 2), sinl);
  Unary("cos", Bound(4, 2), cosl);
  Unary("tan", Bound(5, 2), tanl);
  Second("sincos", Bound(4, 2), 1, real_, [](Real x, Real) { return std::cos(x); });
  Unary("sinpi", Bound(4, 2), SinPi);
  Unary("cospi", Bound(4, 2), CosPi);
  Unary("tanpi", Bound(6, 2), [](Real x) { return SinPi(x) / CosPi(x); });
  Unary("asin", Bound(4, 2), asinl);
  Unary("acos", Bound(4, 2), acosl);
  Unary("atan", Bound(5, 2), atanl);
  Binary("atan2", Bound(6, 2), real_, atan2l);
  Unary("asinpi", Bound(5, 2), [](Real x) { return std::asin(x) / kPi; });
  Unary("acospi", Bound(5, 2), [](Real x) { return std::acos(x) / kPi; });
  Unary("atanpi", Bound(5, 2), [](Real x) { return std::atan(x) / kPi; });
  Binary("atan2pi", Bound(6, 2), real_, [](Real y, Real x) { return std::atan2(y, x) / kPi; });
  Unary("degrees", 2, [](Real x) { return x * 180 / kPi; });
  Unary("radians", 2, [](Real x) { return x * kPi / 180; });
  Check();
}

TEST_P(Math, RootsAndSpecial) {
  Unary("sqrt", real_.width == 32 ? 3 : 0.5, sqrtl);
  Unary("rsqrt", Bound(2, 1), [](Real x) { return 1 / std::sqrt(x); });
  Unary("cbrt", 2, cbrtl);
  Binary("hypot", Bound(4, 2), real_, hypotl);
  const std::string vector =
      absl::StrCat("$v = OpCompositeConstruct %v", real_.width, " $0 $1 $2 $3\n");
  Add("length", real_.width == 64 ? 9.5 : Bound(4.75, 2.25), std::vector(4, real_), real_,
      vector + Call("$r", "length", "$v"), Length);
  Add("normalize", real_.width == 64 ? 8.5 : Bound(6, 5), std::vector(4, real_), real_,
      absl::StrCat(vector, "$n = OpExtInst %v", real_.width, " %cl normalize $v\n",
                   "$r = OpCompositeExtract ", real_.Name(), " $n 0"),
      Normalized);
  Unary("erf", Bound(16, 4), erfl);
  Unary("erfc", Bound(16, 4), erfcl);
  Unary("tgamma", Bound(16, 4), tgammal);
  // OpenCL sets no bound. Near the zeros below -2 the error is small only beside 1.
  Unary("lgamma", 16, lgammal).least_scale = 1;
  Add("lgamma, positive", 16, {real_}, real_, Call("$a", "fabs", "$0") + Call("$r", "lgamma", "$a"),
      [](Real x, Real, Real, Real) { return lgammal(std::abs(x)); });
  Second("lgamma_r", 0, 1, kInt, [](Real x, Real) -> Real {
    if (std::isnan(x) || (x <= 0 && x == std::trunc(x))) return 0;
    return x < 0 && SinPi(x) < 0 ? -1 : 1;
  });
  Check();
}

TEST_P(Math, Exact) {
  const Scalar real = real_;
  Unary("fabs", 0, fabsl);
  Unary("ceil", 0, ceill);
  Unary("floor", 0, floorl);
  Unary("trunc", 0, truncl);
  Unary("rint", 0, rintl);
  Unary("round", 0, roundl);
  Unary("logb", 0, logbl);
  Unary("sign", 0, [](Real x) { return std::isnan(x) ? 0 : std::copysign(x != 0, x); });
  Add("ilogb", 0, {real_}, kInt, "$r = OpExtInst %i32 %cl ilogb $0",
      [](Real x, Real, Real, Real) { return std::isnan(x) ? INT_MAX : std::ilogb(x); });
  Add("nan", 0, {kInt}, real_, Call("$r", "nan", "$0"), [](Real, Real, Real, Real) { return NAN; });
  Binary("copysign", 0, real_, copysignl);
  Binary("fdim", 0.5, real_, fdiml);
  Binary("fmax", 0, real_, fmaxl).has_signed_zero = false;
  Binary("fmin", 0, real_, fminl).has_signed_zero = false;
  Binary("maxmag", 0, real_, [](Real x, Real y) {
    return std::abs(x) > std::abs(y) ? x : std::abs(y) > std::abs(x) ? y : std::fmax(x, y);
  }).has_signed_zero = false;
  Binary("minmag", 0, real_, [](Real x, Real y) {
    return std::abs(x) < std::abs(y) ? x : std::abs(y) < std::abs(x) ? y : std::fmin(x, y);
  }).has_signed_zero = false;
  Binary("ldexp", 0.5, kInt,
         [](Real x, Real n) { return std::ldexp(x, std::clamp<Real>(n, -4000, 4000)); });
  Binary("nextafter", 0, real_, [=](Real x, Real y) -> Real {
    if (std::isnan(x) || std::isnan(y) || x == y) return std::isnan(x) ? x : y;
    if (x == 0) return std::copysign(real.Decode(1), y);
    return real.Decode(real.Encode(x) + ((x < y) == (x > 0) ? 1 : -1));
  });
  Binary("fmod", 0, real_, fmodl);
  Binary("remainder", 0, real_, remainderl);
  Second("remquo", 0, 2, kInt, LowBitsOfQuotient);
  Add("OpFRem", 0, {real_, real_}, real_, absl::StrCat("$r = OpFRem ", real_.Name(), " $0 $1"),
      [](Real x, Real y, Real, Real) { return std::fmod(x, y); });
  Add("OpFMod", 0.5, {real_, real_}, real_, absl::StrCat("$r = OpFMod ", real_.Name(), " $0 $1"),
      [](Real x, Real y, Real, Real) { return FlooredMod(x, y); });
  First("fract", 0.5, [=](Real x) -> Real {
    if (std::isnan(x) || x == 0) return x;
    return std::isinf(x) ? std::copysign(0, x) : std::min(x - std::floor(x), 1 - real.Ulp(0.5));
  });
  Second("fract", 0, 1, real_, [](Real x, Real) { return std::floor(x); });
  First("modf", 0, [](Real x) { return std::modf(x, &x); });
  Second("modf", 0, 1, real_, [](Real x, Real) { return std::trunc(x); });
  First("frexp", 0, [](Real x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
  });
  Second("frexp", 0, 1, kInt,
         [](Real x, Real) { return x == 0 || !std::isfinite(x) ? 0 : std::logb(x) + 1; });
  Check();
}

INSTANTIATE_TEST_SUITE_P(Library, Math, testing::Values(16, 32, 64),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace qptr::test
