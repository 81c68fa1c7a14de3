"""Comparisons, bitwise logic and selection."""

import operator
from typing import Any

from pyir.dialects_td.core import dtypes, extents, wrapping
from pyir.dialects_td.core.cusps import Partials
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.tensors import common_dtype, where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Differentiable, Elementwise, Unary


class Comparison(Binary, Elementwise, traits=[ForwardOnly]):
    @classmethod
    def promote(cls, *operands: Any) -> list[Tensor]:
        """As in NumPy, `x < 256` holds for every uint8."""
        return promote(*operands, widens=True)

    def result_dtype(self) -> DType:
        self.operand_dtype()
        return dtypes.BOOL


class EqualOp(Comparison, name="equal"):
    """x == y."""

    on_extents = extents.equal


class NotEqualOp(Comparison, name="not_equal"):
    """x != y."""

    on_extents = operator.ne


class LessThanOp(Comparison, name="less_than"):
    """x < y."""

    on_extents = wrapping.less_than


class LessEqualOp(Comparison, name="less_equal"):
    """x <= y."""

    on_extents = wrapping.at_most


class GreaterThanOp(Comparison, name="greater_than"):
    """x > y."""

    @staticmethod
    def on_extents(x: Extent, y: Extent) -> Extent:
        return wrapping.less_than(y, x)


class GreaterEqualOp(Comparison, name="greater_equal"):
    """x >= y."""

    @staticmethod
    def on_extents(x: Extent, y: Extent) -> Extent:
        return wrapping.at_most(y, x)


class Bitwise(Elementwise, traits=[ForwardOnly]):
    def result_dtype(self) -> DType:
        if dtypes.is_float(dtype := super().result_dtype()):
            raise IRError(f"needs integers or bools, not {dtype}")
        return dtype


class BitwiseAndOp(Binary, Bitwise, name="bitwise_and"):
    """x & y."""


class BitwiseOrOp(Binary, Bitwise, name="bitwise_or"):
    """x | y."""


class BitwiseXorOp(Binary, Bitwise, name="bitwise_xor"):
    """x ^ y."""


class BitwiseNotOp(Unary, Bitwise, name="bitwise_not"):
    """~x."""


class Shift(Binary, Bitwise):
    is_arithmetic: bool = True

    def result_dtype(self) -> DType:
        if (dtype := super().result_dtype()) == dtypes.BOOL:
            raise IRError("needs integers, not bool")
        return dtype


class BitwiseLeftShiftOp(Shift, name="bitwise_left_shift"):
    """x << y. A negative y shifts every bit out."""


class BitwiseRightShiftOp(Shift, name="bitwise_right_shift"):
    """x >> y, which keeps the sign if `is_arithmetic`. A negative y shifts every bit out."""


class WhereOp(Differentiable, PdOp, name="where"):
    """x where the condition holds, and y elsewhere."""

    condition: Tensor
    x: Tensor
    y: Tensor
    out: Result[Tensor]

    on_extents, is_polynomial = extents.select, True
    promoted = ("x", "y")

    def result_dtype(self) -> DType:
        if self.condition.dtype != dtypes.BOOL:
            raise IRError(f"the condition must be a tensor of bools, not {self.condition.type}")
        return common_dtype(self.x, self.y)

    def partials(self, dout: Tensor) -> Partials:
        return {
            "x": lambda: where(self.condition, dout, 0),
            "y": lambda: where(self.condition, 0, dout),
        }


declare_in_place(WhereOp, out="x")
for _pure in (
    EqualOp,
    NotEqualOp,
    LessThanOp,
    LessEqualOp,
    GreaterThanOp,
    GreaterEqualOp,
    BitwiseAndOp,
    BitwiseOrOp,
    BitwiseXorOp,
    BitwiseNotOp,
    BitwiseLeftShiftOp,
    BitwiseRightShiftOp,
):
    declare_in_place(_pure)
