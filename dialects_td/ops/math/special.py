"""The derivatives of the logarithm of the gamma function."""

import math
import operator
from functools import reduce

from numpy.polynomial import Polynomial

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import FormulaWithDerivative, finite, horner

# Those of even index, from the second on, as numerator and denominator.
BERNOULLI_NUMBERS = ((1, 6), (-1, 30), (1, 42), (-1, 30), (5, 66), (-691, 2730), (7, 6))
_HIGHEST_ORDER = 20  # Past this, factorials and powers leave the range of the floats.


def _polygamma_of_positive(x: Tensor, n: int) -> Tensor:
    """Step up by the recurrence to where the asymptotic series is accurate."""

    def times_power(factor: "Tensor | float", base: Tensor, exponent: int) -> Tensor:
        """The power alone may underflow."""
        return reduce(operator.mul, [base] * (exponent - 1), factor * base)

    steps = (12 if x.dtype.itemsize == 8 else 4) + 2 * n
    terms = (times_power(float(math.factorial(n)), 1 / (x + k), n + 1) for k in range(steps)[::-1])
    skipped = reduce(operator.add, terms)
    t = 1 / (x + steps)
    series = [
        top / bottom * math.factorial(2 * k + n - 1) / math.factorial(2 * k)
        for k, (top, bottom) in enumerate(BERNOULLI_NUMBERS, 1)
    ]
    tail = math.factorial(n) / 2 * t + t * t * horner(t * t, series)
    tail = times_power(tail + math.factorial(n - 1), t, n) if n else tail - pd.log(x + steps)
    return (-1) ** (n + 1) * (tail + skipped)


def _polygamma(x: Tensor, n: int) -> Tensor:
    """Negative arguments are reflected, by a derivative of cot, which is a polynomial in cot."""
    derivative = Polynomial([0, math.pi])
    for _ in range(n):
        derivative = derivative.deriv() * Polynomial([-math.pi, 0, -math.pi])
    offset = x - pd.rint(x)
    cotangent = pd.sin(math.pi * (0.5 - abs(offset))) / pd.sin(math.pi * offset)
    value = _polygamma_of_positive(where(x < 0, 1 - x, x), n)
    reflected = (-1) ** n * value - horner(cotangent, derivative.coef.real.tolist())
    # Only where n is odd do both sides of a pole agree.
    return where(x < 0, where(offset.equals(0), math.inf if n % 2 else math.nan, reflected), value)


def _times_leading_term(factor: Tensor, x: Tensor, n: int) -> Tensor:
    """factor * n! / x ** (n + 1), whose parts may be out of range though the whole is not."""
    root = (math.exp(math.lgamma(n + 1) / (n + 1)) / x) ** ((n + 1) / 2)
    return where(factor.equals(0), 0, root * factor * root)


def _polygamma_of_high_order(x: Tensor, n: int) -> Tensor:
    """The sum of n! / (x + k) ** (n + 1), in units of its largest term. Few others matter."""
    power, steps = n + 1, 12
    size = finite(where(x < 0, 1 - x, abs(x)))
    *skipped, last = (pd.exp(-power * pd.log1p(k / size)) for k in range(1, steps + 1))
    series = [
        top / bottom * math.prod(range(power, n + 2 * k)) / math.factorial(2 * k)
        for k, (top, bottom) in enumerate(BERNOULLI_NUMBERS, 1)
    ]
    t = 1 / (size + steps)
    tail = last * ((size + steps) / n + 0.5 + t * horner(t * t, series))
    value = _times_leading_term(sum(reversed(skipped), tail) + 1, size, n)

    # Reflection adds the terms of all poles. Those on either side cancel half way between two.
    sign, offset = (-1) ** power, x - pd.rint(x)
    gap = abs(offset)
    pairs = [sign * (gap / (k + 1 - gap)) ** power + (gap / (k + gap)) ** power for k in range(4)]
    poles = _times_leading_term(reduce(operator.add, pairs), gap, n)
    reflected = where(offset < 0, poles, sign * poles) - where(pd.isinf(poles), 0, value)
    reflected = where(offset.equals(0), math.inf if n % 2 else math.nan, reflected)
    return where(x < 0, reflected, sign * where(x.equals(math.inf), 0, value))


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
            return _polygamma_of_high_order(x.astype(dtypes.FLOAT64), self.n)
        return _polygamma(x, self.n)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.polygamma(x, self.n + 1)


declare_in_place(DigammaOp)
declare_in_place(PolygammaOp)
