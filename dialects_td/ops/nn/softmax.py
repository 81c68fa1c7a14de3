"""The softmax and its logarithm."""

from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    axis_of,
    reduce,
    widen,
    widen_floats,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary


class AlongAxis(Unary):
    axis: int = -1

    def over_axis(self, x: Tensor, kind: ReductionKind) -> Tensor:
        return reduce(x, kind, [axis_of(self.axis, x.rank)])

    def shifted(self) -> Tensor:
        x = widen_floats(self.x)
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


declare_in_place(SoftmaxOp)
