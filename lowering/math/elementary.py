"""Elementary functions as plain arithmetic, where IREE's own are missing or inaccurate.

IREE has no float64 tanh, sin, cos, atan2, erf or remainder. In float32 its sin and cos lose
accuracy as the argument grows, its log takes no subnormal numbers and its exp gives none, and its
pow mishandles negative bases.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial

import numpy as np
from iree.compiler import ir, rewrite

from pyir.dialects_td.core.rewriting import apply_patterns
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar, apply, select
from pyir.lowering.math.polynomials import DIGITS, fitted, fma, polynomial

_PRECISION = 1300  # Bits of pi and log 2: more than a float64's exponent and three mantissas.


def _series(x: int, sign: int) -> Fraction:
    """atan(1 / x) or, with a positive sign, atanh(1 / x)."""
    one = 1 << _PRECISION
    powers = range(1, int(_PRECISION / math.log2(x)) + 2, 2)
    return Fraction(sum(sign ** (n // 2) * (one // x**n // n) for n in powers), one)


@cache
def _half_pi() -> Fraction:
    return 8 * _series(5, -1) - 2 * _series(239, -1)


@cache
def _log_2() -> Fraction:
    return 2 * _series(3, 1)


def _info(x: Scalar) -> np.finfo:
    return np.finfo(f"float{x.element.width}")


def _pieces(number: Fraction, count: int, dtype: np.dtype) -> list[float]:
    """Floats whose sum is `number`, to `count` times their precision."""
    pieces: list[float] = []
    for _ in range(count):
        pieces.append(float(dtype.type(float(number - sum(map(Fraction, pieces))))))
    return pieces


_abs = partial(apply, "math.absf")


def _round(x: Scalar) -> Scalar:
    return apply("math.floor", x + 0.5)


def _minus_multiple(x: Scalar, count: Scalar, unit: Fraction, pieces: int) -> Scalar:
    for piece in _pieces(unit, pieces, _info(x).dtype):
        x = fma(count, -piece, x)
    return x


def _bits(x: Scalar) -> Scalar:
    return x.convert("bitcast", ir.IntegerType.get_signless(x.element.width))


def copysign(x: Scalar, y: Scalar) -> Scalar:
    """Lavapipe can mix up the 64-bit masks that MLIR writes for this, so a select stands in."""
    if x.element.width < 64:
        return apply("math.copysign", x, y)
    return select(_bits(y) < 0, -_abs(x), _abs(x))


def _to_int32(whole: Scalar) -> Scalar:
    return select(whole.equals(whole), whole, 0).convert("fptosi", ir.IntegerType.get_signless(32))


def _power_of_two(exponent: Scalar) -> Scalar:
    """For a float64 that holds a whole number in the range of normal exponents."""
    biased = (_to_int32(exponent) + 1023).convert("extsi", ir.IntegerType.get_signless(64))
    return (biased << 52).convert("bitcast", exponent.element)


def _scale(x: Scalar, exponent: Scalar) -> Scalar:
    """x * 2 ** exponent, in two steps so that it can overflow and underflow."""
    exponent = _clamp(exponent, 2040)
    half = apply("math.floor", exponent * 0.5)
    return x * _power_of_two(half) * _power_of_two(exponent - half)


def _clamp(x: Scalar, limit: float) -> Scalar:
    return select(x > limit, limit, select(x < -limit, -limit, x))


def _exp_parts(x: Scalar) -> tuple[Scalar, Scalar]:
    """n and p, for which exp(x) = 2 ** n * (1 + p)."""
    x = _clamp(x, 1500)
    n = _round(x * float(1 / _log_2()))
    r = _minus_multiple(x, n, _log_2(), 2)
    return n, fma(r * r, polynomial(r, [1 / math.factorial(k) for k in range(2, 14)]), r)


def _exp_tail(r: Decimal) -> tuple[Decimal, Decimal]:
    """(exp(r) - 1 - r) / r ** 2."""
    return r, sum((r**k / math.factorial(k + 2) for k in range(1, DIGITS)), Decimal("0.5"))


def _exp_parts_float32(x: Scalar, low: float, high: float) -> tuple[Scalar, Scalar]:
    """n and m, for which exp(x) = 2 ** n * m, with x limited to a range."""
    x = select(x < low, low, x)
    x = select(x > high, high, x)
    n = apply("math.floor", fma(x, float(1 / _log_2()), 0.5))
    short = Fraction(355, 512)  # Its multiples are exact, also where fma is not fused.
    r = fma(n, float(short - _log_2()), fma(n, float(-short), x))
    return n, fma(r * r, fitted(r, _exp_tail, 0, 0.35, 10), r) + 1


def _power_of_two_float32(n: Scalar, offset: scalar.Operand) -> Scalar:
    """2 ** (n + offset), which is 0 at -127 and infinite at 128."""
    return (_bits(n + (offset + (2**23 + 127))) << 23).convert("bitcast", n.element)


def exp(x: Scalar) -> Scalar:
    """In float32 the last factor makes the subnormals and infinity.

    At the lower limit the other is 0. So a masked entry never underflows, which can be slow.
    """
    if x.element.width == 64:
        n, p = _exp_parts(x)
        return _scale(p + 1, n)
    n, m = _exp_parts_float32(x, -110, 89)
    offset, last = (
        select(n < 0, scalar.constant(small, x.type), large)
        for small, large in [(32, -1), (2.0**-32, 2)]
    )
    return m * _power_of_two_float32(n, offset) * last


def sigmoid(x: Scalar) -> Scalar:
    """exp(-x) overflows before the result underflows, so both sides of the quotient are scaled."""
    if x.element.width == 64:
        odds = exp(select(x > 40, 40, x))
        return odds / (odds + 1)
    n, m = _exp_parts_float32(-x, -30, 111)
    return 2.0**-32 / fma(m, _power_of_two_float32(n, -32), 2.0**-32)


def expm1(x: Scalar) -> Scalar:
    n, p = _exp_parts(x)
    unit = _power_of_two(_clamp(n, 64))
    return copysign(select(n > 64, _scale(p + 1, n), fma(p, unit, unit - 1)), x)


def tanh(x: Scalar) -> Scalar:
    t = expm1(_clamp(2 * _abs(x), 44))
    return copysign(t / (t + 2), x)


def _log_parts(x: Scalar) -> tuple[Scalar, Scalar]:
    """n and log(m), for which a positive x = 2 ** n * m, with m near 1."""
    info = _info(x)
    is_subnormal = x < float(info.tiny)
    bits = _bits(select(is_subnormal, x * 2.0**info.nmant, x))
    lowest = int(info.dtype.type(math.sqrt(0.5)).view(f"i{info.dtype.itemsize}"))
    exponent = (bits - lowest) >> info.nmant
    f = (bits - (exponent << info.nmant)).convert("bitcast", x.element) - 1
    s = f / (f + 2)  # log(1 + f) = 2 atanh(s) = f - s * (f - tail)
    tail = s * s * polynomial(s * s, [2 / (2 * k + 3) for k in range(info.nmant // 5 + 1)])
    n = exponent.convert("sitofp", x.element)
    return select(is_subnormal, n - info.nmant, n), f - s * (f - tail)


def _logarithm(x: Scalar, log_of_base: Fraction) -> Scalar:
    n, rest = _log_parts(x)
    high, low = _pieces(_log_2() / log_of_base, 2, _info(x).dtype)
    regular = fma(n, high, fma(n, low, rest * float(1 / log_of_base)))
    special = select(x.equals(0), -math.inf, select(x < 0, math.nan, x))
    return select((x > 0) & (x < math.inf), regular, special)


def log(x: Scalar) -> Scalar:
    return _logarithm(x, Fraction(1))


def log2(x: Scalar) -> Scalar:
    return _logarithm(x, _log_2())


def log10(x: Scalar) -> Scalar:
    return _logarithm(x, 3 * _log_2() + 2 * _series(9, 1))


def log1p(x: Scalar) -> Scalar:
    u = x + 1
    return select(u.equals(1), x, log(u) + select((u > 0) & (u < math.inf), (x - (u - 1)) / u, 0))


def _in_float64(function: Callable[..., Scalar], *operands: Scalar) -> Scalar:
    wide = function(*(x.convert("extf", ir.F64Type.get()) for x in operands))
    return wide.convert("truncf", operands[0].element)


def power(x: Scalar, y: Scalar) -> Scalar:
    if x.element.width < 64:
        return _in_float64(power, x, y)
    size = _abs(x)
    n, rest = _log_parts(size)
    bounded = _clamp(y, 2.0**64)
    whole = _round(n * bounded)  # Powers of two stay exact.
    m, p = _exp_parts(fma(fma(n, bounded, -whole), float(_log_2()), rest * bounded))
    is_regular = (size > 0) & (size < math.inf) & (_abs(whole) < 2100)
    limit = select((size > 1) ^ (y < 0), scalar.constant(math.inf, x.type), 0)
    magnitude = select(is_regular, _scale(p + 1, m + whole), limit)
    is_whole = apply("math.floor", y).equals(y)
    is_odd = is_whole & apply("math.floor", y * 0.5).differs(y * 0.5)
    signed = select(is_odd, copysign(magnitude, x), magnitude)
    is_nan = x.differs(x) | y.differs(y) | ((x < 0) & (x > -math.inf) & ~is_whole)
    return select(y.equals(0) | x.equals(1), 1, select(is_nan, math.nan, signed))


@cache
def _turn_table() -> np.ndarray:
    """Row e holds the quarter turns in 2 ** (e - 52), modulo 4, as three floats."""
    rows = (Fraction(2) ** (e - 52) / _half_pi() % 4 for e in range(1025))
    return np.array([_pieces(row, 3, np.dtype(np.float64)) for row in rows])


def _reduce_huge(size: Scalar) -> list[Scalar]:
    """Multiply the whole mantissa by the table's row, and drop full turns before adding up."""
    x = size if size.element.width == 64 else size.convert("extf", ir.F64Type.get())
    exponent = scalar.maximum((_bits(x) >> 52) - 1023, 0)
    mantissa = (_bits(x) - ((exponent - 52) << 52)).convert("bitcast", x.element)
    table = structured.dense_constant(_turn_table(), ir.RankedTensorType.get([1025, 3], x.element))
    row = exponent.convert("index_cast", ir.IndexType.get())
    turns = fraction = lost = scalar.constant(0, x.type)
    for column in range(3):
        factor = structured.extract(table, [row, column])
        product = fma(mantissa, factor, 0)
        for term in (product, fma(mantissa, factor, -product)):
            part = term - 4 * apply("math.floor", fma(term, 0.25, 0.5))
            total = fraction + part
            taken = total - fraction  # Knuth's two-sum gives what the addition rounded away.
            lost = lost + ((fraction - (total - taken)) + (part - taken))
            turns, fraction = turns + _round(total), total - _round(total)
    results = [turns, (fraction + lost) * float(_half_pi())]
    return results if x is size else [z.convert("truncf", size.element) for z in results]


def _sine(x: Scalar, quarter_turns: int) -> Scalar:
    """sin(|x| + quarter_turns * pi / 2)."""
    size, info = _abs(x), _info(x)
    near = _round(size * float(1 / _half_pi()))
    nearby = [near, _minus_multiple(size, near, _half_pi(), 3)]
    is_huge = (size > 2.0 ** (info.nmant // 2)) & (size < math.inf)
    turns, r = structured.if_else(is_huge, lambda: _reduce_huge(size), lambda: nearby)
    quadrant = _to_int32(select(size < math.inf, turns, 0)) + quarter_turns
    terms = range(1, 10 if info.bits == 64 else 6)
    sine = fma(
        r * r * r, polynomial(r * r, [(-1) ** k / math.factorial(2 * k + 1) for k in terms]), r
    )
    cosine = polynomial(r * r, [1, *((-1) ** k / math.factorial(2 * k) for k in terms)])
    value = select((quadrant & 1).equals(0), sine, cosine)
    return select((quadrant & 2).equals(0), value, -value)


def sin(x: Scalar) -> Scalar:
    return _sine(x, 0) * copysign(scalar.constant(1, x.type), x)


def cos(x: Scalar) -> Scalar:
    return _sine(x, 1)


def _atan_tail(square: Decimal) -> tuple[Decimal, Decimal]:
    """(atan(t) / t - 1) / t ** 2, by Euler's series, whose terms at least halve."""
    total, term = Decimal(0), 1 / (1 + square)
    for k in range(1, 4 * DIGITS):
        total, term = total + term, term * 2 * k / (2 * k + 1) * square / (1 + square)
    return square, (total - 1) / square


def atan2(y: Scalar, x: Scalar) -> Scalar:
    is_steep = _abs(y) > _abs(x)
    low, high = select(is_steep, _abs(x), _abs(y)), select(is_steep, _abs(y), _abs(x))
    t = select(low.equals(high), select(low.equals(0), low, 1), low / high)
    angle = fma(t * t * t, fitted(fma(t, t, -0.5), _atan_tail, 0.5, 0.5, 22), t)
    angle = select(is_steep, math.pi / 2 - angle, angle)
    return copysign(select(_bits(x) < 0, math.pi - angle, angle), y)


def _scaled_erfc(t: Decimal) -> tuple[Decimal, Decimal]:
    x = float(1 / t)
    return 1 / Decimal(x), Decimal(math.erfc(x)) * (Decimal(x) ** 2).exp()


def erf(x: Scalar) -> Scalar:
    size = _clamp(_abs(x), 6)
    taylor = [
        2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(23)
    ]
    tail = fitted(1 / size - 0.44, _scaled_erfc, 0.44, 0.275, 24)
    far = copysign(1 - tail * exp(-(size * size)), x)
    return select(size < 1.4, x * polynomial(x * x, taylor), far)


def _huge_remainder(x: Scalar, y: Scalar) -> Scalar:
    """With x = a * 2 ** d and y = m in units of y's last bit, this is a * 2 ** d modulo m."""
    high, low = (scalar.maximum(_bits(z) >> 52, 1) for z in (x, y))
    a, m = _bits(x) - ((high - 1) << 52), scalar.maximum(_bits(y) - ((low - 1) << 52), 1)

    def to_float(n: Scalar) -> Scalar:
        return n.convert("sitofp", x.element)

    def times(p: Scalar, q: Scalar) -> Scalar:
        """The quotient is off by a few at most, so the products may wrap."""
        quotient = (to_float(p) * to_float(q) / to_float(m)).convert("fptosi", m.element)
        return (p * q - quotient * m + m * 8) % m

    power = scalar.constant(1, m.type) % m
    for bit in reversed(range(11)):
        power = (times(power, power) << (((high - low) >> bit) & 1)) % m
    return _scale(to_float(times(a % m, power)), to_float(low - 1075))


def remainder(x: Scalar, y: Scalar) -> Scalar:
    """C's `fmod`, which is exact."""
    if x.element.width < 64:
        return _in_float64(remainder, x, y)
    a, b = _abs(x), _abs(y)
    quotient = apply("math.floor", a / b)
    near = fma(-quotient, b, a)
    usual = select(quotient.equals(0), a, select(near < 0, near + b, near))
    is_huge = (quotient >= 2.0**52) & (a < math.inf) & (b > 0)
    (size,) = structured.if_else(is_huge, lambda: [_huge_remainder(a, b)], lambda: [usual])
    return copysign(size, x)


def bfloat16_bits(x: Scalar) -> Scalar:
    """Those of the bfloat16 that is nearest to a float32."""
    nearest = (_bits(x) + 0x7FFF + (_bits(x) >> 16 & 1)) >> 16
    return select(x.equals(x), nearest, 0x7FC0).convert("trunci", ir.IntegerType.get_signless(16))


def _narrow(operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
    """On Vulkan IREE cannot convert integers to bfloat16, and MLIR folds two steps into that."""
    x, element = Scalar(operation.operands[0]), Scalar(operation.result).element
    if not isinstance(element, ir.BF16Type):
        return False
    if not isinstance(x.element, ir.F32Type):
        x = x.convert(operation.name.removeprefix("arith."), ir.F32Type.get())
    rewriter.replace_op(operation, [bfloat16_bits(x).convert("bitcast", element).value])
    return True


_ANY_WIDTH: dict[str, Callable[..., Scalar]] = {
    "math.exp": exp,
    "math.log": log,
    "math.log1p": log1p,
    "math.log2": log2,
    "math.log10": log10,
    "math.atan2": atan2,
    "math.sin": sin,
    "math.cos": cos,
    "math.powf": power,
    "arith.remf": remainder,
}
_FLOAT64_ONLY: dict[str, Callable[..., Scalar]] = {
    "math.expm1": expm1,
    "math.tanh": tanh,
    "math.erf": erf,
    "math.copysign": copysign,
}


def expand_math(module: ir.Module) -> None:
    """Replace the `math` ops that IREE lacks or gets wrong."""
    expansions = _ANY_WIDTH | _FLOAT64_ONLY

    def pattern(operation: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
        name, operands = operation.name, list(map(Scalar, operation.operands))
        if name in _FLOAT64_ONLY and operands[0].element.width < 64:
            return False
        rewriter.replace_op(operation, [expansions[name](*operands).value])
        return True

    conversions = dict.fromkeys(["arith.truncf", "arith.sitofp", "arith.uitofp"], _narrow)
    apply_patterns(module.operation, dict.fromkeys(expansions, pattern) | conversions)
