"""Activation functions."""

import math
from typing import ClassVar, Literal

from pyir.dialects_td.algorithms import complex_functions
from pyir.dialects_td.algorithms.complex_functions import on_parts
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, declare_in_place
from pyir.dialects_td.core.extents import product
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    axis_of,
    narrow,
    reshape,
    where,
    widen,
    widen_floats,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import (
    Formula,
    FormulaWithDerivative,
    Unary,
    clamp,
    finite,
)

# Past this, a gate is exactly open or shut, and its slope is zero, in any dtype.
_SATURATED = 1e4


def _gated(x: Tensor, gate: Tensor) -> Tensor:
    """x * gate, for a gate that shuts faster than x falls. So it is zero at minus infinity."""
    return where(x < -_SATURATED, -_SATURATED, x) * gate


def _unsaturated(x: Tensor) -> Tensor:
    return clamp(x, -_SATURATED, _SATURATED)


class ReluOp(Unary, name="relu", traits=[CustomVjp]):
    """max(x, 0)."""

    def decompose(self) -> Tensor:
        return where(self.x < 0, 0, self.x)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where(self.out > 0, dout, 0)}


class Relu6Op(Unary, name="relu6", traits=[CustomVjp]):
    """x, limited to the range from 0 to 6."""

    def decompose(self) -> Tensor:
        return clamp(self.x, 0, 6)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where((self.out > 0) & (self.out < 6), dout, 0)}


class LeakyReluOp(Unary, name="leaky_relu", traits=[CustomVjp]):
    """x, scaled by `negative_slope` below 0."""

    negative_slope: float = 0.02

    api_defaults: ClassVar = {"negative_slope": 0.01}

    def decompose(self) -> Tensor:
        return where(self.x > 0, self.x, self.x * self.negative_slope)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where(self.x < 0, dout * self.negative_slope, dout)}


class PreluOp(Unary, name="prelu"):
    """x, scaled below 0 by `alpha`: one for all, for each channel or for each place in a sample."""

    alpha: Tensor
    data_format: Literal["NCHW", "NHWC"] = "NCHW"
    mode: Literal["all", "channel", "element"] = "all"

    def decompose(self) -> Tensor:
        x = self.x
        require(int(self.mode == "all" or x.rank >= 2), "x must have a batch and a channel axis")
        if self.mode == "channel":
            axis = 1 if self.data_format == "NCHW" else x.rank - 1
            shape = with_axis((1,) * x.rank, axis, x.shape[axis])
        else:
            shape = x.shape[1:] if self.mode == "element" else ()
        same(self.alpha.size, product(shape), f"alpha has the wrong size for the mode {self.mode}")
        return where(x > 0, x, x * reshape(self.alpha, shape).astype(x.dtype))


class ThresholdedReluOp(Unary, name="thresholded_relu"):
    """x above `threshold`, and `value` elsewhere."""

    threshold: float = 1.0
    value: float = 0.0

    def decompose(self) -> Tensor:
        return where(self.x <= self.threshold, self.value, self.x)


class HardtanhOp(Unary, name="hardtanh"):
    """x, limited to the range from `t_min` to `t_max`. The limits pass no gradient."""

    t_min: float = 0.0
    t_max: float = 24.0

    api_defaults: ClassVar = {"t_min": -1.0, "t_max": 1.0}

    def decompose(self) -> Tensor:
        x = self.x
        return where(x <= self.t_min, self.t_min, where(x >= self.t_max, self.t_max, x))


class HardshrinkOp(Unary, name="hardshrink"):
    """x, or 0 where its magnitude is below `threshold`."""

    threshold: float = 0.5

    def decompose(self) -> Tensor:
        return where(abs(self.x) < self.threshold, 0, self.x)


class SoftshrinkOp(Unary, name="softshrink"):
    """x, moved towards 0 by `threshold` at most."""

    threshold: float = 0.5

    def decompose(self) -> Tensor:
        x, limit = self.x, self.threshold
        return where(abs(x) <= limit, 0, where(x > 0, x - limit, x + limit))


class EluOp(FormulaWithDerivative, name="elu", traits=[CustomVjp]):
    """x above 0, and alpha * (exp(x) - 1) below."""

    alpha: float = 1.0

    def formula(self, x: Tensor) -> Tensor:
        return where(x > 0, x, self.alpha * pd.expm1(x))

    def derivative(self, x: Tensor) -> Tensor:
        return where(x > 0, 1, widen(self.out) + self.alpha)


class SeluOp(Formula, name="selu"):
    """scale * elu(x, alpha)."""

    scale: float = 1.0507009873554805
    alpha: float = 1.6732632423543772

    def formula(self, x: Tensor) -> Tensor:
        return self.scale * pd.elu(x, self.alpha)


class CeluOp(FormulaWithDerivative, name="celu"):
    """x above 0, and alpha * (exp(x / alpha) - 1) below."""

    alpha: float = 1.0

    def formula(self, x: Tensor) -> Tensor:
        require(int(self.alpha != 0), "alpha must not be 0")
        return where(x > 0, x, self.alpha * pd.expm1(x / self.alpha))

    def derivative(self, x: Tensor) -> Tensor:
        return pd.exp(where(x > 0, 0, x) / self.alpha)


class LogsigmoidOp(FormulaWithDerivative, name="logsigmoid"):
    """The logarithm of `sigmoid`."""

    def formula(self, x: Tensor) -> Tensor:
        return where(x > 0, 0, x) - pd.log1p(pd.exp(-abs(x)))

    def complex_formula(self, z: Tensor) -> Tensor:
        return on_parts(complex_functions.logsigmoid, z)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.sigmoid(-x)


class SoftsignOp(FormulaWithDerivative, name="softsign", traits=[CustomVjp]):
    """x / (1 + |x|)."""

    has_complex_vjp = False

    def formula(self, x: Tensor) -> Tensor:
        x = finite(x)
        return x / (1 + abs(x))

    def complex_formula(self, z: Tensor) -> Tensor:
        return self.formula(z)

    def derivative(self, x: Tensor) -> Tensor:
        return pd.square(1 / (1 + abs(x)))


class TanhShrinkOp(Formula, name="tanh_shrink"):
    """x - tanh(x)."""

    def formula(self, x: Tensor) -> Tensor:
        return x - pd.tanh(x)


class StanhOp(Formula, name="stanh"):
    """scale_b * tanh(scale_a * x)."""

    scale_a: float = 0.67
    scale_b: float = 1.7159

    def formula(self, x: Tensor) -> Tensor:
        return self.scale_b * pd.tanh(self.scale_a * x)

    def complex_formula(self, z: Tensor) -> Tensor:
        return self.formula(z)


class SiluOp(FormulaWithDerivative, name="silu", traits=[CustomVjp]):
    """x * sigmoid(x)."""

    def formula(self, x: Tensor) -> Tensor:
        return _gated(x, pd.sigmoid(x))

    def complex_formula(self, z: Tensor) -> Tensor:
        return self.formula(z)

    def derivative(self, x: Tensor) -> Tensor:
        gate = pd.sigmoid(x)
        return gate * (1 + _unsaturated(x) * (1 - gate))


class SwishOp(SiluOp, name="swish"):
    """x * sigmoid(x)."""


class HardsigmoidOp(Unary, name="hardsigmoid", traits=[CustomVjp]):
    """x * slope + offset, limited to the range from 0 to 1."""

    slope: float = 0.2
    offset: float = 0.5

    api_defaults: ClassVar = {"slope": 0.1666667}

    def decompose(self) -> Tensor:
        return clamp(self.x * self.slope + self.offset, 0, 1)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where((self.out > 0) & (self.out < 1), dout * self.slope, 0)}


class HardswishOp(Unary, name="hardswish", traits=[CustomVjp]):
    """x * relu6(x + 3) / 6."""

    def decompose(self) -> Tensor:
        return self.x * clamp(self.x * (1 / 6) + 0.5, 0, 1)

    def vjp(self, dout: Tensor) -> Cotangents:
        x = clamp(self.x, -3, 3)
        return {"x": lambda: where(x <= -3, 0, where(x < 3, dout * (x * (1 / 3) + 0.5), dout))}


def _gelu_gate(x: Tensor, approximate: bool) -> Tensor:
    if approximate:
        return pd.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))
    return 0.5 * (1 + pd.erf(x * math.sqrt(0.5)))


def gelu_slope(x: Tensor, approximate: bool) -> Tensor:
    x = _unsaturated(x)
    gate = _gelu_gate(x, approximate)
    if approximate:
        return gate + x * gate * (1 - gate) * math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x * x)
    return gate + x * pd.exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi))


class GeluOp(FormulaWithDerivative, name="gelu", traits=[CustomVjp]):
    """x times the normal distribution function at x, or its tanh approximation."""

    approximate: bool = False

    def formula(self, x: Tensor) -> Tensor:
        return _gated(x, _gelu_gate(x, self.approximate))

    def derivative(self, x: Tensor) -> Tensor:
        return gelu_slope(x, self.approximate)


class SoftplusOp(FormulaWithDerivative, name="softplus"):
    """log(1 + exp(beta * x)) / beta, or x where beta * x is above `threshold`."""

    beta: float = 1.0
    threshold: float = 20.0

    def formula(self, x: Tensor) -> Tensor:
        scaled = x * self.beta
        return where(scaled > self.threshold, x, pd.logsigmoid(-scaled) / -self.beta)

    def complex_formula(self, z: Tensor) -> Tensor:
        return self.formula(z)

    def derivative(self, x: Tensor) -> Tensor:
        scaled = x * self.beta
        return where(scaled > self.threshold, 1, pd.sigmoid(scaled))


class MishOp(Formula, name="mish"):
    """x * tanh(softplus(x)). `lambda` is the threshold of the softplus, by default 20."""

    __annotations__ = {"lambda": float | None}  # Paddle's name is a keyword of Python.

    def formula(self, x: Tensor) -> Tensor:
        threshold = getattr(self, "lambda")
        near = _unsaturated(x)
        gate = pd.tanh(pd.softplus(near, 1.0, 20.0 if threshold is None else threshold))
        return where(x > _SATURATED, x, near * gate)


class SwigluOp(Unary, name="swiglu", traits=[CustomVjp]):
    """silu(x) * y. Without y, the two are the halves of the last axis of x."""

    y: Tensor | None

    def decompose(self) -> Tensor:
        x, y = self.x, self.y
        if y is None:
            require(int(x.rank > 0), "x must have an axis to split")
            require(x.shape[-1] % 2 == 0, "the last axis of x must be even, not ", x.shape[-1])
            half = x.shape[-1] // 2
            x, y = (narrow(self.x, x.rank - 1, start, half) for start in (0, half))
        return (pd.silu(widen_floats(x)) * widen(y)).astype(x.dtype)


class MaxoutOp(Unary, name="maxout"):
    """The largest of each run of `groups` channels. In a tie the first takes the gradient."""

    groups: int
    axis: int = 1

    def decompose(self) -> Tensor:
        x, axis = self.x, axis_of(self.axis, self.x.rank)
        require(int(self.groups > 0 and x.rank > 0), "needs channels, and at least one group")
        message = f"groups must divide the channels, but {self.groups} does not divide "
        require(x.shape[axis] % self.groups == 0, message, x.shape[axis])
        count = x.shape[axis] // self.groups
        runs = reshape(x, with_axis(x.shape, axis, count, self.groups))
        best, *others = (narrow(runs, axis + 1, i, 1) for i in range(self.groups))
        for other in others:
            best = where((other > best) | pd.isnan(other), other, best)
        return reshape(best, with_axis(x.shape, axis, count))


for _pure in (ReluOp, LeakyReluOp, ThresholdedReluOp, HardtanhOp, EluOp, SiluOp):
    declare_in_place(_pure)
