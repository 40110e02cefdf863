// Exponentials, logarithms, powers and hyperbolic functions.

// Past this, e^x overflows and e^-x is zero.
#define EXP_LIMIT ((BIAS + DIGITS + 2) * 0.7)

// n * log(2), for an exponent n. The upper part is exact.
INLINE pair times_log_2(real n) { return make_pair(n * LOG_2_PART_0, n * LOG_2_PART_1); }

// e^r - 1, for |r| up to log(2) / 2.
static pair small_expm1(pair r) {
  return ordered_sum(r.hi, mad(r.hi * r.hi, exp_tail(r.hi), mad(r.lo, r.hi, r.lo)));
}

// e^x is 2^n * (1 + reduced_expm1(x, n)), where n is doublings(x).
INLINE real doublings(real x) { return rint(x * LOG2_E.hi); }

INLINE pair reduced_expm1(pair x, real n) {
  const pair taken = times_log_2(n);
  return small_expm1(sum(x.hi - taken.hi, x.lo - taken.lo));
}

INLINE pair one_plus(pair small) {
  const pair top = ordered_sum(1, small.hi);
  return ordered_sum(top.hi, top.lo + small.lo);
}

static real exp_of(pair x) {
  if (!(fabs(x.hi) < EXP_LIMIT)) return x.hi > 0 ? INFINITE : x.hi < 0 ? 0 : x.hi;
  const real n = doublings(x.hi);
  return scale(one_plus(reduced_expm1(x, n)).hi, (int)n);
}

real qptr_exp(real x) { return exp_of(exact(x)); }

real qptr_exp2(real x) {
  if (!(fabs(x) < BIAS + DIGITS + 2)) return x > 0 ? INFINITE : x < 0 ? 0 : x;
  const real n = rint(x);
  return scale(one_plus(small_expm1(exact((x - n) * LOG_2.hi))).hi, (int)n);
}

real qptr_exp10(real x) {
  return exp_of(fabs(x) < EXP_LIMIT ? multiply(exact(x), LOG_10) : exact(x));
}

// For |x| up to DIGITS.
static pair moderate_expm1(real x) {
  const real n = doublings(x);
  return add(sum(1, -power_of_two(-(int)n)), reduced_expm1(exact(x), n)) * power_of_two((int)n);
}

real qptr_expm1(real x) {
  if (!(fabs(x) > NEGLIGIBLE)) return x;
  if (fabs(x) > DIGITS) return x > 0 ? qptr_exp(x) : -1;
  return moderate_expm1(x).hi;
}

// A positive x is near_one(x) * 2^octave(x), with the first within a factor of sqrt(2) of 1.
INLINE bool is_low_in_octave(real x) { return fraction_of(x) < SQRT_HALF; }
INLINE int octave(real x) { return exponent_of(x) - (is_low_in_octave(x) ? 1 : 0); }
INLINE real near_one(real x) { return fraction_of(x) * (is_low_in_octave(x) ? 2 : 1); }

// Both logarithms take a positive, finite number, and use log(1 + f) = 2 atanh(s) for
// s = f / (2 + f). This one is good to a little more than a `real` holds.
static pair log_of(pair x) {
  const int n = octave(x.hi);
  const pair f = sum(near_one(x.hi) - 1, scale(x.lo, -n));
  const real s = quotient(f.hi, 2 + f.hi);
  const real z = s * s;
  const real tail = mad(-s, mad(-z, log_tail(z), f.hi), f.lo * (1 - 2 * s));
  return add(times_log_2(n), ordered_sum(f.hi, tail));
}

// This one has as many more bits as an exponent, so that it can be multiplied for a power.
static pair precise_log(real x) {
  const real m = near_one(x);
  const pair s = divide(exact(m - 1), sum(m, 1));
  const pair z = multiply(s, s);
  const pair series = add(TWO_THIRDS, exact(z.hi * precise_log_tail(z.hi)));
  return add(times_log_2(octave(x)), add(2 * s, multiply(multiply(s, z), series)));
}

INLINE bool has_finite_log(real x) { return x > 0 && x < INFINITE; }
INLINE real other_log(real x) { return x == 0 ? -INFINITE : x < 0 ? NOT_A_NUMBER : x; }

real qptr_log(real x) { return has_finite_log(x) ? log_of(exact(x)).hi : other_log(x); }

real qptr_log2(real x) {
  return has_finite_log(x) ? multiply(log_of(exact(x)), LOG2_E).hi : other_log(x);
}

real qptr_log10(real x) {
  return has_finite_log(x) ? multiply(log_of(exact(x)), LOG10_E).hi : other_log(x);
}

real qptr_log1p(real x) {
  if (fabs(x) < NEGLIGIBLE) return x;
  return has_finite_log(1 + x) ? log_of(sum(1, x)).hi : other_log(1 + x);
}

// |x| to the power y or 1 / y, with the sign of x if `keeps_sign`. y is not zero.
INLINE real raise(real x, pair y, bool is_root, bool keeps_sign) {
  real result = (x == 0) == (y.hi < 0) ? INFINITE : 0;
  if (has_finite_log(fabs(x))) {
    const pair logarithm = precise_log(fabs(x));
    result = exp_of(is_root ? divide(logarithm, y) : multiply(logarithm, y));
  }
  return keeps_sign ? copysign(result, x) : result;
}

real qptr_pow(real x, real y) {
  if (y == 0 || x == 1) return 1;
  if (is_nan(x) || is_nan(y) || (x < 0 && is_finite(x) && y != trunc(y))) return NOT_A_NUMBER;
  // This is even, and takes the neighbors of 1 out of range.
  const real far = power_of_two(DIGITS + 12);
  y = fmin(fmax(y, -far), far);
  return raise(x, exact(y), false, is_odd(y));
}

real qptr_powr(real x, real y) {
  const bool is_undefined = y == 0 ? !has_finite_log(x) : x == 1 && !is_finite(y);
  return x < 0 || is_undefined ? NOT_A_NUMBER : qptr_pow(fabs(x), y);
}

INLINE pair from_integer(int n) { return sum(n & ~0xFF, n & 0xFF); }

real qptr_pown(real x, int n) {
  if (n == 0) return 1;
  return is_nan(x) ? x : raise(x, from_integer(n), false, (n & 1) != 0);
}

real qptr_rootn(real x, int n) {
  if (n == 0 || is_nan(x) || (x < 0 && (n & 1) == 0)) return NOT_A_NUMBER;
  return raise(x, from_integer(n), true, (n & 1) != 0);
}

// (e^a + sign * e^-a) / 2.
static real hyperbolic(real a, real sign) {
  if (!(a < EXP_LIMIT)) return a > 0 ? INFINITE : a;
  const real n = doublings(a);
  const pair rising = one_plus(reduced_expm1(exact(a), n));
  const pair falling = divide(exact(sign), rising) * power_of_two(-2 * min((int)n, DIGITS));
  return scale(add(rising, falling).hi, (int)n - 1);
}

real qptr_cosh(real x) { return hyperbolic(fabs(x), 1); }

real qptr_sinh(real x) {
  return fabs(x) < NEGLIGIBLE_SQUARED ? x : copysign(hyperbolic(fabs(x), -1), x);
}

real qptr_tanh(real x) {
  if (!(fabs(x) > NEGLIGIBLE_SQUARED)) return x;
  const pair less_one = moderate_expm1(fmin(2 * fabs(x), DIGITS));
  return copysign(divide(less_one, add(less_one, exact(2))).hi, x);
}

// log(a + sqrt(a * a + sign)).
static real inverse_hyperbolic(real a, real sign) {
  const bool is_large = a > 1 / NEGLIGIBLE_SQUARED;
  const pair inner = is_large ? exact(a) : add(exact(a), root(add(product(a, a), exact(sign))));
  return add(log_of(inner), is_large ? LOG_2 : exact(0)).hi;
}

real qptr_asinh(real x) {
  if (fabs(x) < NEGLIGIBLE_SQUARED || !is_finite(x)) return x;
  return copysign(inverse_hyperbolic(fabs(x), 1), x);
}

real qptr_acosh(real x) {
  return x < 1 ? NOT_A_NUMBER : is_finite(x) ? inverse_hyperbolic(x, -1) : x;
}

real qptr_atanh(real x) {
  const real a = fabs(x);
  if (a < NEGLIGIBLE_SQUARED) return x;
  if (!(a < 1)) return a == 1 ? copysign(INFINITE, x) : NOT_A_NUMBER;
  return copysign(0.5 * log_of(divide(sum(1, a), sum(1, -a))).hi, x);
}
