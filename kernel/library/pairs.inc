// Numbers of nearly twice the precision, as the sum of `hi` and a much smaller `lo`. Products and
// quotients must stay well away from both ends of the range.

typedef real2 pair;

INLINE pair make_pair(real hi, real lo) { return (pair)(lo, hi); }
INLINE pair exact(real x) { return make_pair(x, 0); }

// The exact sum, if `large` is zero or the greater in magnitude.
INLINE pair ordered_sum(real large, real small) {
  const real hi = large + small;
  return make_pair(hi, small - (hi - large));
}

static pair sum(real a, real b) {
  const real hi = a + b;
  const real from_b = hi - a;
  return make_pair(hi, (a - (hi - from_b)) + (b - from_b));
}

INLINE real upper_digits(real x) {
  const real spread = x * (power_of_two((DIGITS + 1) / 2) + 1);
  return spread - (spread - x);
}

// Exact, since the product of two halves needs no rounding.
static pair product(real a, real b) {
  const real hi = a * b;
  const real a1 = upper_digits(a), a2 = a - a1;
  const real b1 = upper_digits(b), b2 = b - b1;
  return make_pair(hi, mad(a2, b2, mad(a2, b1, mad(a1, b2, mad(a1, b1, -hi)))));
}

static pair add(pair a, pair b) {
  const pair top = sum(a.hi, b.hi);
  return ordered_sum(top.hi, top.lo + (a.lo + b.lo));
}

static pair multiply(pair a, pair b) {
  const pair top = product(a.hi, b.hi);
  return ordered_sum(top.hi, mad(a.hi, b.lo, mad(a.lo, b.hi, top.lo)));
}

// a - b * c, where the two nearly cancel.
INLINE real residual(real a, real b, real c) {
  const pair taken = product(b, c);
  return (a - taken.hi) - taken.lo;
}

// Within a few ulp.
INLINE real reciprocal(real x) {
  real guess = 1 / x;
#if WIDTH == 64
  guess = mad(guess, mad(-x, guess, 1.0), guess);
  guess = mad(guess, mad(-x, guess, 1.0), guess);
#endif
  return guess;
}

// Within 1.5 ulp.
static real quotient(real a, real b) {
  const real inverse = reciprocal(b);
  const real guess = a * inverse;
  return mad(mad(-guess, b, a), inverse, guess);
}

static pair divide(pair a, pair b) {
  const real inverse = reciprocal(b.hi);
  const real guess = a.hi * inverse;
  return ordered_sum(guess, (residual(a.hi, guess, b.hi) + mad(-guess, b.lo, a.lo)) * inverse);
}

// For zero, or a positive number that a float can hold.
static pair root(pair x) {
  real inverse = native_rsqrt((float)x.hi);
#if WIDTH == 64
  inverse = mad(0.5 * inverse, mad(-x.hi * inverse, inverse, 1.0), inverse);
  inverse = mad(0.5 * inverse, mad(-x.hi * inverse, inverse, 1.0), inverse);
#endif
  inverse = x.hi == 0 ? 0 : inverse;
  const real guess = x.hi * inverse;
  return ordered_sum(guess, (residual(x.hi, guess, guess) + x.lo) * (0.5 * inverse));
}
