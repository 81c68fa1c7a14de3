"""The functions of `pyir.pd` that are not the builder of one op."""

from collections.abc import Sequence

import numpy as np

from pyir.dialects_td.core.arguments import DTypeLike, IntLike, TensorLike
from pyir.dialects_td.core.promotion import as_tensor, promote
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.values import Array, Tensor

ShapeLike = Sequence[IntLike] | IntLike


def to_tensor(data: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor from numbers, an array or an extent."""
    tensor = as_tensor(data)
    return tensor.astype(tensor.dtype if dtype is None else dtype)


def full(shape: ShapeLike, value: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor filled with `value`. The shape and the value may be known only at run time."""
    if dtype is None:
        dtype = "bool" if isinstance(value, bool) else "float32"
    shape = shape if isinstance(shape, Sequence) else [shape]
    static = [n for n in shape if isinstance(n, int)]
    if len(static) == len(shape) and isinstance(value, int | float):
        return pd.full(static, value, dtype)
    return pd.full_with_tensor(as_tensor(value), shape, dtype)


def zeros(shape: ShapeLike, dtype: DTypeLike | None = "float32") -> Tensor:
    """A tensor of zeros."""
    return full(shape, 0, dtype)


def ones(shape: ShapeLike, dtype: DTypeLike | None = "float32") -> Tensor:
    """A tensor of ones."""
    return full(shape, 1, dtype)


def zeros_like(x: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """Zeros in the shape of x."""
    return pd.full_like(x, 0, dtype)


def ones_like(x: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """Ones in the shape of x."""
    return pd.full_like(x, 1, dtype)


def arange(
    start: TensorLike,
    end: TensorLike | None = None,
    step: TensorLike = 1,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """start, start + step, and so on, short of `end`. With one limit, it counts from 0."""
    start, end, step = promote(0, start, step) if end is None else promote(start, end, step)
    return pd.arange(start, end, step, dtype)


def detach(x: TensorLike) -> Tensor:
    """x, through which no gradient passes."""
    return pd.share_data(x)


def create_array(dtype: DTypeLike = "float32", shape: Sequence[int | None] = ()) -> Array:
    """An empty array. A loop that reads it before it writes it needs the `shape` of its items."""
    like = Array(np.dtype(dtype), tuple(shape))
    return pd.create_array(dtype, like=[like])


def array_write(array: Array, x: TensorLike, i: IntLike | None = None) -> Array:
    """A new array, with x at `i` or else at the end."""
    index = pd.array_length(array) if i is None else i
    return prim.array_write(array, x, index)
