"""Tensors made from numbers."""

import math
from typing import Any

import numpy as np

from dialects_td import dtypes
from dialects_td.builder import require
from dialects_td.declaration import ForwardOnly, PdOp, PrimOp, declare_in_place
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.fields import Int, Ints, Number, Result
from dialects_td.registry import pd
from dialects_td.tensors import (
    axis_of,
    full,
    lines_of,
    with_axis,
)
from dialects_td.values import Tensor, as_contents, is_small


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


class FullBatchSizeLikeOp(Creation, name="full_batch_size_like"):
    """A filled tensor that takes one of its extents from `input`."""

    input: Tensor
    shape: tuple[int, ...]
    dtype: DType
    value: float
    input_dim_idx: int = 0
    output_dim_idx: int = 0

    def decompose(self) -> Tensor:
        source, axis = lines_of(self.input, self.input_dim_idx)
        place = axis_of(self.output_dim_idx, len(self.shape))
        return full(with_axis(self.shape, place, source.shape[axis]), self.value, self.dtype)


class EmptyOp(Creation, name="empty"):
    """A tensor whose elements Paddle leaves open. They are zero."""

    shape: Ints
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        return full(self.shape, 0, self.dtype)


class EmptyLikeOp(Creation, name="empty_like"):
    """`empty`, in the shape of `x`."""

    x: Tensor
    dtype: DType | None

    def decompose(self) -> Tensor:
        return pd.empty(self.x.shape, self.dtype or self.x.dtype)


class FillOp(PdOp, name="fill"):
    """x, with every element replaced by `value`."""

    x: Tensor
    value: Number = 0
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.full_like(self.x, self.value)


class RefillOp(PrimOp, name="full", traits=[ForwardOnly]):
    """The new value of `output`, which is `full`."""

    output: Tensor
    shape: tuple[int, ...]
    value: float
    dtype: DType = dtypes.FLOAT32
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.full(self.shape, self.value, self.dtype)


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


declare_in_place(FillOp)
declare_in_place(RefillOp)
