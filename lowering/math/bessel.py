"""The modified Bessel functions of the first kind, of the orders 0 and 1."""

import math
from decimal import Decimal
from functools import partial

from pyir.lowering.core.scalar import Scalar, apply, select
from pyir.lowering.math.polynomials import DIGITS, fitted, polynomial

_FAR = 8  # Up to here the power series serves, and past it a polynomial in 1 / x.
_OVERFLOWN = 720  # Here the functions have passed the largest float64.


def _flattened(order: int, t: Decimal) -> tuple[Decimal, Decimal]:
    """I(x) * sqrt(x) / exp(x), as a function of t = 1 / x."""
    half = 1 / (2 * t)
    total, term, k = Decimal(0), half**order, 1
    while term > total.scaleb(-DIGITS):
        total, term, k = total + term, term * half * half / (k * (k + order)), k + 1
    return t, total * (-1 / t).exp() / t.sqrt()


_FLATTENED = [partial(_flattened, order) for order in (0, 1)]


def bessel(x: Scalar, order: int, is_scaled: bool) -> Scalar:
    """If it `is_scaled`, the function is divided by exp(|x|)."""
    size = apply("math.absf", x)
    terms = range(23 if x.element.width == 64 else 15)
    series = [
        1 / (2 ** (2 * k + order) * math.factorial(k) * math.factorial(k + order)) for k in terms
    ]
    near = polynomial(x * x, series)
    if not is_scaled:
        size = select(size > _OVERFLOWN, _OVERFLOWN, size)
    middle = 0.5 / _FAR
    far = fitted(1 / size - middle, _FLATTENED[order], middle, middle, 24) / apply(
        "math.sqrt", size
    )
    if is_scaled:
        near = near * apply("math.exp", -size)
    else:
        root = apply("math.exp", size * 0.5)  # exp(x) itself overflows before the result does.
        far = far * root * root
    if order:
        near, far = near * x, select(x < 0, -far, far)
    return select(size < _FAR, near, far)
