// The type that the library is compiled for, and its bits.

// Other static functions stay functions, so that a module holds one copy of each.
#define INLINE static inline __attribute__((always_inline))

#if WIDTH == 32
typedef float real;
typedef float2 real2;
typedef float4 real4;
#define DIGITS 24
#define BIAS 127
#define EXPONENT_SHIFT 23

INLINE uint high_word(real x) { return as_uint(x); }
INLINE uint low_word(real x) { return 0; }
INLINE real from_words(uint high, uint low) { return as_float(high); }
#else
typedef double real;
typedef double2 real2;
typedef double4 real4;
#define DIGITS 53
#define BIAS 1023
#define EXPONENT_SHIFT 20

INLINE uint high_word(real x) { return as_uint2(x).y; }
INLINE uint low_word(real x) { return as_uint2(x).x; }
INLINE real from_words(uint high, uint low) { return as_double((uint2)(low, high)); }
#endif

#define FRACTION_MASK ((1u << EXPONENT_SHIFT) - 1)
#define INFINITE ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

// For the exponent of a normal number.
INLINE real power_of_two(int n) { return from_words((uint)(n + BIAS) << EXPONENT_SHIFT, 0); }

// Below these, x or x * x is lost in a sum with 1.
#define NEGLIGIBLE power_of_two(-DIGITS - 1)
#define NEGLIGIBLE_SQUARED power_of_two(-DIGITS / 2 - 1)

INLINE bool is_finite(real x) { return fabs(x) < INFINITE; }
INLINE bool is_nan(real x) { return isnan(x); }
INLINE bool has_sign(real x) { return (int)high_word(x) < 0; }
INLINE real times_sign_of(real value, real x) { return has_sign(x) ? -value : value; }
INLINE bool is_odd(real x) { return fabs(x - 2 * trunc(x * 0.5)) == 1; }

// x * 2^n, for n up to twice the range of exponents. Near 1, x is rounded only once.
INLINE real scale(real x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

INLINE bool is_denormal(real x) { return fabs(x) < power_of_two(1 - BIAS); }
INLINE real normalized(real x) { return is_denormal(x) ? x * power_of_two(DIGITS) : x; }

// Each argument passes through this first. A device that flushes denormals may do so in one
// instruction and not in the next, and this leaves it a zero that all of them agree on.
real qptr_settled(real x) {
  return is_denormal(x) ? x * power_of_two(DIGITS) * power_of_two(-DIGITS) : x;
}

// A finite x that is not zero is fraction_of(x) * 2^exponent_of(x), with a fraction in [0.5, 1).
static int exponent_of(real x) {
  const int field = high_word(normalized(x)) >> EXPONENT_SHIFT & (2 * BIAS + 1);
  return field - (is_denormal(x) ? BIAS - 1 + DIGITS : BIAS - 1);
}

static real fraction_of(real x) {
  const real normal = normalized(x);
  const uint kept = high_word(normal) & (0x80000000 | FRACTION_MASK);
  return from_words(kept | (BIAS - 1) << EXPONENT_SHIFT, low_word(normal));
}
