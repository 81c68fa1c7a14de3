"""The error function and the gamma function."""

import math

from pyir.dialects_td.core.cusps import Partials
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Differentiable, FloatFunction, clamp


class ErfOp(FloatFunction, Differentiable, name="erf"):
    """The error function."""

    def partials(self, dout: Tensor) -> Partials:
        x = clamp(self.x, -30, 30)  # Past this the slope is zero, and its own must not be 0 * inf.
        return {"x": lambda: dout * (2 / math.sqrt(math.pi)) * pd.exp(-x * x)}


class ErfinvOp(FloatFunction, Differentiable, name="erfinv"):
    """The inverse of the error function."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * (math.sqrt(math.pi) / 2) * pd.exp(self.out * self.out)}


class LgammaOp(FloatFunction, Differentiable, name="lgamma"):
    """The logarithm of the magnitude of the gamma function."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * pd.digamma(self.x)}


class GammalnOp(LgammaOp, name="gammaln"):
    """The logarithm of the magnitude of the gamma function."""


for _pure in (ErfOp, ErfinvOp, LgammaOp, GammalnOp):
    declare_in_place(_pure)
