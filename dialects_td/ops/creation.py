"""Tensors made from numbers."""

import math
from typing import Any

import numpy as np

from dialects_td import dtypes, extents
from dialects_td.builder import require
from dialects_td.declaration import ForwardOnly, PdOp, PrimOp
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.fields import Int, Ints, Number, Result
from dialects_td.registry import pd, prim
from dialects_td.tensors import checked_index, full, positions, unsqueeze
from dialects_td.values import Tensor, as_contents, is_small, scalar


def convert(numbers: Any, dtype: DType) -> np.ndarray:
    """Round or wrap numbers to `dtype`, as a cast at run time would."""
    with np.errstate(all="ignore"):
        return np.asarray(numbers).astype(dtype)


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


class FullIntArrayOp(Creation, name="full_int_array"):
    """A constant list of integers."""

    value: tuple[int, ...]
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        return pd.assign_value((len(self.value),), self.dtype, self.value)


class FullLikeOp(Creation, name="full_like"):
    """A tensor of the shape of `x`, filled with `value`."""

    x: Tensor
    value: Number
    dtype: DType | None

    def decompose(self) -> Tensor:
        return full(self.x.shape, self.value, self.dtype or self.x.dtype)


class FullWithTensorOp(Creation, name="full_with_tensor"):
    """A tensor whose value and shape are operands."""

    value: Number
    shape: Ints
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        return full(self.shape, self.value, self.dtype)


class IotaOp(PrimOp, name="iota", traits=[ForwardOnly]):
    """`count` int64 values: start, start + step, and so on."""

    start: Int
    step: Int
    count: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        require(self.count >= 0, "the count must not be negative")
        if not (isinstance(self.count, int) and is_small((self.count,))):
            return Tensor(dtypes.INT64, (self.count,))
        contents = as_contents([self.start + i * self.step for i in range(self.count)])
        return Tensor(dtypes.INT64, (self.count,), contents)


class ArangeOp(Creation, name="arange"):
    """Values from `start` up to, but without, `end`."""

    start: Tensor
    end: Tensor
    step: Tensor
    dtype: DType | None

    def decompose(self) -> Tensor:
        dtype = self.dtype or self.start.dtype
        given = (self.start, self.end, self.step)
        if any(x.is_float for x in given):
            return self._of_floats(*given).astype(dtype)
        start, end, step = (scalar(x, dtypes.INT64).extent for x in given)
        require(1 - extents.equal(step, 0), "the step must not be 0")
        sign = extents.select(step > 0, 1, -1)
        count = extents.ceil_divide((end - start) * sign, step * sign)
        return prim.iota(start, step, extents.maximum(count, 0)).astype(dtype)

    @staticmethod
    def _of_floats(*given: Tensor) -> Tensor:
        start, end, step = (scalar(x, given[0].dtype) for x in given)
        require(step.differs(0).extent, "the step must not be 0")
        count = pd.ceil((end - start) / step).astype(dtypes.INT64).extent
        return start + positions(extents.maximum(count, 0)).astype(start.dtype) * step


class OneHotOp(Creation, name="one_hot"):
    """A new last axis that is 1 at each index in `x`, and 0 elsewhere."""

    x: Tensor
    num_classes: Int

    def decompose(self) -> Tensor:
        index = unsqueeze(checked_index(self.x, self.num_classes, wraps=False), self.x.rank)
        return index.equals(positions(self.num_classes)).astype(dtypes.FLOAT32)
