"""The incomplete gamma function, and its partial derivatives."""

from pyir.dialects_td.core.cusps import Partials
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Differentiable

_HIGHEST_ORDER = 4  # Each order triples the code.


class IncompleteGamma(Binary, Differentiable):
    @property
    def orders(self) -> tuple[int, int]:
        """How many times the function is differentiated by x and by y."""
        return 0, 0

    def operand_dtype(self) -> DType:
        if not (self.x.is_float and self.y.is_float):
            raise IRError(f"needs tensors of floats, not {self.x.type} and {self.y.type}")
        return super().operand_dtype()

    def partials(self, dout: Tensor) -> Partials:
        i, j = self.orders
        return {
            "x": lambda: dout * prim.gammaincc_partial(self.x, self.y, i + 1, j),
            "y": lambda: dout * prim.gammaincc_partial(self.x, self.y, i, j + 1),
        }


class GammainccOp(IncompleteGamma, name="gammaincc"):
    """The share of the gamma distribution with the shape x that lies above y."""


class GammainccPartialOp(IncompleteGamma, name="gammaincc_partial"):
    """`gammaincc`, differentiated `x_order` times by x and `y_order` times by y."""

    dialect = prim

    x_order: int
    y_order: int

    @property
    def orders(self) -> tuple[int, int]:
        return self.x_order, self.y_order

    def infer(self) -> Tensor:
        if min(self.orders) < 0 or sum(self.orders) > _HIGHEST_ORDER:
            raise IRError(f"has derivatives up to the order {_HIGHEST_ORDER}, not {self.orders}")
        return super().infer()


declare_in_place(GammainccOp)
