"""Elementary functions of x + iy, which take and give real and imaginary parts.

Branch cuts, signed zeros and infinities are those of C99 and NumPy. No result is lost to an
overflow or an underflow on the way. The inverse functions follow Kahan's "Branch cuts for complex
elementary functions". No gradient passes through this code, so a choice that is not taken may
hold anything.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor, scalar

Parts: TypeAlias = tuple[Tensor, Tensor]

# Past this, exp(-x) is lost beside exp(x), while float32 still holds the square of the latter.
_LARGE_EXPONENT = 40
# Past this, 1 is lost beside a number in any dtype, while float32 still holds its square.
_HUGE = 2.0**60
# As in NumPy, whole powers below this are repeated products.
_MOST_FACTORS = 100


def on_parts(function: Callable[[Tensor, Tensor], Parts], z: Tensor) -> Tensor:
    return pd.complex(*function(pd.real(z), pd.imag(z)))


def _choose(condition: Tensor, if_true: tuple[Tensor | float, ...], if_false: Parts) -> Parts:
    return where(condition, if_true[0], if_false[0]), where(condition, if_true[1], if_false[1])


def _larger(x: Tensor, y: Tensor) -> Tensor:
    """The larger magnitude, where NaN counts as absent."""
    return pd.fmax(abs(x), abs(y))


def _zero_like(sign: Tensor) -> Tensor:
    return pd.copysign(0, sign)


def multiply(z: Parts, w: Parts) -> Parts:
    (a, b), (c, d) = z, w
    return a * c - b * d, a * d + b * c


def _inside_the_range(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The parts times a power of two, so that they can be added and are not subnormal. And that."""
    info, size = np.finfo(x.dtype), _larger(x, y)
    scale = where(size > float(info.max) / 2, 0.5, scalar(1, x.dtype))
    scale = where(size < float(info.tiny / info.eps), float(info.eps) ** -2, scale)
    return x * scale, y * scale, scale


def divide(z: Parts, w: Parts) -> Parts:
    """Smith's method."""
    (a, b, above), (c, d, below) = _inside_the_range(*z), _inside_the_range(*w)
    is_flat = abs(c) >= abs(d)
    long, short = _choose(is_flat, (c, d), (d, c))
    ratio = short / long
    flat, steep = (a + b * ratio, b - a * ratio), (a * ratio + b, b * ratio - a)
    is_zero = c.equals(0) & d.equals(0)
    real, imag = _choose(is_zero, (a, b), _choose(is_flat, flat, steep))
    divisor, scale = where(is_zero, 0, long + short * ratio), below / above
    return real / divisor * scale, imag / divisor * scale


def _square_length(
    x: Tensor, y: Tensor
) -> tuple[Tensor, Callable[[Callable[[int], float]], Tensor]]:
    """The squared length of 2 ** k * (x + iy), and a way to get any function of that k."""
    top, size = np.finfo(x.dtype).maxexp, _larger(x, y)
    is_large, is_small, shift = size > 2.0 ** (top // 4), size < 2.0 ** (-top // 4), top * 11 // 16

    def of_exponent(function: Callable[[int], float]) -> Tensor:
        others = where(is_small, function(shift), scalar(function(0), x.dtype))
        return where(is_large, function(-shift), others)

    scale = of_exponent(lambda k: 2.0**k)
    square = pd.square(x * scale) + pd.square(y * scale)
    return where(pd.isinf(size), math.inf, square), of_exponent


def sqrt(x: Tensor, y: Tensor) -> Parts:
    square, of_exponent = _square_length(x, y)
    total = where(
        pd.isinf(square), square, abs(x) * of_exponent(lambda k: 2.0**k) + pd.sqrt(square)
    )
    long = pd.sqrt(total * 0.5) * of_exponent(lambda k: 2.0 ** (-k // 2))
    short = where(y.equals(0) & ~pd.isnan(x), 0, where(pd.isinf(y), math.inf, abs(y) / (2 * long)))
    real, imag = _choose(x < 0, (short, long), (long, short))
    return real, pd.copysign(imag, y)


def _log_length(x: Tensor, y: Tensor) -> Tensor:
    square, of_exponent = _square_length(x, y)
    return 0.5 * pd.log(square) - of_exponent(lambda k: k * math.log(2))


def log(x: Tensor, y: Tensor) -> Parts:
    long, short = abs(x).maximum(abs(y)), abs(x).minimum(abs(y))
    near_one = 0.5 * pd.log1p((long - 1) * (long + 1) + short * short)
    return where((long > 0.5) & (long < 2), near_one, _log_length(x, y)), pd.atan2(y, x)


def log1p(x: Tensor, y: Tensor) -> Parts:
    near_zero = 0.5 * pd.log1p(x * (2 + x) + y * y)
    return where(_larger(x, y) < 0.5, near_zero, _log_length(1 + x, y)), pd.atan2(y, 1 + x)


def _grown(x: Tensor, is_large: Tensor, root: Tensor) -> Tensor:
    """x times the cube of `root`, where that `is_large`.

    An exponential may overflow though its product with a sine does not, so a large one is taken
    as four roots.
    """
    factor = where(is_large, root, 1)
    return x * factor * factor * factor


def exp(x: Tensor, y: Tensor) -> Parts:
    is_large = x > _LARGE_EXPONENT
    size = pd.exp(where(is_large, x * 0.25, x))
    real, imag = (_grown(size * turn(y), is_large, size) for turn in (pd.cos, pd.sin))
    has_no_angle = pd.isinf(x) & ~pd.isfinite(y)
    is_real = y.equals(0) | (has_no_angle & (x < 0))
    return where(has_no_angle, size, real), where(is_real, _zero_like(y), imag)


def expm1(x: Tensor, y: Tensor) -> Parts:
    real, imag = exp(x, y)
    near_zero = pd.expm1(x) * pd.cos(y) - 2 * pd.square(pd.sin(y * 0.5))
    return where(abs(x) < 1, near_zero, real - 1), imag


def sigmoid(x: Tensor, y: Tensor) -> Parts:
    real, imag = exp(-abs(x), where(x < 0, y, -y))
    return divide((where(x < 0, real, 1), where(x < 0, imag, 0)), (1 + real, imag))


def logsigmoid(x: Tensor, y: Tensor) -> Parts:
    """-log(1 + exp(-z)). Where the exponential is large, only its angle is needed."""
    real, imag = log1p(*exp(where(x < -_LARGE_EXPONENT, _LARGE_EXPONENT, -x), -y))
    return where(x < -_LARGE_EXPONENT, x, -real), -imag


def _hyperbolic(x: Tensor, beside_sinh: Tensor, beside_cosh: Tensor) -> Parts:
    """sinh(x) and cosh(x), each times a factor."""
    is_large = abs(x) > _LARGE_EXPONENT
    excess = pd.expm1(where(is_large, abs(x) * 0.25, abs(x)))
    size = excess + 1
    odd = pd.copysign(where(is_large, size, excess + excess / size), x)
    even = where(is_large, size, size + 1 / size)
    return (
        _grown(0.5 * odd * beside_sinh, is_large, size),
        _grown(0.5 * even * beside_cosh, is_large, size),
    )


def sinh(x: Tensor, y: Tensor) -> Parts:
    real, imag = _hyperbolic(x, pd.cos(y), pd.sin(y))
    stays = (x.equals(0) | pd.isinf(x)) & ~pd.isfinite(y)
    return where(stays, x, real), where(y.equals(0), y, imag)


def cosh(x: Tensor, y: Tensor) -> Parts:
    sine = pd.sin(y)
    imag, real = _hyperbolic(x, sine, pd.cos(y))
    zero = _zero_like(x) * pd.copysign(1, sine)
    return (
        where(pd.isinf(x) & ~pd.isfinite(y), math.inf, real),
        where(x.equals(0) | y.equals(0), zero, imag),
    )


def tanh(x: Tensor, y: Tensor) -> Parts:
    sine, cosine, odd = pd.sin(y), pd.cos(y), pd.sinh(x)
    divisor = odd * odd + cosine * cosine
    near = odd * pd.sqrt(1 + odd * odd) / divisor, sine * cosine / divisor
    far = pd.copysign(1, x), 4 * sine * cosine * pd.exp(-2 * abs(x))
    has_angle = pd.isfinite(y)
    real, imag = _choose(((abs(x) > _LARGE_EXPONENT) & has_angle) | pd.isinf(x), far, near)
    is_real = y.equals(0) | (pd.isinf(x) & ~has_angle)
    return where(x.equals(0), x, real), where(is_real, _zero_like(y), imag)


def _mirrored(function: Callable[[Tensor, Tensor], Parts]) -> Callable[[Tensor, Tensor], Parts]:
    """-i * function(i * z), for an odd function that is real on the real axis."""

    def apply(x: Tensor, y: Tensor) -> Parts:
        imag, real = function(y, x)
        return real, imag

    return apply


def cos(x: Tensor, y: Tensor) -> Parts:
    return cosh(-y, x)


def _arcs(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The real parts of asin and of acos, and the magnitude of their imaginary parts."""
    (a, b), (c, d) = sqrt(1 - x, abs(y)), sqrt(1 + x, abs(y))
    is_huge = _larger(x, y) > _HUGE
    sine = where(x.equals(0), x, pd.atan2(x, where(is_huge, abs(y), a * c + b * d)))
    cosine = pd.atan2(*_choose(is_huge, (abs(y), x), (a, c)))
    cosine = where(x.equals(0), math.pi / 2, where(is_huge, cosine, 2 * cosine))
    return sine, cosine, where(is_huge, _log_length(x, y) + math.log(2), pd.asinh(a * d + b * c))


def asin(x: Tensor, y: Tensor) -> Parts:
    real, _, size = _arcs(x, y)
    return real, pd.copysign(size, y)


def acos(x: Tensor, y: Tensor) -> Parts:
    _, real, size = _arcs(x, y)
    return real, -pd.copysign(size, y)


def acosh(x: Tensor, y: Tensor) -> Parts:
    _, imag, size = _arcs(x, y)
    return size, pd.copysign(imag, y)


def atanh(x: Tensor, y: Tensor) -> Parts:
    size, gap = abs(x), 1 - abs(x)
    real = 0.25 * pd.log1p(4 * size / (gap * gap + y * y))
    is_at_the_pole = gap.equals(0) & (abs(y) < 1 / _HUGE)
    real = where(is_at_the_pole, 0.5 * (math.log(2) - pd.log(abs(y))), real)
    imag = 0.5 * pd.atan2(2 * y, gap * (1 + size) - y * y)
    half = prim.hypot(x * 0.5, y * 0.5)
    is_far = (_larger(x, y) > _HUGE) & (~pd.isnan(x) | pd.isinf(y))
    far = size * 0.25 / half / half, where(pd.isnan(y), y, pd.copysign(math.pi / 2, y))
    real, imag = _choose(is_far, far, (real, imag))
    return pd.copysign(where(x.equals(0) | pd.isinf(half), 0, real), x), imag


sin, tan, asinh, atan = map(_mirrored, (sinh, tanh, asin, atanh))


def _reciprocal(z: Parts) -> Parts:
    return divide((scalar(1, z[0].dtype), scalar(0, z[0].dtype)), z)


def _product_of(z: Parts, count: int) -> Parts:
    out = z
    for bit in f"{count:b}"[1:]:
        out = multiply(out, out)
        out = multiply(out, z) if bit == "1" else out
    return out


def _whole_power(z: Parts, exponent: Tensor) -> Parts:
    """A product of repeated squares, for exponents that are known only at run time."""
    rest, out, is_started = abs(exponent), z, scalar(0, np.dtype(np.bool_))
    for _ in range(_MOST_FACTORS.bit_length()):
        half = pd.floor(rest * 0.5)
        is_odd = rest > 2 * half
        out = _choose(is_odd, _choose(is_started, multiply(out, z), z), out)
        rest, z, is_started = half, multiply(z, z), is_started | is_odd
    return _choose(exponent < 0, _reciprocal(out), out)


def power(z: Parts, w: Parts) -> Parts:
    """As in NumPy, 0 ** w is 1 if w is 0, 0 if its real part is positive, and else NaN."""
    known = w[0].constant if w[1].constant == 0 else None
    if known == 0.5:
        return sqrt(*z)
    if known is not None and 0 < abs(known) < _MOST_FACTORS and known % 1 == 0:
        out = _product_of(z, int(abs(known)))
        if known > 0:
            return out
        out = _reciprocal(out)
    else:
        out = exp(*multiply(w, log(*z)))
    if known is None and not w[1].constant:
        is_whole = w[1].equals(0) & pd.floor(w[0]).equals(w[0]) & (abs(w[0]) < _MOST_FACTORS)
        out = _choose(is_whole, _whole_power(z, w[0]), out)
    of_zero = where(w[0] > 0, 0, scalar(math.nan, w[0].dtype))
    out = _choose(z[0].equals(0) & z[1].equals(0), (of_zero, of_zero), out)
    return _choose(w[0].equals(0) & w[1].equals(0), (1, 0), out)
