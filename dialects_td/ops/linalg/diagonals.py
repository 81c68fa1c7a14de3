"""The diagonals and triangles of matrices."""

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    flat,
    full,
    inverse,
    positions,
    reduce,
    require_rank,
    reshape,
    transpose,
    unsqueeze,
    where,
    widen,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor, unrolled
from pyir.dialects_td.primitives.creation import Creation
from pyir.dialects_td.primitives.elementwise import Unary


def _heights(rows: Extent, columns: Extent) -> Tensor:
    """How far each element of a matrix is above the main diagonal."""
    return positions(columns, 1, 2) - positions(rows, 0, 2)


def _require_matrices(x: Tensor) -> None:
    if x.rank < 2:
        raise IRError(f"x must have rank 2 or more, not {x.type}")


def _plane_last(rank: int, first: int, second: int) -> tuple[int, ...]:
    """The order of axes that puts two of them at the end."""
    plane = axis_of(first, rank), axis_of(second, rank)
    if plane[0] == plane[1]:
        raise IRError(f"a diagonal needs two different axes, not {first} and {second}")
    return (*(axis for axis in range(rank) if axis not in plane), *plane)


def _with_diagonal(x: Tensor, diagonal: Tensor, offset: int) -> Tensor:
    """x, with one diagonal of its last two axes replaced."""
    if provably(diagonal.shape[-1] == 0):
        return x
    rows, columns = x.shape[-2:]
    if offset >= 0:  # Element i of the diagonal is in row i, or else in column i.
        spread = unsqueeze(_padded(diagonal, rows), diagonal.rank)
    else:
        spread = unsqueeze(_padded(diagonal, columns), diagonal.rank - 1)
    return where(_heights(rows, columns).equals(offset), spread, x)


def _padded(x: Tensor, length: Extent) -> Tensor:
    return prim.pad(x, (0,) * x.rank, (0,) * (x.rank - 1) + (length - x.shape[-1],))


def _embedded(diagonal: Tensor, offset: int, filler: float = 0) -> Tensor:
    side = diagonal.shape[-1] + abs(offset)
    blank = full((*diagonal.shape[:-1], side, side), filler, diagonal.dtype)
    return _with_diagonal(blank, diagonal, offset)


class EyeOp(Creation, name="eye"):
    """Ones on the main diagonal. With `num_columns` of -1, the matrix is square."""

    num_rows: Int
    num_columns: Int = -1
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        columns = extents.select(self.num_columns < 0, self.num_rows, self.num_columns)
        return _heights(self.num_rows, columns).equals(0).astype(self.dtype)


class DiagonalOp(Unary, name="diagonal"):
    """A diagonal of the plane of `axis1` and `axis2`, as a new last axis."""

    offset: int = 0
    axis1: int = 0
    axis2: int = 1

    def decompose(self) -> Tensor:
        _require_matrices(self.x)
        x = transpose(self.x, _plane_last(self.x.rank, self.axis1, self.axis2))
        top, left = max(-self.offset, 0), max(self.offset, 0)
        length = extents.maximum(extents.minimum(x.shape[-2] - top, x.shape[-1] - left), 0)
        return prim.gather(x, [prim.iota(start, 1, length) for start in (top, left)], x.rank - 2)


class TraceOp(DiagonalOp, name="trace"):
    """The sum of a diagonal."""

    def decompose(self) -> Tensor:
        diagonal = widen(super().decompose())
        return reduce(diagonal, "sum", [diagonal.rank - 1], keep=False).astype(self.x.dtype)


class DiagOp(Unary, name="diag"):
    """A diagonal of a matrix, or a matrix with a list as its diagonal."""

    offset: int = 0
    padding_value: float = 0.0

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 0, 1, 2)
        if self.x.rank == 2:
            return pd.diagonal(self.x, self.offset)
        return _embedded(flat(self.x), self.offset, self.padding_value)


class DiagEmbedOp(PdOp, name="diag_embed", traits=[ForwardOnly]):
    """Matrices along `dim1` and `dim2`, with the last axis of `input` as a diagonal."""

    input: Tensor
    offset: int = 0
    dim1: int = -2
    dim2: int = -1
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        matrices = _embedded(with_rank(self.input, 1), self.offset)
        return transpose(matrices, inverse(_plane_last(matrices.rank, self.dim1, self.dim2)))


class FillDiagonalOp(Unary, name="fill_diagonal"):
    """x, with `value` on a diagonal. With `wrap`, that starts again further down a tall matrix."""

    value: float = 0.0
    offset: int = 0
    wrap: bool = False

    def decompose(self) -> Tensor:
        x = self.x
        _require_matrices(x)
        row, *middle, column = (positions(n, axis, x.rank) for axis, n in enumerate(x.shape))
        if self.wrap:
            row %= x.shape[-1] + 1
        is_filled = column.equals(row + self.offset) & (row < x.shape[-1])
        for place in middle:
            is_filled &= place.equals(row)
        return where(is_filled, self.value, x)


class FillDiagonalTensorOp(Unary, name="fill_diagonal_tensor"):
    """x, with `y` as a diagonal of the plane of `dim1` and `dim2`."""

    y: Tensor
    offset: int = 0
    dim1: int = 0
    dim2: int = 1

    def decompose(self) -> Tensor:
        shape = pd.diagonal(self.x, self.offset, self.dim1, self.dim2).shape
        order = _plane_last(self.x.rank, self.dim1, self.dim2)
        filled = _with_diagonal(transpose(self.x, order), reshape(self.y, shape), self.offset)
        return transpose(filled, inverse(order))


class Triangle(Unary):
    diagonal: int = 0

    def heights(self) -> Tensor:
        _require_matrices(self.x)
        return _heights(*self.x.shape[-2:])


class TrilOp(Triangle, name="tril"):
    """Zeroes the elements above a diagonal."""

    def decompose(self) -> Tensor:
        return where(self.heights() <= self.diagonal, self.x, 0)


class TriuOp(Triangle, name="triu"):
    """Zeroes the elements below a diagonal."""

    def decompose(self) -> Tensor:
        return where(self.heights() >= self.diagonal, self.x, 0)


def _triangle_indices(starts: np.ndarray, ends: np.ndarray, dtype: DType) -> Tensor:
    """The rows and columns of the elements that are in a range of columns for each row."""
    lengths = ends - starts
    total = int(lengths.sum())
    row = pd.repeat_interleave_with_tensor_index(positions(len(lengths)), lengths, 0, total)
    column = positions(total) + prim.gather(ends - lengths.cumsum(), [row])
    return reshape(pd.stack([row, column]), (2, total)).astype(dtype)


class TrilIndicesOp(Creation, name="tril_indices"):
    """The rows, and then the columns, of the elements on and below a diagonal."""

    rows: int
    cols: int
    offset: int = 0
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        ends = np.clip(np.arange(unrolled(self.rows, "rows")) + self.offset + 1, 0, self.cols)
        return _triangle_indices(np.zeros_like(ends), ends, self.dtype)


class TriuIndicesOp(Creation, name="triu_indices"):
    """The rows, and then the columns, of the elements on and above a diagonal."""

    row: int
    col: int
    offset: int = 0
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        starts = np.clip(np.arange(unrolled(self.row, "row")) + self.offset, 0, self.col)
        return _triangle_indices(starts, np.full_like(starts, self.col), self.dtype)


for _pure in (FillDiagonalOp, FillDiagonalTensorOp, TrilOp, TriuOp):
    declare_in_place(_pure)
