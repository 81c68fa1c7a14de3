"""Rounding up and down, and the family of ops whose gradient is zero between their jumps."""

from pyir.dialects_td.core.declaration import Cotangents, PdOp, declare_in_place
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


declare_in_place(FloorOp)
declare_in_place(CeilOp)
