// Roots and lengths.

// A positive x is within_four(x) * 4^quarters(x), with the first in [1, 4).
INLINE int quarters(real x) { return (exponent_of(x) - 1) >> 1; }
INLINE real within_four(real x) { return fraction_of(x) * ((exponent_of(x) & 1) != 0 ? 2 : 4); }

real qptr_sqrt(real x) {
  if (!(x > 0) || x == INFINITE) return x < 0 ? NOT_A_NUMBER : x;
  const real square = within_four(x);
  real result = root(exact(square)).hi;
#if WIDTH == 64
  // A double's must be the nearest. The exact residual says if a neighbor is nearer.
  const real place = power_of_two(1 - DIGITS);
  const real rest = residual(square, result, result);
  result += rest > result * place ? place : rest <= -result * place ? -place : 0;
#endif
  return result * power_of_two(quarters(x));
}

real qptr_rsqrt(real x) {
  if (x == 0) return copysign(INFINITE, x);
  if (!(x > 0) || x == INFINITE) return x > 0 ? 0 : NOT_A_NUMBER;
  return divide(exact(1), root(exact(within_four(x)))).hi * power_of_two(-quarters(x));
}

real qptr_cbrt(real x) {
  if (x == 0 || !is_finite(x)) return x;
  const uint raised = exponent_of(x) + 3 * BIAS;
  const real cube = fabs(fraction_of(x)) * power_of_two(raised % 3);
  real guess = native_exp2(native_log2((float)cube) * (1.0f / 3));
  for (int step = 0; step < WIDTH / 32; ++step) {
    const pair square = product(guess, guess);
    guess += mad(-square.lo, guess, residual(cube, square.hi, guess)) / (3 * square.hi);
  }
  return copysign(guess * power_of_two((int)(raised / 3) - BIAS), x);
}

// Passes over NaNs.
INLINE real largest_of(real4 v) {
  return fmax(fmax(fabs(v.x), fabs(v.y)), fmax(fabs(v.z), fabs(v.w)));
}

INLINE bool has_nan(real4 v) { return is_nan(v.x) || is_nan(v.y) || is_nan(v.z) || is_nan(v.w); }

INLINE real4 scale_lanes(real4 v, int n) {
  return (real4)(scale(v.x, n), scale(v.y, n), scale(v.z, n), scale(v.w, n));
}

static pair moderate_length(real4 v) {
  return root(sum(mad(v.x, v.x, v.z * v.z), mad(v.y, v.y, v.w * v.w)));
}

real qptr_length(real4 v) {
  const real largest = largest_of(v);
  if (largest == INFINITE) return largest;
  if (has_nan(v)) return NOT_A_NUMBER;
  const int exponent = exponent_of(largest);
  return scale(moderate_length(scale_lanes(v, -exponent)).hi, exponent);
}

real qptr_hypot(real x, real y) { return qptr_length((real4)(x, y, 0, 0)); }

INLINE real unit_if_infinite(real x) { return copysign((real)(is_finite(x) ? 0 : 1), x); }

real4 qptr_normalize(real4 v) {
  if (has_nan(v)) return NOT_A_NUMBER;
  const real largest = largest_of(v);
  if (largest == 0) return v;
  if (largest == INFINITE) {
    v = (real4)(unit_if_infinite(v.x), unit_if_infinite(v.y), unit_if_infinite(v.z),
                unit_if_infinite(v.w));
  } else {
    // Up to 1 at least, so that a lane which comes out normal is never denormal on the way.
    v = scale_lanes(v, 1 - exponent_of(largest));
  }
  return v * divide(exact(1), moderate_length(v)).hi;
}
