// Functions whose results are exact or rounded once: parts of numbers, remainders and conversions.

// SPIR-V's FPRoundingMode.
enum { kToNearest, kToZero, kUp, kDown };

real qptr_round(real x) {
  const real whole = trunc(x);
  return fabs(x - whole) >= 0.5 ? whole + copysign((real)1, x) : whole;
}

real qptr_sign(real x) { return is_nan(x) ? 0 : x == 0 ? x : copysign((real)1, x); }
real qptr_fdim(real x, real y) { return x <= y ? 0 : x - y; }
real qptr_degrees(real x) { return x * DEGREES_PER_RADIAN; }
real qptr_radians(real x) { return x * RADIANS_PER_DEGREE; }

real qptr_maxmag(real x, real y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

real qptr_minmag(real x, real y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

real2 qptr_modf(real x) {
  const real whole = trunc(x);
  return (real2)(copysign(fabs(x) == INFINITE ? 0 : x - whole, x), whole);
}

INLINE real2 fract_up_to(real x, real most) {
  if (is_nan(x) || x == 0) return x;
  const real whole = floor(x);
  return (real2)(is_finite(x) ? fmin(x - whole, most) : copysign((real)0, x), whole);
}

real2 qptr_fract(real x) { return fract_up_to(x, 1 - power_of_two(-DIGITS)); }

real2 qptr_frexp(real x) {
  return x == 0 || !is_finite(x) ? (real2)(x, 0) : (real2)(fraction_of(x), exponent_of(x));
}

real qptr_ldexp(real x, int n) {
  const int far = 2 * BIAS - 4;
  if (x == 0 || !is_finite(x)) return x;
  return scale(fraction_of(x), clamp(exponent_of(x) + clamp(n, -2 * far, 2 * far), -far, far));
}

int qptr_ilogb(real x) {
  if (is_nan(x)) return FP_ILOGBNAN;
  return x == 0 ? FP_ILOGB0 : is_finite(x) ? exponent_of(x) - 1 : INT_MAX;
}

real qptr_logb(real x) { return x == 0 ? -INFINITE : is_finite(x) ? exponent_of(x) - 1 : fabs(x); }

real qptr_nextafter(real x, real y) {
  if (is_nan(x) || is_nan(y)) return NOT_A_NUMBER;
  if (x == y) return y;
  const bool grows = x == 0 || (x < y) == (x > 0);
  const uint high = x == 0 ? high_word(y) & 0x80000000 : high_word(x);
  const uint low = x == 0 ? 0 : low_word(x);
  const uint step = grows ? 1 : -1;
  const bool carries = WIDTH == 32 || low == (grows ? UINT_MAX : 0);
  return from_words(carries ? high + step : high, low + step);
}

// |x| - n * |y|, and the low seven bits of n, where n is the rounded quotient.
static real2 divide_magnitudes(real x, real y, uint mode) {
  if (!is_finite(x) || is_nan(y) || y == 0) return (real2)(NOT_A_NUMBER, 0);
  const int exponent = exponent_of(y);
  int left = exponent_of(x) - exponent;
  if (x == 0 || !is_finite(y) || left < -1)
    return mode == kUp && x != 0 ? (real2)(fabs(x) - fabs(y), 1) : (real2)(fabs(x), 0);
  const real divisor = fabs(fraction_of(y));
  const real inverse = reciprocal(divisor);
  real rest = fabs(fraction_of(x)) * (left < 0 ? 0.5 : 1);
  uint n = 0;
  // Long division, many bits at a time. A rest is less than the divisor in magnitude, and a
  // multiple of its last place, so it is exact.
  while (left >= 0) {
    const int bits = min(left, DIGITS / 2 + 2);
    rest *= power_of_two(bits);
    const real digit = rint(rest * inverse);
    rest = residual(rest, digit, divisor);
    n = (n << bits) + (int)digit;
    left = left == bits ? -1 : left - bits;
  }
  if (rest < 0) {
    rest += divisor;
    --n;
  }
  const bool is_past_half = 2 * rest > divisor || (2 * rest == divisor && (n & 1) != 0);
  if (mode == kToNearest ? is_past_half : mode == kUp && rest != 0) {
    rest -= divisor;
    ++n;
  }
  return (real2)(scale(rest, exponent), n & 127);
}

real qptr_fmod(real x, real y) { return copysign(divide_magnitudes(x, y, kToZero).x, x); }

// OpFMod, whose result has the sign of y.
real qptr_floored_mod(real x, real y) {
  return copysign(divide_magnitudes(x, y, has_sign(x) == has_sign(y) ? kToZero : kUp).x, y);
}

real2 qptr_remquo(real x, real y) {
  const real2 parts = divide_magnitudes(x, y, kToNearest);
  const real rest = parts.x == 0 ? copysign((real)0, x) : times_sign_of(parts.x, x);
  return (real2)(rest, has_sign(x) != has_sign(y) ? -parts.y : parts.y);
}

real qptr_remainder(real x, real y) { return qptr_remquo(x, y).x; }

// The bits of x in a narrower format.
INLINE uint narrow(real x, uint mode, int width, int digits, int bias) {
  const uint high = high_word(x);
  const uint sign = high >> 31 << (width - 1);
  const uint infinity = (uint)(2 * bias + 1) << (digits - 1);
  const int field = high >> EXPONENT_SHIFT & (2 * BIAS + 1);
  // The leading bit will be number 29, and bit 0 stands for all that follow it.
  const int room = 29 - EXPONENT_SHIFT;
  uint significand = (high & FRACTION_MASK) << room | low_word(x) >> (32 - room);
  significand |= low_word(x) << room != 0 ? 1 : 0;
  if (field == 2 * BIAS + 1)
    return sign | infinity | (significand != 0 ? (significand | 1 << 28) >> (30 - digits) : 0);
  if (field != 0) significand |= 1 << 29;

  const int exponent = min(field - BIAS + bias, 2 * bias + 1);
  const int dropped = min(30 - digits + max(1 - exponent, 0), 31);
  const uint kept = significand >> dropped;
  const uint rest = significand - (kept << dropped);
  const bool is_outward = mode == (sign != 0 ? kDown : kUp);
  const bool goes_up =
      mode == kToNearest ? rest + (kept & 1) > 1u << (dropped - 1) : is_outward && rest != 0;
  // The leading bit adds one to the exponent, and so does a carry.
  const uint bits = ((uint)max(exponent - 1, 0) << (digits - 1)) + kept + (goes_up ? 1 : 0);
  return sign | min(bits, mode == kToNearest || is_outward ? infinity : infinity - 1);
}

uint qptr_half_bits(real x, uint mode) { return narrow(x, mode, 16, 11, 15); }

#if WIDTH == 64
uint qptr_float_bits(real x, uint mode) { return narrow(x, mode, 32, 24, 127); }
#else
// Unlike UnpackHalf2x16, this keeps denormals on every device.
real qptr_from_half_bits(uint bits) {
  const uint magnitude = bits & 0x7FFF;
  const uint normal = (magnitude << 13) + ((magnitude >= 0x7C00 ? 255 - 31 : BIAS - 15) << 23);
  const uint denormal = as_uint(magnitude * power_of_two(-24));
  return as_float((magnitude < 0x400 ? denormal : normal) | (bits & 0x8000) << 16);
}

// Halves are computed as floats, but these two depend on where the halves lie.
real2 qptr_fract_half(real x) { return fract_up_to(x, 1 - power_of_two(-11)); }

real qptr_nextafter_half(real x, real y) {
  if (is_nan(x) || is_nan(y)) return NOT_A_NUMBER;
  if (x == y) return y;
  if (x == 0) return copysign(power_of_two(-24), y);
  return qptr_from_half_bits(qptr_half_bits(x, kToZero) + ((x < y) == (x > 0) ? 1 : -1));
}
#endif
