"""Comparisons, logic and selection."""

import math
import operator

from dialects_td import dtypes, extents
from dialects_td.declaration import ForwardOnly, PdOp, declare_in_place
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.extents import Extent
from dialects_td.fields import Result
from dialects_td.ops.elementwise import Binary, Differentiable, Elementwise, Partials, Unary
from dialects_td.registry import pd
from dialects_td.tensors import common_dtype, full, where
from dialects_td.values import Tensor


class Comparison(Binary, Elementwise, traits=[ForwardOnly]):
    def result_dtype(self) -> DType:
        common_dtype(self.x, self.y)
        return dtypes.BOOL


class EqualOp(Comparison, name="equal"):
    """x == y."""

    on_extents = extents.equal


class NotEqualOp(Comparison, name="not_equal"):
    """x != y."""

    @staticmethod
    def on_extents(x: Extent, y: Extent) -> Extent:
        return 1 - extents.equal(x, y)


class LessThanOp(Comparison, name="less_than"):
    """x < y."""

    on_extents = operator.lt


class LessEqualOp(Comparison, name="less_equal"):
    """x <= y."""

    on_extents = operator.le


class GreaterThanOp(Comparison, name="greater_than"):
    """x > y."""

    on_extents = operator.gt


class GreaterEqualOp(Comparison, name="greater_equal"):
    """x >= y."""

    on_extents = operator.ge


for _pure in (EqualOp, NotEqualOp, LessThanOp, LessEqualOp, GreaterThanOp, GreaterEqualOp):
    declare_in_place(_pure)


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

    on_extents = extents.select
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
