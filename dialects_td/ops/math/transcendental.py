"""The reciprocal root, the logit, and trigonometric and hyperbolic functions."""

import math
from typing import ClassVar

import numpy as np

from pyir.dialects_td.algorithms import complex_functions
from pyir.dialects_td.algorithms.complex_functions import on_parts
from pyir.dialects_td.core.declaration import Cotangents, declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where, widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import (
    Formula,
    FormulaWithDerivative,
    clamp,
    finite,
)

# Past this, 1 is lost beside x in any dtype, while float32 still holds x * x.
_HUGE = 2.0**60
# Past this, exp(-x) is lost beside exp(x), while float32 still holds the latter.
_LARGE_EXPONENT = 80


class RsqrtOp(Formula, name="rsqrt"):
    """1 / sqrt(x)."""

    def formula(self, x: Tensor) -> Tensor:
        return 1 / pd.sqrt(x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return self.formula(z)

    def vjp(self, dout: Tensor) -> Cotangents:
        """In a normalisation `dout * out` is near 1, while `out / x` may leave the range."""
        out, x = widen(self.out), self.argument
        return {"x": lambda: (widen(dout) * out * -0.5 / x).astype(self.x.dtype)}


class LogitOp(FormulaWithDerivative, name="logit"):
    """log(x / (1 - x)). An `eps` other than 0 keeps x that far from 0 and from 1."""

    eps: float = 1e-6

    api_defaults: ClassVar = {"eps": 0.0}

    def formula(self, x: Tensor) -> Tensor:
        x = clamp(x, self.eps, 1 - self.eps) if self.eps else x
        near = x.minimum(1 - x) + 0  # Never -0.
        is_subnormal = abs(near) < float(np.finfo(x.dtype).tiny)  # Its inverse may overflow.
        size = pd.log1p((1 - 2 * near) / where(is_subnormal, near * _HUGE, near))
        return pd.copysign(where(is_subnormal, size + math.log(_HUGE), size), x - 0.5)

    def derivative(self, x: Tensor) -> Tensor:
        is_outside = (x < self.eps) | (x > 1 - self.eps)
        x = where(is_outside, 0.5, x)
        return where(is_outside, 0 if self.eps else math.nan, 1 / (x * (1 - x)))


class TanOp(FormulaWithDerivative, name="tan"):
    """The tangent."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.sin(x) / pd.cos(x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.tan, z)

    def derivative(self, x: Tensor) -> Tensor:
        return 1 + pd.square(pd.tan(x))


def _other_leg(x: Tensor) -> Tensor:
    """sqrt(1 - x * x), accurate near 1."""
    if x.is_complex:  # The sign of a zero says which side of a cut is meant.
        return pd.sqrt(-(x - 1)) * pd.sqrt(-(-x - 1))
    return pd.sqrt((1 - x) * (1 + x))


class AsinOp(FormulaWithDerivative, name="asin"):
    """The inverse of the sine."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.atan2(x, _other_leg(x))

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.asin, z)

    def derivative(self, x: Tensor) -> Tensor:
        return 1 / _other_leg(x)


class AcosOp(FormulaWithDerivative, name="acos"):
    """The inverse of the cosine."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.atan2(_other_leg(x), x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.acos, z)

    def derivative(self, x: Tensor) -> Tensor:
        return -1 / _other_leg(x)


class AtanOp(FormulaWithDerivative, name="atan"):
    """The inverse of the tangent."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.atan2(x, 1)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.atan, z)

    def derivative(self, x: Tensor) -> Tensor:
        return 1 / (1 + pd.square(finite(x)))


def _halved_if_large(x: Tensor) -> tuple[Tensor, Tensor]:
    """Where |x| is large, and |x|, halved there: exp(x) overflows before exp(x) / 2 does."""
    is_large = abs(x) > _LARGE_EXPONENT
    return is_large, where(is_large, abs(x) * 0.5, abs(x))


class SinhOp(FormulaWithDerivative, name="sinh"):
    """The hyperbolic sine."""

    def formula(self, x: Tensor) -> Tensor:
        is_large, size = _halved_if_large(x)
        t = pd.expm1(size)
        return pd.copysign(where(is_large, 0.5 * t * t, 0.5 * (t + t / (t + 1))), x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.sinh, z)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.cosh(x)


class CoshOp(FormulaWithDerivative, name="cosh"):
    """The hyperbolic cosine."""

    def formula(self, x: Tensor) -> Tensor:
        is_large, size = _halved_if_large(x)
        t = pd.exp(size)
        return where(is_large, 0.5 * t * t, 0.5 * (t + 1 / t))

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.cosh, z)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.sinh(x)


def _area(size: Tensor, excess: Tensor) -> Tensor:
    """log(1 + excess), for an excess that tends to 2 * size and may have overflowed."""
    logarithm = pd.log1p(where(size > _HUGE, size, excess))
    return where(size > _HUGE, logarithm + math.log(2), logarithm)


class AsinhOp(FormulaWithDerivative, name="asinh"):
    """The inverse of the hyperbolic sine."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.copysign(_area(abs(x), abs(x) + x * x / (1 + pd.sqrt(1 + x * x))), x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.asinh, z)

    def derivative(self, x: Tensor) -> Tensor:
        if x.is_complex:
            return 1 / _other_leg(pd.complex(-pd.imag(x), pd.real(x)))
        return 1 / where(abs(x) > _HUGE, abs(x), pd.sqrt(1 + pd.square(clamp(x, -_HUGE, _HUGE))))


class AcoshOp(FormulaWithDerivative, name="acosh"):
    """The inverse of the hyperbolic cosine."""

    def formula(self, x: Tensor) -> Tensor:
        return _area(x, x - 1 + pd.sqrt(x - 1) * pd.sqrt(x + 1))

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.acosh, z)

    def derivative(self, x: Tensor) -> Tensor:
        return 1 / (pd.sqrt(x - 1) * pd.sqrt(x + 1))


class AtanhOp(FormulaWithDerivative, name="atanh"):
    """The inverse of the hyperbolic tangent."""

    def formula(self, x: Tensor) -> Tensor:
        return pd.copysign(0.5 * pd.log1p(2 * abs(x) / (1 - abs(x))), x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.atanh, z)

    def derivative(self, x: Tensor) -> Tensor:
        return 1 / ((1 - x) * (1 + x))


for _pure in (
    RsqrtOp,
    LogitOp,
    TanOp,
    AsinOp,
    AcosOp,
    AtanOp,
    SinhOp,
    CoshOp,
    AsinhOp,
    AcoshOp,
    AtanhOp,
):
    declare_in_place(_pure)
