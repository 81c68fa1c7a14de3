"""Roots, exponentials, logarithms and trigonometry."""

import math

from dialects_td.ops.elementwise import Differentiable, FloatFunction, Partials, Unary
from dialects_td.registry import pd
from dialects_td.values import Tensor


class SqrtOp(FloatFunction, Differentiable, name="sqrt"):
    """The square root."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * 0.5 / self.out}


class ExpOp(FloatFunction, Differentiable, name="exp"):
    """e to the power x."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * self.out}


class Expm1Op(FloatFunction, Differentiable, name="expm1"):
    """exp(x) - 1, accurate near 0."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * pd.exp(self.x)}


class LogOp(FloatFunction, Differentiable, name="log"):
    """The natural logarithm."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout / self.x}


class Log1pOp(FloatFunction, Differentiable, name="log1p"):
    """log(1 + x), accurate near 0."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout / (self.x + 1)}


class SinOp(FloatFunction, Differentiable, name="sin"):
    """The sine."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * pd.cos(self.x)}


class CosOp(FloatFunction, Differentiable, name="cos"):
    """The cosine."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: -dout * pd.sin(self.x)}


class TanhOp(FloatFunction, Differentiable, name="tanh"):
    """The hyperbolic tangent."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * (1 - self.out * self.out)}


class ErfOp(FloatFunction, Differentiable, name="erf"):
    """The error function."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * (2 / math.sqrt(math.pi)) * pd.exp(-self.x * self.x)}


class RsqrtOp(Unary, name="rsqrt"):
    """1 / sqrt(x)."""

    def decompose(self) -> Tensor:
        return 1 / pd.sqrt(self.x)
