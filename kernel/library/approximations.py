"""Derives the math library's constants and polynomials, as OpenCL C.

    python approximations.py 32|64

A polynomial is a function's Chebyshev series, cut where what follows is small beside the last place
of the result that it goes into. That is within a few percent of the best of its degree.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal, getcontext, localcontext
from fractions import Fraction

Function = Callable[[Decimal], Decimal]

PRECISION = 60
LONG_PRECISION = 420  # For the bits of 2 / pi, and for erfc where it is 1 less nearly 1.
NODES = 40
HALF = Decimal("0.5")


def series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of `first` and the terms that follow, of which the nth is the last times ratio(n)."""
    total = term = first
    for n in itertools.count(1):
        term *= ratio(n)
        if total + term == total:
            break
        total += term
    return total


def atan(x: Decimal) -> Decimal:
    return series(x, lambda n: -x * x * (2 * n - 1) / (2 * n + 1))


@functools.cache
def pi() -> Decimal:
    with localcontext(prec=LONG_PRECISION):
        return 16 * atan(Decimal(1) / 5) - 4 * atan(Decimal(1) / 239)


def sin(x: Decimal) -> Decimal:
    return series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def cos(x: Decimal) -> Decimal:
    return series(Decimal(1), lambda n: -x * x / (2 * n * (2 * n - 1)))


def raised_erf(x: Decimal) -> Decimal:
    """erf(x) * exp(x^2)."""
    return series(2 * x / pi().sqrt(), lambda n: 2 * x * x / (2 * n + 1))


def raised_erfc(x: Decimal) -> Decimal:
    with localcontext(prec=LONG_PRECISION):
        return (x * x).exp() - raised_erf(x)


@functools.cache
def bernoulli(n: int) -> Fraction:
    earlier = sum((math.comb(n + 1, k) * bernoulli(k) for k in range(n)), Fraction(0))
    return -earlier / (n + 1) if n else Fraction(1)


def stirling_head(z: Decimal) -> Decimal:
    return (z - HALF) * z.ln() - z + (2 * pi()).ln() / 2


def log_gamma(x: Decimal) -> Decimal:
    shift, terms = 60, 20
    z = x + shift
    total = stirling_head(z) - math.prod((x + k for k in range(shift)), start=Decimal(1)).ln()
    for n in range(2, 2 * terms, 2):
        total += bernoulli(n).numerator / (bernoulli(n).denominator * n * (n - 1) * z ** (n - 1))
    return total


def fit(function: Function, low: Decimal, high: Decimal, tolerance: Decimal) -> list[Decimal]:
    """Coefficients, the constant first, of a polynomial within `tolerance` of the function."""
    middle, radius = (high + low) / 2, (high - low) / 2
    weights = [Decimal(0)] * NODES
    for k in range(NODES):
        node = cos(pi() * (k + HALF) / NODES)
        value = function(middle + radius * node)
        before, now = node, Decimal(1)
        for n in range(NODES):
            weights[n] += value * now * (2 if n else 1) / NODES
            before, now = now, 2 * node * now - before
    count = next(n for n in range(1, NODES - 2) if sum(map(abs, weights[n:])) < tolerance)

    # The same recurrence, on polynomials in the function's own argument.
    zeros = [Decimal(0)] * count
    result, earlier, present = zeros, [-middle / radius, 1 / radius, *zeros], [Decimal(1), *zeros]
    for weight in weights[:count]:
        result = [so_far + weight * c for so_far, c in zip(result, present, strict=False)]
        shifted = zip([Decimal(0), *present], present, earlier, strict=False)
        earlier, present = present, [2 * (a - middle * b) / radius - c for a, b, c in shifted]
    return result


def rounded(value: Fraction, digits: int) -> Fraction:
    unit = Fraction(2) ** (math.frexp(value)[1] - digits)
    return round(value / unit) * unit


class Format:
    """Writes definitions for floats of one width."""

    def __init__(self, width: int) -> None:
        self.is_double = width == 64
        self.digits = 53 if self.is_double else 24
        self.exponent_bits = width - self.digits

    def split(self, value: Decimal, *widths: int) -> Iterator[str]:
        """Literals that add up to the value: one of each width, and a full one for the rest."""
        rest = Fraction(value)
        for width in (*widths, self.digits):
            part = rounded(rest, width)
            rest -= part
            yield float(part).hex()

    def real(self, name: str, value: Decimal | int) -> str:
        return f"#define {name} ({next(self.split(Decimal(value)))})"

    def pair(self, name: str, value: Decimal) -> str:
        high, low = self.split(value, self.digits)
        return f"#define {name} ((real2)({low}, {high}))"

    def parts(self, name: str, value: Decimal, count: int, factor_bits: int) -> str:
        """All but the last part have exact products with an integer of so many bits."""
        parts = self.split(value, *[self.digits - factor_bits] * (count - 1))
        return "\n".join(f"#define {name}_PART_{n} ({part})" for n, part in enumerate(parts))

    def polynomial(
        self,
        name: str,
        function: Function,
        low: Decimal | float,
        high: Decimal | float,
        weight: float,
    ) -> str:
        """An error in its value changes a result by at most `weight` times as much, relatively."""
        tolerance = Decimal(2) ** -(self.digits + 2) / Decimal(weight)
        *rest, last = (
            next(self.split(c)) for c in fit(function, Decimal(low), Decimal(high), tolerance)
        )
        steps = "".join(f"  value = mad(value, t, {c});\n" for c in reversed(rest))
        return f"INLINE real {name}(real t) {{\n  real value = {last};\n{steps}  return value;\n}}"


def exponential(out: Format) -> Iterator[str]:
    def log_tail(z: Decimal) -> Decimal:
        s = z.sqrt()
        return (((1 + s) / (1 - s)).ln() / s - 2) / z

    log_2, log_10, two_thirds = Decimal(2).ln(), Decimal(10).ln(), Decimal(2) / 3
    yield out.pair("LOG_2", log_2)
    yield out.pair("LOG_10", log_10)
    yield out.pair("LOG2_E", 1 / log_2)
    yield out.pair("LOG10_E", 1 / log_10)
    yield out.pair("TWO_THIRDS", two_thirds)
    yield out.parts("LOG_2", log_2, 2, out.exponent_bits)
    yield out.real("SQRT_HALF", HALF.sqrt())
    yield out.polynomial("exp_tail", lambda r: (r.exp() - 1 - r) / (r * r), -0.35, 0.35, 0.45)
    end = 0.0295  # The square of (sqrt(2) - 1) / (sqrt(2) + 1).
    yield out.polynomial("log_tail", log_tail, 0, end, end / 2)
    weight = end**2 / 2 * 2 ** (out.exponent_bits - 1)
    yield out.polynomial(
        "precise_log_tail", lambda z: (log_tail(z) - two_thirds) / z, 0, end, weight
    )


def two_over_pi(out: Format) -> Iterator[str]:
    """A switch, since a table would need a buffer. Zeros stand before the point."""
    padding, window = 64, 6 if out.is_double else 4
    count = (2 ** (out.exponent_bits - 1) - out.digits + padding) // 32 + window + 1
    bits = int(2 / Fraction(pi()) * 2 ** (32 * count - padding))
    yield f"#define TWO_OVER_PI_PADDING {padding}\n#define TWO_OVER_PI_WINDOW {window}"
    yield "static uint two_over_pi_word(uint number) {\n  switch (number) {"
    for n in range(padding // 32, count):
        yield f"    case {n}: return {bits >> 32 * (count - 1 - n) & 0xFFFFFFFF:#x};"
    yield "    default: return 0;\n  }\n}"


def trigonometric(out: Format) -> Iterator[str]:
    reach_bits = 20 if out.is_double else 10
    yield out.pair("PI", pi())
    yield out.pair("ONE_OVER_PI", 1 / pi())
    yield out.real("DEGREES_PER_RADIAN", 180 / pi())
    yield out.real("RADIANS_PER_DEGREE", pi() / 180)
    yield out.real("TAN_EIGHTH_PI", Decimal(2).sqrt() - 1)
    yield out.real("HALF_PI_PARTS_REACH", 2**reach_bits)
    yield out.parts("HALF_PI", pi() / 2, 4, reach_bits)
    end = 0.62  # The square of pi / 4.
    yield out.polynomial("sin_tail", lambda z: (sin(z.sqrt()) / z.sqrt() - 1) / z, 0, end, 0.7)
    yield out.polynomial("cos_tail", lambda z: (cos(z.sqrt()) - 1 + z / 2) / (z * z), 0, end, 0.55)
    end = 0.172  # The square of tan(pi / 8).
    yield out.polynomial("atan_tail", lambda z: (atan(z.sqrt()) / z.sqrt() - 1) / z, 0, end, 0.19)


def special(out: Format) -> Iterator[str]:
    center, end = (4, Decimal("27.5")) if out.is_double else (2, Decimal("10.25"))
    start = 8

    def flattened_erfc(t: Decimal) -> Decimal:
        x = center * (1 + t) / (1 - t)
        return raised_erfc(x) * (1 + 2 * x)

    def stirling_tail(w: Decimal) -> Decimal:
        z = 1 / w.sqrt()
        return (log_gamma(z) - stirling_head(z)) * z

    def lgamma_without_zeros(t: Decimal) -> Decimal:
        return log_gamma(t + 1 + HALF) / ((t + HALF) * (t - HALF))

    yield out.real("ERFC_CENTER", center)
    yield out.real("ERFC_END", end)
    yield out.real("STIRLING_START", start)
    yield out.pair("HALF_LOG_TWO_PI", (2 * pi()).ln() / 2)
    yield out.polynomial(
        "erf_tail", lambda z: raised_erf(z.sqrt()) / z.exp() / z.sqrt() - 1, 0, 1, 1.2
    )
    low, high = ((x - center) / (x + center) for x in (HALF, end))
    yield out.polynomial("flattened_erfc", flattened_erfc, low, high, 1)
    yield out.polynomial("stirling_tail", stirling_tail, 0, start**-2, 8 / start)
    yield out.polynomial("lgamma_without_zeros", lgamma_without_zeros, -0.75, 1, 2.7)


def definitions(width: int) -> str:
    getcontext().prec = PRECISION
    out = Format(width)
    groups = (exponential, two_over_pi, trigonometric, special)
    return "".join(f"{text}\n" for group in groups for text in group(out))


if __name__ == "__main__":
    sys.stdout.write(definitions(int(sys.argv[1])))
