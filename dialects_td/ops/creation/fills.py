"""Tensors made from numbers."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, PrimOp, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.fields import Ints, Number, Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import axis_of, full, lines_of, with_axis
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.creation import Creation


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


declare_in_place(FillOp)
declare_in_place(RefillOp)
