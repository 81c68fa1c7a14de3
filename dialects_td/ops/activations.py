"""Activation functions."""

import math

from dialects_td.declaration import Cotangents, CustomVjp, declare_in_place
from dialects_td.ops.elementwise import Unary
from dialects_td.registry import pd
from dialects_td.tensors import axis_of, reduce, where, widen
from dialects_td.values import Tensor


def _clamp(x: Tensor, low: float, high: float) -> Tensor:
    """Like `maximum` and `minimum`, but one instruction each: NaN passes without a test for it."""
    raised = where(x < low, low, x)
    return where(raised > high, high, raised)


class ReluOp(Unary, name="relu", traits=[CustomVjp]):
    """max(x, 0)."""

    def decompose(self) -> Tensor:
        return where(self.x < 0, 0, self.x)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where(self.out > 0, dout, 0)}


class Relu6Op(Unary, name="relu6", traits=[CustomVjp]):
    """x, limited to the range from 0 to 6."""

    def decompose(self) -> Tensor:
        return _clamp(self.x, 0, 6)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where((self.out > 0) & (self.out < 6), dout, 0)}


class LeakyReluOp(Unary, name="leaky_relu", traits=[CustomVjp]):
    """x, scaled by `negative_slope` below 0."""

    negative_slope: float = 0.02

    def decompose(self) -> Tensor:
        return where(self.x > 0, self.x, self.x * self.negative_slope)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where(self.x > 0, dout, dout * self.negative_slope)}


class EluOp(Unary, name="elu", traits=[CustomVjp]):
    """x above 0, and alpha * (exp(x) - 1) below."""

    alpha: float = 1.0

    def decompose(self) -> Tensor:
        return where(self.x > 0, self.x, self.alpha * pd.expm1(self.x))

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where(self.x > 0, dout, dout * (self.out + self.alpha))}


class SigmoidOp(Unary, name="sigmoid"):
    """1 / (1 + exp(-x))."""

    def decompose(self) -> Tensor:
        return 1 / (1 + pd.exp(-self.x))

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout * self.out * (1 - self.out)}


class SiluOp(Unary, name="silu", traits=[CustomVjp]):
    """x * sigmoid(x)."""

    def decompose(self) -> Tensor:
        return self.x / (1 + pd.exp(-self.x))

    def vjp(self, dout: Tensor) -> Cotangents:
        gate = pd.sigmoid(self.x)
        return {"x": lambda: dout * gate * (1 + self.x * (1 - gate))}


class SwishOp(SiluOp, name="swish"):
    """x * sigmoid(x)."""


class HardsigmoidOp(Unary, name="hardsigmoid", traits=[CustomVjp]):
    """x * slope + offset, limited to the range from 0 to 1."""

    slope: float = 0.2
    offset: float = 0.5

    def decompose(self) -> Tensor:
        return _clamp(self.x * self.slope + self.offset, 0, 1)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: where((self.out > 0) & (self.out < 1), dout * self.slope, 0)}


class HardswishOp(Unary, name="hardswish", traits=[CustomVjp]):
    """x * relu6(x + 3) / 6."""

    def decompose(self) -> Tensor:
        return self.x * _clamp(self.x * (1 / 6) + 0.5, 0, 1)

    def vjp(self, dout: Tensor) -> Cotangents:
        x = self.x
        return {"x": lambda: where(x <= -3, 0, where(x < 3, dout * (x * (1 / 3) + 0.5), dout))}


def _gelu_gate(x: Tensor, approximate: bool) -> Tensor:
    if approximate:
        return pd.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))
    return 0.5 * (1 + pd.erf(x * math.sqrt(0.5)))


def gelu_slope(x: Tensor, approximate: bool) -> Tensor:
    gate = _gelu_gate(x, approximate)
    if approximate:
        return gate + x * gate * (1 - gate) * math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x * x)
    return gate + x * pd.exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi))


class GeluOp(Unary, name="gelu", traits=[CustomVjp]):
    """x times the normal distribution function at x, or its tanh approximation."""

    approximate: bool = False

    def decompose(self) -> Tensor:
        return self.x * _gelu_gate(self.x, self.approximate)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout * gelu_slope(self.x, self.approximate)}


class SoftplusOp(Unary, name="softplus"):
    """log(1 + exp(beta * x)) / beta, or x where beta * x is above `threshold`."""

    beta: float = 1.0
    threshold: float = 20.0

    def decompose(self) -> Tensor:
        scaled = self.x * self.beta
        return where(scaled > self.threshold, self.x, pd.log1p(pd.exp(scaled)) / self.beta)

    def vjp(self, dout: Tensor) -> Cotangents:
        scaled = self.x * self.beta
        return {"x": lambda: where(scaled > self.threshold, dout, dout * pd.sigmoid(scaled))}


class AlongAxis(Unary):
    axis: int = -1

    def over_axis(self, x: Tensor, kind: str) -> Tensor:
        return reduce(x, kind, [axis_of(self.axis, x.rank)])

    def shifted(self) -> Tensor:
        x = widen(self.x)
        return x - self.over_axis(x, "max")


class SoftmaxOp(AlongAxis, name="softmax", traits=[CustomVjp]):
    """exp(x), scaled to sum to 1 along `axis`."""

    def decompose(self) -> Tensor:
        weights = pd.exp(self.shifted())
        return (weights * (1 / self.over_axis(weights, "sum"))).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: self.out * (dout - self.over_axis(dout * self.out, "sum"))}


class LogSoftmaxOp(AlongAxis, name="log_softmax"):
    """The logarithm of `softmax`."""

    def decompose(self) -> Tensor:
        shifted = self.shifted()
        return (shifted - pd.log(self.over_axis(pd.exp(shifted), "sum"))).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout - pd.exp(self.out) * self.over_axis(dout, "sum")}


declare_in_place(ReluOp)
