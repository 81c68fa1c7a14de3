"""Activation functions that look along an axis."""

from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    axis_of,
    narrow,
    reduce,
    reshape,
    where,
    widen,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.math.reductions import real
from pyir.dialects_td.primitives.elementwise import Unary


class AlongAxis(Unary):
    axis: int = -1

    def over_axis(self, x: Tensor, kind: ReductionKind) -> Tensor:
        return reduce(x, kind, [axis_of(self.axis, x.rank)])

    def shifted(self) -> Tensor:
        x = real(self.x)
        return x - self.over_axis(x, "max")


class SoftmaxOp(AlongAxis, name="softmax", traits=[CustomVjp]):
    """exp(x), scaled to sum to 1 along `axis`."""

    def decompose(self) -> Tensor:
        weights = pd.exp(self.shifted())
        return (weights * (1 / self.over_axis(weights, "sum"))).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        out, wide = widen(self.out), widen(dout)
        return {"x": lambda: (out * (wide - self.over_axis(wide * out, "sum"))).astype(dout.dtype)}


class LogSoftmaxOp(AlongAxis, name="log_softmax"):
    """The logarithm of `softmax`."""

    def decompose(self) -> Tensor:
        shifted = self.shifted()
        return (shifted - pd.log(self.over_axis(pd.exp(shifted), "sum"))).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        out, wide = widen(self.out), widen(dout)
        return {"x": lambda: (wide - pd.exp(out) * self.over_axis(wide, "sum")).astype(dout.dtype)}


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
        return (pd.silu(real(x)) * widen(y)).astype(x.dtype)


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


declare_in_place(SoftmaxOp)
