"""Comparisons, logic and selection."""

import math
import operator
from typing import Any

from dialects_td import dtypes, extents, wrapping
from dialects_td.declaration import CustomVjp, ForwardOnly, PdOp, declare_in_place
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.extents import Extent, provably
from dialects_td.fields import Number, Result
from dialects_td.ops.elementwise import Binary, Differentiable, Elementwise, Partials, Unary
from dialects_td.promotion import promote
from dialects_td.registry import pd
from dialects_td.tensors import common_dtype, flat, full, narrow, reduce, where, widen
from dialects_td.values import Tensor, scalar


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


def _everywhere(holds: Tensor) -> Tensor:
    return reduce(holds, "min", range(holds.rank), keep=False)


class EqualAllOp(Binary, name="equal_all", traits=[ForwardOnly]):
    """Whether x and y have the same shape and the same elements."""

    def decompose(self) -> Tensor:
        x, y = self.x, self.y
        if x.rank != y.rank:
            return scalar(0, dtypes.BOOL)
        is_same_shape = extents.all_of(*map(extents.equal, x.shape, y.shape))
        count = extents.minimum(x.size, y.size)
        x, y = (narrow(flat(z), 0, 0, count) for z in (x, y))
        return _everywhere(x.equals(y)) & scalar(is_same_shape, dtypes.BOOL)


class Closeness(Binary, traits=[ForwardOnly]):
    rtol: Number = 1e-5
    atol: Number = 1e-8
    equal_nan: bool = False

    def is_close(self) -> Tensor:
        x, y = (widen(z) if z.is_float else z.astype(dtypes.FLOAT64) for z in (self.x, self.y))
        allowed = scalar(self.atol, y.dtype) + scalar(self.rtol, y.dtype) * abs(y)
        is_close = x.equals(y) | ((abs(x - y) <= allowed) & pd.isfinite(y))
        return is_close | (pd.isnan(x) & pd.isnan(y)) if self.equal_nan else is_close


class IsCloseOp(Closeness, name="isclose"):
    """|x - y| <= atol + rtol * |y|. An infinity is close only to itself."""

    def decompose(self) -> Tensor:
        return self.is_close()


class AllCloseOp(Closeness, name="allclose"):
    """Whether `isclose` holds everywhere."""

    def decompose(self) -> Tensor:
        return _everywhere(self.is_close())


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


def _truth(x: Tensor) -> Tensor:
    return x.astype(dtypes.BOOL)


class LogicalAndOp(Binary, name="logical_and", traits=[ForwardOnly]):
    """Whether both are non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) & _truth(self.y)


class LogicalOrOp(Binary, name="logical_or", traits=[ForwardOnly]):
    """Whether either is non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) | _truth(self.y)


class LogicalXorOp(Binary, name="logical_xor", traits=[ForwardOnly]):
    """Whether exactly one is non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) ^ _truth(self.y)


class LogicalNotOp(Unary, name="logical_not", traits=[ForwardOnly]):
    """Whether x is zero."""

    def decompose(self) -> Tensor:
        return ~_truth(self.x)


class IsNanOp(Unary, name="isnan", traits=[ForwardOnly]):
    """Whether x is not a number."""

    def decompose(self) -> Tensor:
        return self.x.differs(self.x)


class IsInfOp(Unary, name="isinf", traits=[ForwardOnly]):
    """Whether x is infinite."""

    def decompose(self) -> Tensor:
        x = self.x
        return pd.abs(x).equals(math.inf) if x.is_float else full(x.shape, 0, dtypes.BOOL)


class IsFiniteOp(Unary, name="isfinite", traits=[ForwardOnly]):
    """Whether x is neither infinite nor NaN."""

    def decompose(self) -> Tensor:
        x = self.x
        return pd.abs(x) < math.inf if x.is_float else full(x.shape, 1, dtypes.BOOL)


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


class MaskedFillOp(Unary, name="masked_fill", traits=[CustomVjp]):
    """`value` where the mask holds, and x elsewhere."""

    mask: Tensor
    value: Tensor

    def decompose(self) -> Tensor:
        dtype = self.x.dtype
        value = (
            scalar(self.value, dtype)
            if provably(self.value.size == 1)
            else self.value.astype(dtype)
        )
        return where(_truth(self.mask), value, self.x)


for _pure in (
    *(EqualOp, NotEqualOp, LessThanOp, LessEqualOp, GreaterThanOp, GreaterEqualOp),
    *(BitwiseAndOp, BitwiseOrOp, BitwiseXorOp, BitwiseNotOp),
    *(BitwiseLeftShiftOp, BitwiseRightShiftOp),
    *(LogicalAndOp, LogicalOrOp, LogicalXorOp, LogicalNotOp, MaskedFillOp),
):
    declare_in_place(_pure)
declare_in_place(WhereOp, out="x")
