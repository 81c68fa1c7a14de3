"""Constants and ranges."""

import math
from typing import Any

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.values import Tensor, as_contents, is_small


def convert(numbers: Any, dtype: DType) -> np.ndarray:
    """Round or wrap numbers to `dtype`, as a cast at run time would."""
    with np.errstate(all="ignore"):
        return np.asarray(numbers).astype(dtypes.part_of(dtype))


def _constant(dtype: DType, shape: tuple[int, ...], elements: np.ndarray) -> Tensor:
    if min(shape, default=0) < 0:
        raise IRError(f"the shape {list(shape)} has a negative extent")
    if not is_small(shape):
        return Tensor(dtype, shape)
    plain = elements.astype(np.float64 if dtypes.is_float(dtype) else np.int64)
    return Tensor(dtype, shape, as_contents(np.broadcast_to(plain, shape).tolist()).reshape(shape))


class Creation(PdOp, traits=[ForwardOnly]):
    out: Result[Tensor]


class FullOp(Creation, name="full"):
    """A tensor of a static shape, filled with `value`."""

    shape: tuple[int, ...]
    value: float
    dtype: DType = dtypes.FLOAT32

    @property
    def number(self) -> np.ndarray:
        return convert(self.value, self.dtype)

    def infer(self) -> Tensor:
        return _constant(self.dtype, self.shape, self.number)


class AssignValueOp(Creation, name="assign_value"):
    """A tensor with the given elements, in row-major order."""

    shape: tuple[int, ...]
    dtype: DType
    values: tuple[float, ...]

    @property
    def elements(self) -> np.ndarray:
        if len(self.values) != math.prod(self.shape) or min(self.shape, default=0) < 0:
            raise IRError(f"{len(self.values)} values do not fill the shape {list(self.shape)}")
        return convert(self.values, self.dtype).reshape(self.shape)

    def infer(self) -> Tensor:
        return _constant(self.dtype, self.shape, self.elements)


class IotaOp(PrimOp, name="iota", traits=[ForwardOnly]):
    """`count` int64 values: start, start + step, and so on."""

    start: Int
    step: Int
    count: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        require(self.count >= 0, "the count must not be negative, as ", self.count, " is")
        if not (isinstance(self.count, int) and is_small((self.count,))):
            return Tensor(dtypes.INT64, (self.count,))
        contents = as_contents([self.start + i * self.step for i in range(self.count)])
        return Tensor(dtypes.INT64, (self.count,), contents)
