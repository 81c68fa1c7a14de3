"""Elementwise arithmetic that is made of the primitives'."""

import math
from typing import Any, ClassVar

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.fields import Number, Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where, widen
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import (
    Binary,
    Unary,
    clamp,
)


class TruncDivideOp(Binary, name="trunc_divide", traits=[ForwardOnly]):
    """x / y, rounded towards zero."""

    def decompose(self) -> Tensor:
        return pd.trunc(pd.divide(self.x, self.y))


class FmaxOp(Binary, name="fmax"):
    """The larger of x and y, where NaN counts as absent. In a tie x takes the gradient."""

    def decompose(self) -> Tensor:
        return where((self.x >= self.y) | pd.isnan(self.y), self.x, self.y)


class FminOp(Binary, name="fmin"):
    """The smaller of x and y, where NaN counts as absent. In a tie x takes the gradient."""

    def decompose(self) -> Tensor:
        return where((self.x <= self.y) | pd.isnan(self.y), self.x, self.y)


class SquareOp(Unary, name="square"):
    """x * x."""

    def decompose(self) -> Tensor:
        return self.x * self.x


class LerpOp(PdOp, name="lerp"):
    """x + weight * (y - x)."""

    x: Tensor
    y: Tensor
    weight: Tensor
    out: Result[Tensor]

    promoted = ("x", "y", "weight")

    def decompose(self) -> Tensor:
        x, y, weight = map(widen, (self.x, self.y, self.weight))
        return (x + weight * (y - x)).astype(self.x.dtype)


class ReciprocalOp(Unary, name="reciprocal"):
    """1 / x."""

    def decompose(self) -> Tensor:
        return 1 / self.x


class PowOp(Unary, name="pow"):
    """x to a constant power."""

    y: float = 1.0

    def decompose(self) -> Tensor:
        return self.x ** scalar(self.y, self.x.dtype)


class ScaleOp(Unary, name="scale"):
    """x * scale + bias, or (x + bias) * scale."""

    scale: Number
    bias: float = 0.0
    bias_after_scale: bool = True

    api_defaults: ClassVar = {"scale": 1.0}

    def decompose(self) -> Tensor:
        def shift(x: Tensor) -> Tensor:
            return x + scalar(self.bias, x.dtype) if self.bias else x

        x = widen(self.x)
        factor = scalar(self.scale, x.dtype)
        out = shift(x * factor) if self.bias_after_scale else shift(x) * factor
        return out.astype(self.x.dtype)


class IncrementOp(Unary, name="increment"):
    """x + value."""

    value: float = 1.0

    def decompose(self) -> Tensor:
        return self.x + scalar(self.value, self.x.dtype)


class ClipOp(Unary, name="clip"):
    """Limits x to the range from `min` to `max`."""

    min: Number
    max: Number

    api_defaults: ClassVar = {"min": -math.inf, "max": math.inf}

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Integers become float32 if a limit is a float."""
        x, limits = given["x"], (given["min"], given["max"])
        has_float = any(
            limit.is_float
            if isinstance(limit, Tensor)
            else isinstance(limit, float) and math.isfinite(limit)
            for limit in limits
        )
        is_promoted = has_float and not x.is_float and not cls.pure_twin
        return given | {"x": x.astype(dtypes.FLOAT32)} if is_promoted else given

    def decompose(self) -> Tensor:
        x = self.x
        low, high = (scalar(_within(limit, x.dtype), x.dtype) for limit in (self.min, self.max))
        return clamp(x, low, high)


def _within(limit: "float | Tensor", dtype: DType) -> "float | Tensor":
    """Paddle stores an absent limit as a number that an integer type may be unable to hold."""
    if isinstance(limit, Tensor) or dtypes.is_float(dtype):
        return limit
    held = np.iinfo(dtypes.UINT8 if dtype == dtypes.BOOL else dtype)
    return int(max(held.min, min(limit, held.max)))


for _pure in (TruncDivideOp, SquareOp, LerpOp, ReciprocalOp, PowOp, ScaleOp, IncrementOp, ClipOp):
    declare_in_place(_pure)
