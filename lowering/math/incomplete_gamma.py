"""The regularised upper incomplete gamma function Q(a, x), and its partial derivatives.

Four expansions cover the plane, each with a fixed number of terms, so the cost does not depend on
the arguments. All arithmetic is in float64. A `share` of the terms is enough for narrower results.
"""

import math
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial

from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar, apply, select
from pyir.lowering.math.derivatives import derivative, variable
from pyir.lowering.math.polynomials import fitted, fma, polynomial
from pyir.lowering.math.special import gauss_integral, log_gamma, stirling_rest

_exp = partial(apply, "math.exp")
_log = partial(apply, "math.log")
_sqrt = partial(apply, "math.sqrt")

_STIRLING = 4  # From this a on, gamma(a) is in Stirling's form.
_UNIFORM = 20  # From this a on, the uniform expansion serves for x from a / 2 to 2 * a.
_SMALL = 1.5  # Below this x the continued fraction is slow.


def _log_factorial_ratio(a: Decimal) -> tuple[Decimal, Decimal]:
    return a, log_gamma(1 + a) / a


def _erfc_ratio(t: Decimal) -> tuple[Decimal, Decimal]:
    """erfc(z) * exp(z * z) / t, as a function of t = 4 / (4 + z)."""
    z, whole = 4 / t - 4, gauss_integral(Decimal(11))
    if z < 6:
        return t, (1 - gauss_integral(z) / whole) * (z * z).exp() / t
    fraction = z
    for k in range(100, 0, -1):
        fraction = z + k / (2 * fraction)
    return t, 1 / (2 * whole * fraction * t)


@cache
def _temme_coefficients(count: int) -> list[float]:
    """The Taylor series of eta / mu in eta, where eta * eta / 2 = mu - log(1 + mu)."""
    mu = [Fraction(0), Fraction(1)]
    for k in range(2, count + 1):
        mu.append((mu[k - 1] - sum(j * mu[j] * mu[k + 1 - j] for j in range(2, k))) / (k + 1))
    ratio = [Fraction(1)]
    for k in range(1, count):
        ratio.append(-sum((mu[j + 1] * ratio[k - j] for j in range(1, k + 1)), Fraction(0)))
    return list(map(float, ratio))


class _Expansions:
    """The forms of Q at one point, and the terms that they have in common."""

    def __init__(self, a: Scalar, x: Scalar, share: float) -> None:
        self.a, self.x, self.share = a, x, share
        self.log_x = _log(x)
        # log(gamma(1 + a)), for a below _STIRLING.
        self.log_factorial = a * fitted(a - 2, _log_factorial_ratio, 2, 2, self._terms(42))

        # a * log(x / a) - x + a cancels near x = a. There it is -a * eta ** 2 / 2, by a series.
        mu = (x - a) / a
        self.is_central = (mu >= -0.5) & (mu <= 1)
        scale = 1 / (mu + 2)
        s = mu * scale
        tail = polynomial(s * s, [1 / (2 * k + 3) for k in range(self._terms(17))])
        ratio = scale * fma(-2 * s * scale, tail, 1)
        self.eta = mu * _sqrt(2 * ratio)
        self.decay = select(self.is_central, (a - x) * mu * ratio, fma(a, _log(x / a), a - x))

        rest = fitted(1 / a - 0.125, stirling_rest, 0.125, 0.125, self._terms(16))
        # log(x ** a * exp(-x) / gamma(1 + a)), for a from _STIRLING on.
        self.log_large = self.decay - fma(_log(a) + 1, 0.5, rest)

    def _terms(self, count: int) -> int:
        return math.ceil(count * self.share)

    def _exp_of_either(self, power: Scalar, log_large: Scalar) -> Scalar:
        small = fma(power, self.log_x, -(self.x + self.log_factorial))
        return _exp(select(self.a < _STIRLING, small, log_large))

    def density(self) -> Scalar:
        """x ** (a - 1) * exp(-x) / gamma(a), which is the slope of 1 - Q along x."""
        return self.a * self._exp_of_either(self.a - 1, self.log_large - self.log_x)

    def value(self) -> Scalar:
        a, x = self.a, self.x
        factor = self._exp_of_either(a, self.log_large)
        usual = select(x < a, 1 - factor * self._series(), factor * self._fraction())
        usual = select((a >= _UNIFORM) & self.is_central, self._uniform(), usual)
        return select((a < _STIRLING) & (x < _SMALL), self._near_origin(), usual)

    def _series(self) -> Scalar:
        """1 + x / (a + 1) * (1 + x / (a + 2) * ...), with one division at the end."""
        unit, ratio = 1 / self.a, self.x / self.a
        top = bottom = scalar.constant(1, unit.type)
        for k in range(self._terms(56), 0, -1):
            bottom = bottom * fma(unit, k, 1)
            top = fma(top, ratio, bottom)
        return top / bottom

    def _fraction(self) -> Scalar:
        """Legendre's a / (x + 1 - a + 1 * (a - 1) / (x + 3 - a + ...)), in units of x."""
        unit, ratio, gap = 1 / self.x, self.a / self.x, (self.x - self.a) / self.x
        square, last = unit * unit, self._terms(66)
        linear = ratio * unit
        top, bottom = fma(unit, 2 * last + 1, gap), scalar.constant(1, unit.type)
        for k in range(last, 0, -1):
            part = fma(square, -k, linear) * k * bottom
            top, bottom = fma(fma(unit, 2 * k - 1, gap), top, part), top
        return ratio * (bottom / top)

    def _near_origin(self) -> Scalar:
        """The leading power is taken from 1 by itself, since Q vanishes with a."""
        a, x = self.a, self.x
        top, bottom = (scalar.constant(number, a.type) for number in (0, 1))
        for k in range(self._terms(22), 0, -1):  # The sum of (-x) ** k / (k! * (a + k)).
            shifted = a + k
            top = fma(top, shifted, bottom * ((-1) ** k / math.factorial(k))) * x
            bottom = bottom * shifted
        exponent = fma(a, self.log_x, -self.log_factorial)
        return 0 - fma(_exp(exponent) * a, top / bottom, apply("math.expm1", exponent))

    def _uniform(self) -> Scalar:
        """Temme's expansion: the normal tail, and a power series in eta for what that misses."""
        a, eta, unit = self.a, self.eta, 1 / self.a
        coefficients = _temme_coefficients(self._terms(32))
        total = beta = following = scalar.constant(0, a.type)
        for n in reversed(range(len(coefficients) - 1)):
            beta, following = fma(following * (n + 2), unit, coefficients[n + 1]), beta
            total = fma(total, eta, beta)
        root = _sqrt(a * 0.5)
        missed = total / (fma(following, unit, 1) * root * (2 * math.sqrt(math.pi)))
        t = 4 / fma(select(eta < 0, -eta, eta), root, 4)
        normal = 0.5 * t * fitted(t - 0.5625, _erfc_ratio, 0.5625, 0.4375, self._terms(24))
        size = _exp(self.decay)
        return select(eta < 0, 1 - size * (normal - missed), size * (normal + missed))


def upper_gamma(a: Scalar, x: Scalar, a_order: int, x_order: int, is_narrow: bool) -> Scalar:
    """Q, differentiated so many times by each argument. It `is_narrow` if float32 is to hold it."""
    a, x = variable(a), variable(x)
    expansions = _Expansions(a, x, 0.6 if is_narrow else 1)
    result = -expansions.density() if x_order else expansions.value()
    for by in [x] * (x_order - 1) + [a] * a_order:
        result = derivative(result, by)

    at_start = 0 if a_order or x_order else 1
    if x_order and not a_order:  # Near 0, 1 - Q is x ** a / a!.
        result = select(x.equals(0) & a.equals(x_order), -1, select(a.equals(0), 0, result))
    is_flat = x.equals(0) & (a > x_order) if x_order else x.equals(0)
    result = select(is_flat | a.equals(math.inf), at_start, select(x.equals(math.inf), 0, result))
    is_defined = (a >= 0) & (x >= 0) & ((a < math.inf) | (x < math.inf))
    return select(is_defined, result, math.nan)
