// The error and gamma functions.

// For |x| up to 1.
static real small_erf(real x) { return mad(x, erf_tail(x * x), x); }

// From 0.5 on. What is left of erfc(a) without its exponential and 1 / (1 + 2a) is nearly flat.
static real large_erfc(real a) {
  if (a > ERFC_END) return 0;
  const real flat = flattened_erfc(quotient(a - ERFC_CENTER, a + ERFC_CENTER));
  return exp_of(-product(a, a)) * quotient(flat, 1 + 2 * a);
}

real qptr_erf(real x) { return fabs(x) > 1 ? copysign(1 - large_erfc(fabs(x)), x) : small_erf(x); }

real qptr_erfc(real x) {
  if (!(fabs(x) > 0.5)) return 1 - small_erf(x);
  const real beyond = large_erfc(fabs(x));
  return x < 0 ? 2 - beyond : beyond;
}

static pair precise_log_of(pair x) {
  return add(precise_log(x.hi), exact(x.lo == 0 ? 0 : x.lo * reciprocal(x.hi)));
}

// log |gamma(x)|, away from the poles and for |x| up to about 2^DIGITS. Its error is small beside
// 1, but not beside a result near zero.
static pair log_gamma(real x) {
  const real a = fabs(x);
  pair series = exact(0), divisor = exact(a);
  if (a > NEGLIGIBLE) {
    // gamma(a) is gamma(z) / divisor, where z is large enough for Stirling's series.
    pair z = exact(a);
    for (divisor = exact(1); z.hi < STIRLING_START; z = add(z, exact(1)))
      divisor = multiply(divisor, z);
    const real inverse = quotient(1, z.hi);
    series = add(multiply(add(z, exact(-0.5)), precise_log_of(z)), -z);
    series = add(add(series, HALF_LOG_TWO_PI), exact(inverse * stirling_tail(inverse * inverse)));
    if (x < 0) {
      // gamma(-a) * gamma(a) is -pi / (a * sin(pi * a)).
      const pair sine = of_half_turns(a).SINE;
      divisor = divide(multiply(exact(a), sine.hi < 0 ? -sine : sine), multiply(divisor, PI));
      series = -series;
    }
  }
  return add(series, -precise_log_of(divisor));
}

INLINE bool is_pole(real x) { return x <= 0 && x == trunc(x); }
INLINE real sign_of_gamma(real x) { return x < 0 && is_odd(floor(x)) ? -1 : 1; }

real qptr_tgamma(real x) {
  if (x == 0) return copysign(INFINITE, x);
  if (is_nan(x) || is_pole(x)) return NOT_A_NUMBER;
  return x > BIAS ? INFINITE : sign_of_gamma(x) * exp_of(log_gamma(x));
}

real2 qptr_lgamma_r(real x) {
  if (is_nan(x) || is_pole(x)) return (real2)(is_nan(x) ? x : INFINITE, 0);
  if (x > power_of_two(DIGITS + 2)) return (real2)(x * (qptr_log(x) - 1), 1);
  if (x == 1 || x == 2) return (real2)(0, 1);
  if (x > 0.75 && x < 2.5) return (real2)((x - 1) * (x - 2) * lgamma_without_zeros(x - 1.5), 1);
  return (real2)(log_gamma(x).hi, sign_of_gamma(x));
}

real qptr_lgamma(real x) { return qptr_lgamma_r(x).x; }
