"""The derivatives of the logarithm of the gamma function."""

import math
import operator
from functools import reduce

from numpy.polynomial import Polynomial

from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import (
    FormulaWithDerivative,
)

# Those of even index, from the second on, as numerator and denominator.
BERNOULLI_NUMBERS = ((1, 6), (-1, 30), (1, 42), (-1, 30), (5, 66), (-691, 2730), (7, 6))
_HIGHEST_ORDER = 20


def _horner(x: Tensor, coefficients: list[float]) -> Tensor:
    """The polynomial with these coefficients, from the constant on. There are two or more."""
    constant, *middle, leading = coefficients
    return reduce(lambda total, c: (total + c) * x, reversed(middle), leading * x) + constant


def _polygamma_of_positive(x: Tensor, n: int) -> Tensor:
    """Step up by the recurrence to where the asymptotic series is accurate."""

    def power(base: Tensor, exponent: int) -> Tensor:
        return reduce(operator.mul, [base] * exponent)

    steps = (12 if x.dtype.itemsize == 8 else 4) + 2 * n
    skipped = reduce(operator.add, (power(1 / (x + k), n + 1) for k in reversed(range(steps))))
    t = 1 / (x + steps)
    series = [
        top / bottom * math.factorial(2 * k + n - 1) / math.factorial(2 * k)
        for k, (top, bottom) in enumerate(BERNOULLI_NUMBERS, 1)
    ]
    tail = math.factorial(n) / 2 * t + t * t * _horner(t * t, series)
    tail = (tail + math.factorial(n - 1)) * power(t, n) if n else tail - pd.log(x + steps)
    return (-1) ** (n + 1) * (tail + math.factorial(n) * skipped)


def _polygamma(x: Tensor, n: int) -> Tensor:
    """Negative arguments are reflected, by a derivative of cot, which is a polynomial in cot."""
    derivative = Polynomial([0, math.pi])
    for _ in range(n):
        derivative = derivative.deriv() * Polynomial([-math.pi, 0, -math.pi])
    offset = x - pd.rint(x)
    cotangent = pd.sin(math.pi * (0.5 - abs(offset))) / pd.sin(math.pi * offset)
    value = _polygamma_of_positive(where(x < 0, 1 - x, x), n)
    reflected = (-1) ** n * value - _horner(cotangent, derivative.coef.real.tolist())
    # Only where n is odd do both sides of a pole agree.
    return where(x < 0, where(offset.equals(0), math.inf if n % 2 else math.nan, reflected), value)


class DigammaOp(FormulaWithDerivative, name="digamma"):
    """The derivative of `lgamma`."""

    def formula(self, x: Tensor) -> Tensor:
        return _polygamma(x, 0)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.polygamma(x, 1)


class PolygammaOp(FormulaWithDerivative, name="polygamma"):
    """The `n`th derivative of `digamma`."""

    n: int

    def formula(self, x: Tensor) -> Tensor:
        require(int(self.n >= 0), "n must not be negative")
        if self.n > _HIGHEST_ORDER:
            raise Unsupported(f"n must be at most {_HIGHEST_ORDER}, not {self.n}")
        return _polygamma(x, self.n)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.polygamma(x, self.n + 1)


declare_in_place(DigammaOp)
declare_in_place(PolygammaOp)
