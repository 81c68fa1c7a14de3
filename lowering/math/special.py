"""The functions for which MLIR has no op, in terms of those that it has."""

import math
from decimal import Decimal
from functools import partial
from statistics import NormalDist

from pyir.dialects_td.ops.math.special import BERNOULLI_NUMBERS
from pyir.lowering.core.scalar import Scalar, apply, select
from pyir.lowering.math.polynomials import DIGITS, fitted, fma

_abs = partial(apply, "math.absf")
_log = partial(apply, "math.log")


def gauss_integral(y: Decimal) -> Decimal:
    """The integral of exp(-t * t) from 0 to y, by a series of positive terms."""
    total, term, k = Decimal(0), y, 1
    while term > total.scaleb(-DIGITS):
        total, term, k = total + term, term * 2 * y * y / (k + 2), k + 2
    return total * (-y * y).exp()


def _erfinv_ratio(w: Decimal) -> tuple[Decimal, Decimal]:
    """erfinv(x) / x, as a function of w = -log(1 - x * x)."""
    tail = (1 - (1 - (-w).exp()).sqrt()) / 2
    y = Decimal(-NormalDist().inv_cdf(float(tail)) / math.sqrt(2))
    x = gauss_integral(y) / gauss_integral(Decimal(11))  # The rest is below 1e-53.
    return -(1 - x * x).ln(), y / x


def _erfinv_ratio_by_root(root: Decimal) -> tuple[Decimal, Decimal]:
    w, ratio = _erfinv_ratio(root * root)
    return w.sqrt(), ratio


def erfinv(x: Scalar) -> Scalar:
    """The change of variable is from Giles, "Approximating the erfinv function" (2011)."""
    w = -_log(fma(-x, x, 1))
    root = apply("math.sqrt", w)
    ratio = fitted(root - 3.25, _erfinv_ratio_by_root, 3.25, 0.75, 22)
    if x.element.width == 64:  # A float32 below 1 has w below 16.
        ratio = select(w < 16, ratio, fitted(root - 5, _erfinv_ratio_by_root, 5, 1.01, 20))
    ratio = select(w < 6.25, fitted(w - 3.125, _erfinv_ratio, 3.125, 3.125, 26), ratio)
    return x * select(_abs(x).equals(1), math.inf, ratio)


def log_gamma(x: Decimal) -> Decimal:
    """By Stirling's series, far enough up. Its constant cancels, since gamma(1) = 1."""

    def unscaled(x: Decimal) -> Decimal:
        far = x + 100
        series = sum(
            top / (bottom * 2 * k * (2 * k - 1) * far ** (2 * k - 1))
            for k, (top, bottom) in enumerate(BERNOULLI_NUMBERS, 1)
        )
        skipped = math.prod((x + k for k in range(1, 100)), start=x)
        return (far - Decimal("0.5")) * far.ln() - far + series - skipped.ln()

    return unscaled(x) - unscaled(Decimal(1))


def _over_first_root(x: Decimal) -> tuple[Decimal, Decimal]:
    return x, log_gamma(x) / (x - 1)


def _over_second_root(x: Decimal) -> tuple[Decimal, Decimal]:
    return x, log_gamma(x) / (x - 2)


def stirling_rest(t: Decimal) -> tuple[Decimal, Decimal]:
    return t, log_gamma(1 / t) + (1 / t - Decimal("0.5")) * (t.ln() + 1)


def lgamma(x: Scalar) -> Scalar:
    """The roots at 1 and 2 are factors. Near those below -2, only the absolute error is small."""
    size = _abs(x)
    logarithm, is_small = _log(size), size < 0.5
    offset = select(is_small, x, size - 1)  # gamma(x) = gamma(1 + x) / x
    near = fma(
        offset, fitted(offset, _over_first_root, 1, 0.5, 30), select(is_small, -logarithm, 0)
    )
    middle = (size - 2) * fitted(size - 2.75, _over_second_root, 2.75, 1.25, 28)
    far = fma(size - 0.5, logarithm - 1, fitted(1 / size - 0.125, stirling_rest, 0.125, 0.125, 14))
    direct = select(size < 1.5, near, select(size < 4, middle, far))
    fraction = size - apply("math.floor", size)
    sine = apply("math.sin", select(fraction > 0.5, 1 - fraction, fraction) * math.pi)
    reflected = select(fraction > 0, -_log(size * sine * (1 / math.pi)) - direct, math.inf)
    return select(x <= -0.5, reflected, direct)
