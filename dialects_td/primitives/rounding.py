"""Rounding up and down, and the family of ops whose gradient is zero between their jumps."""

from pyir.dialects_td.core.declaration import Cotangents, PdOp, declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Elementwise, Unary


class Stepwise(PdOp):
    def vjp(self, dout: Tensor) -> Cotangents:
        return {}


class DirectedRounding(Unary, Elementwise, Stepwise):
    def cheaper(self) -> Tensor | None:
        return None if self.x.is_float else self.x


class FloorOp(DirectedRounding, name="floor"):
    """Rounds down."""


class CeilOp(DirectedRounding, name="ceil"):
    """Rounds up."""


def nearest_whole(x: Tensor, ties_to_even: bool = True) -> Tensor:
    """Other ties go away from zero. Adding 0.5 first would round twice."""
    size = abs(x)
    below = pd.floor(size)
    rises = size - below >= 0.5
    if ties_to_even:
        rises = (size - below > 0.5) | (rises & (pd.floor(below * 0.5) < below * 0.5))
    return pd.copysign(where(rises, below + 1, below), x)


declare_in_place(FloorOp)
declare_in_place(CeilOp)
