// Sines, cosines and tangents, and their inverses.

// Two pairs.
typedef real4 sine_and_cosine;
#define SINE lo
#define COSINE hi

// Of r + quadrant * pi / 2, for |r| up to pi / 4.
static sine_and_cosine turn(pair r, uint quadrant) {
  const real z = r.hi * r.hi;
  const pair sine = ordered_sum(r.hi, mad(r.hi * z, sin_tail(z), r.lo));
  const pair top = ordered_sum(1, -0.5 * z);
  const pair cosine = ordered_sum(top.hi, mad(z * z, cos_tail(z), mad(-r.hi, r.lo, top.lo)));
  const real4 both = (quadrant & 1) != 0 ? (real4)(cosine, -sine) : (real4)(sine, cosine);
  return (quadrant & 2) != 0 ? -both : both;
}

INLINE uint carry_of(uint a, uint b) { return hadd(a, b) >> 31; }

// a * 2 / pi modulo 4, with two bits before the point. The last lane is the highest word.
//
// The significand is an integer, so the bits of 2 / pi down to some place add only multiples of 4.
// The words that follow them are enough for the number that is nearest to a multiple of pi / 2.
static uint4 quarter_turns(real a) {
  const uint top = (high_word(a) & FRACTION_MASK) | 1 << EXPONENT_SHIFT;
  const uint low = WIDTH == 32 ? top : low_word(a);
  const uint high = WIDTH == 32 ? 0 : top;
  const uint start = exponent_of(a) - DIGITS - 2 + TWO_OVER_PI_PADDING;
  const uint shift = start % 32;
  uint4 kept = 0;
  uint next = 0, after_next = 0, previous = 0;
#pragma nounroll
  for (int at = TWO_OVER_PI_WINDOW; at >= 0; --at) {
    const uint word = two_over_pi_word(start / 32 + at);
    const uint factor =
        at == TWO_OVER_PI_WINDOW ? 0 : word << shift | previous >> 1 >> (31 - shift);
    previous = word;
    kept = (uint4)(kept.y, kept.z, kept.w, factor * low + next);
    const uint from_low = mul_hi(factor, low) + carry_of(factor * low, next);
    const uint from_high = factor * high + after_next;
    after_next = mul_hi(factor, high) + carry_of(factor * high, after_next);
    after_next += carry_of(from_low, from_high);
    next = from_low + from_high;
  }
  return kept;
}

static pair shift_in(pair fraction, uint word) {
  return add(sum(word & 0xFFFF0000, word & 0xFFFF), fraction) * power_of_two(-32);
}

// Of a finite angle that is not negative.
static sine_and_cosine of_radians(real a) {
  pair r;
  uint quadrant;
  if (a < HALF_PI_PARTS_REACH) {
    const real n = rint(a * (2 * ONE_OVER_PI.hi));
    r = add(sum(a - n * HALF_PI_PART_0, -n * HALF_PI_PART_1),
            make_pair(-n * HALF_PI_PART_2, -n * HALF_PI_PART_3));
    quadrant = (int)n;
  } else {
    const uint4 turns = quarter_turns(a);
    const uint flip = (turns.w & 1 << 29) != 0 ? UINT_MAX : 0;  // The next quadrant is nearer.
    quadrant = (turns.w >> 30) - flip;
    r = shift_in(shift_in(shift_in(exact(0), turns.x ^ flip), turns.y ^ flip), turns.z ^ flip);
    r = multiply(shift_in(r, (turns.w ^ flip) & 0x3FFFFFFF), 2 * PI);
    r = flip != 0 ? -r : r;
  }
  return turn(r, quadrant);
}

// Likewise, of a * pi.
static sine_and_cosine of_half_turns(real a) {
  a -= 2 * floor(a * 0.5);
  const real n = rint(2 * a);
  return turn(multiply(exact(a - 0.5 * n), PI), (int)n);
}

real2 qptr_sincos(real x) {
  if (!is_finite(x)) return NOT_A_NUMBER;
  const sine_and_cosine both = of_radians(fabs(x));
  return (real2)(x == 0 ? x : times_sign_of(both.SINE.hi, x), both.COSINE.hi);
}

real qptr_sin(real x) { return qptr_sincos(x).x; }
real qptr_cos(real x) { return qptr_sincos(x).y; }

real qptr_tan(real x) {
  if (!is_finite(x)) return NOT_A_NUMBER;
  if (fabs(x) < NEGLIGIBLE_SQUARED) return x;
  const sine_and_cosine both = of_radians(fabs(x));
  return times_sign_of(divide(both.SINE, both.COSINE).hi, x);
}

real qptr_sinpi(real x) {
  if (!is_finite(x)) return NOT_A_NUMBER;
  if (fabs(x) < NEGLIGIBLE) return x * PI.hi;
  return x == trunc(x) ? copysign((real)0, x) : times_sign_of(of_half_turns(fabs(x)).SINE.hi, x);
}

real qptr_cospi(real x) {
  if (!is_finite(x)) return NOT_A_NUMBER;
  return fabs(x - trunc(x)) == 0.5 ? 0 : of_half_turns(fabs(x)).COSINE.hi;
}

real qptr_tanpi(real x) {
  if (!is_finite(x)) return NOT_A_NUMBER;
  if (fabs(x) < NEGLIGIBLE) return x * PI.hi;
  const sine_and_cosine both = of_half_turns(fabs(x));
  const real sine = both.SINE.hi, cosine = both.COSINE.hi;
  const real result = sine == 0     ? copysign((real)0, cosine)
                      : cosine == 0 ? copysign(INFINITE, sine)
                                    : divide(both.SINE, both.COSINE).hi;
  return times_sign_of(result, x);
}

// Zeros and infinities count as powers of two beyond all others.
INLINE int order_of(real x, int of_zero) {
  return x == 0 ? of_zero : is_finite(x) ? exponent_of(x) : 8 * BIAS;
}

// The angle of the point (x, y), in a unit of which a radian has `unit`.
static real angle(real y, real x, pair unit) {
  if (is_nan(x) || is_nan(y)) return NOT_A_NUMBER;
  // Beyond `far` the angle is proportional to the ratio, or does not show beside pi / 2.
  const int far = DIGITS + 6;
  const int apart = order_of(y, -16 * BIAS) - order_of(x, -8 * BIAS);
  const real up =
      (is_finite(y) ? fabs(fraction_of(y)) : 0.5) * power_of_two(clamp(apart, -far, far));
  const real across = is_finite(x) ? fabs(fraction_of(x)) : 0.5;

  const real less = fmin(up, across), more = fmax(up, across);
  const bool is_diagonal = less > TAN_EIGHTH_PI * more;
  const pair t = divide(is_diagonal ? sum(less, -more) : exact(less),
                        is_diagonal ? sum(less, more) : exact(more));
  const real z = t.hi * t.hi;
  const pair rest = ordered_sum(t.hi, mad(t.hi * z, atan_tail(z), mad(-z, t.lo, t.lo)));
  real eighths = is_diagonal ? 1 : 0;
  if (up > across) eighths = 2 - eighths;
  if (has_sign(x)) eighths = 4 - eighths;
  const pair base = multiply(exact(0.25 * eighths), PI);
  const real result = multiply(add(base, (up > across) != has_sign(x) ? -rest : rest), unit).hi;
  return copysign(eighths == 0 ? scale(result, clamp(apart + far, 4 - 2 * BIAS, 0)) : result, y);
}

// sqrt(1 - x * x).
static real other_side(real x) {
  return fabs(x) <= 1 ? root(add(exact(1), -product(x, x))).hi : NOT_A_NUMBER;
}

real qptr_atan2(real y, real x) { return angle(y, x, exact(1)); }
real qptr_atan2pi(real y, real x) { return angle(y, x, ONE_OVER_PI); }
real qptr_atan(real x) { return angle(x, 1, exact(1)); }
real qptr_atanpi(real x) { return angle(x, 1, ONE_OVER_PI); }
real qptr_asin(real x) { return angle(x, other_side(x), exact(1)); }
real qptr_asinpi(real x) { return angle(x, other_side(x), ONE_OVER_PI); }
real qptr_acos(real x) { return angle(other_side(x), x, exact(1)); }
real qptr_acospi(real x) { return angle(other_side(x), x, ONE_OVER_PI); }
