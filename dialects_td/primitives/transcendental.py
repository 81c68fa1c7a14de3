"""Roots, exponentials, logarithms and trigonometry."""

import math

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.cusps import Partials
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Differentiable, FloatFunction, finite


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


class Log2Op(FloatFunction, Differentiable, name="log2"):
    """The logarithm to base 2, exact at its powers."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout / self.x * math.log2(math.e)}


class Log10Op(FloatFunction, Differentiable, name="log10"):
    """The logarithm to base 10, exact at its powers."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout / self.x * math.log10(math.e)}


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


class Atan2Op(Binary, Differentiable, name="atan2"):
    """The angle whose tangent is x / y, from -pi to pi. As in Paddle, integers give float64."""

    def operand_dtype(self) -> DType:
        dtype = super().operand_dtype()
        return dtype if dtypes.is_float(dtype) else dtypes.FLOAT64

    def partials(self, dout: Tensor) -> Partials:
        x, y = finite(widen(self.x)), finite(widen(self.y))

        def over_square(side: Tensor) -> Tensor:
            radius = prim.hypot(x, y)
            return (widen(dout) * (side / radius / radius)).astype(dout.dtype)

        return {"x": lambda: over_square(y), "y": lambda: -over_square(x)}


class SigmoidOp(FloatFunction, Differentiable, name="sigmoid"):
    """1 / (1 + exp(-x))."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * self.out * (1 - self.out)}


declare_in_place(SigmoidOp)
for _pure in (SqrtOp, ExpOp, Expm1Op, LogOp, Log1pOp, Log2Op, Log10Op, SinOp, CosOp, TanhOp):
    declare_in_place(_pure)
