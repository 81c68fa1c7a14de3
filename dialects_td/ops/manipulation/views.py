"""Ops that read the memory of a tensor in another layout. It holds the elements row by row."""

import operator
from functools import reduce

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import Cotangents, PdOp, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    flat,
    full,
    narrow,
    out_of_range,
    positions,
    require_length,
    reshape,
    unsqueeze,
    without_axes,
    wrap,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.bits import bits_of


class View(PdOp):
    input: Tensor
    out: Result[Tensor]


class AsStridedOp(View, name="as_strided"):
    """A tensor of the shape `dims`. `stride` counts elements, and `offset` bytes."""

    dims: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    offset: int = 0

    def decompose(self) -> Tensor:
        x, dims = flat(self.input), self.dims
        require_length(self.stride, "stride", len(dims))
        require(int(min(dims, default=0) >= 0), f"dims must not be negative, as in {list(dims)}")
        start, odd_bytes = divmod(self.offset, x.dtype.itemsize)
        require(int(odd_bytes == 0), f"the offset {self.offset} is within an element of {x.dtype}")
        if 0 in dims:
            return full(dims, 0, x.dtype)
        spans = [(n - 1) * step for n, step in zip(dims, self.stride, strict=True)]
        first, last = (start + sum(end(span, 0) for span in spans) for end in (min, max))
        require(int(first >= 0), *out_of_range(first, x.size))
        require(last < x.size, *out_of_range(last, x.size))
        steps = (positions(n, axis, len(dims)) * self.stride[axis] for axis, n in enumerate(dims))
        return prim.gather(x, [sum(steps, scalar(start, dtypes.INT64))])


class SetOp(PdOp, name="set"):
    """The new value of x, which is `as_strided` of `source`."""

    x: Tensor
    source: Tensor
    dims: tuple[int, ...] = ()
    stride: tuple[int, ...] = ()
    offset: int = 0
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.as_strided(self.source, self.dims, self.stride, self.offset)


class ViewSliceOp(View, name="view_slice"):
    """The rows from `begin_idx` up to, but without, `end_idx`."""

    begin_idx: int
    end_idx: int

    def decompose(self) -> Tensor:
        x, begin, end = self.input, self.begin_idx, self.end_idx
        require(int(x.rank > 0 and 0 <= begin <= end), f"{x.type} has no rows {begin} to {end}")
        require(end <= x.shape[0], *out_of_range(end - 1, x.shape[0]))
        return narrow(x, 0, begin, end - begin)


class IndexSelectStridedOp(PdOp, name="index_select_strided"):
    """The slice at `index` along `axis`, without that axis."""

    x: Tensor
    index: int
    axis: int = 0
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require(int(self.x.rank > 0), "cannot index a tensor of rank 0")
        axis = axis_of(self.axis, self.x.rank)
        extent = self.x.shape[axis]
        require(max(self.index, ~self.index) < extent, *out_of_range(self.index, extent))
        return without_axes(narrow(self.x, axis, wrap(self.index, extent), 1), [axis])


def _split(bits: Tensor, narrower: DType) -> Tensor:
    """Each integer as several, along a new last axis. The least significant comes first."""
    count = bits.dtype.itemsize // narrower.itemsize
    shifts = (positions(count) * (8 * narrower.itemsize)).astype(bits.dtype)
    return (unsqueeze(bits, bits.rank) >> shifts).astype(narrower)


def _join(bits: Tensor, wider: DType) -> Tensor:
    """The inverse of `_split`."""
    width, count = 8 * bits.dtype.itemsize, wider.itemsize // bits.dtype.itemsize
    unsigned = bits.astype(wider) & (2**width - 1)
    return reduce(operator.or_, (unsigned[..., i] << (i * width) for i in range(count)))


def _reinterpreted(x: Tensor, dtype: DType) -> Tensor:
    """A list of real numbers as one of another dtype. Bools are bytes."""
    bits = bits_of(x.astype(dtypes.UINT8) if x.dtype == dtypes.BOOL else x)
    whole = dtypes.dtype_named(f"int{8 * dtype.itemsize}")
    if whole.itemsize < bits.dtype.itemsize:
        bits = flat(_split(bits, whole))
    elif (count := whole.itemsize // bits.dtype.itemsize) > 1:
        bits = _join(reshape(bits, [x.size // count, count]), whole)
    return bits.differs(0) if dtype == dtypes.BOOL else prim.bitcast(bits, dtype)


class ViewDtypeOp(View, name="view_dtype"):
    """The same bytes as elements of `dtype`. The last axis grows or shrinks to hold them."""

    dtype: DType

    def decompose(self) -> Tensor:
        x, dtype, shape = self.input, self.dtype, self.input.shape
        if dtype.itemsize != x.dtype.itemsize:
            if not shape:
                raise IRError(f"a scalar of {x.dtype} cannot be read as {dtype}")
            length = shape[-1] * x.dtype.itemsize
            message = "the last axis has ", length, f" bytes, which do not divide into {dtype}"
            require(length % dtype.itemsize == 0, *message)
            shape = (*shape[:-1], length // dtype.itemsize)
        x = flat(pd.as_real(x) if dtypes.is_complex(x.dtype) else x)
        if x.dtype != dtypes.part_of(dtype):
            x = _reinterpreted(x, dtypes.part_of(dtype))
        if dtypes.is_complex(dtype):
            return pd.as_complex(reshape(x, (*shape, 2)))
        return reshape(x, shape)

    @property
    def has_own_rule(self) -> bool:
        parts = {dtypes.part_of(dtype) for dtype in (self.input.dtype, self.dtype)}
        return len(parts) > 1 and all(map(dtypes.is_float, parts))

    def vjp(self, dout: Tensor) -> Cotangents:
        raise Unsupported(
            f"the bits of {self.input.dtype} as {self.dtype} have no gradient; detach the operand"
        )


declare_in_place(SetOp)
