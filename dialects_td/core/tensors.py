"""Shorthands over the primitives, from which decompositions and Vjp rules are written."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, require_in_call
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably, provably_same
from pyir.dialects_td.core.messages import Part, listed
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.values import Tensor, scalar, static

ReductionKind: TypeAlias = Literal["sum", "prod", "max", "min"]

_SIGN = -(2**63)


def axis_of(axis: Extent, rank: int) -> int:
    """Count `axis` from the front. As in Paddle, a tensor of rank 0 has the axes 0 and -1."""
    axis, count = static(axis, "an axis"), max(rank, 1)
    if not -count <= axis < count:
        raise IRError(f"axis {axis} is out of range for rank {rank}")
    return axis % count


def axes_of(listed: Sequence[Extent], x: Tensor, is_all: bool = False) -> list[int]:
    """No axis at all means every axis."""
    return list(range(x.rank)) if is_all or not listed else [axis_of(a, x.rank) for a in listed]


def with_axis(items: Sequence[Any], axis: int, *replacement: Any) -> tuple[Any, ...]:
    return (*items[:axis], *replacement, *items[axis + 1 :])


def require_rank(x: Tensor, name: str, *ranks: int) -> None:
    if x.rank not in ranks:
        raise IRError(f"{name} must have rank {' or '.join(map(str, ranks))}, not {x.type}")


def require_length(values: Sequence[Any], name: str, length: int) -> None:
    if len(values) != length:
        raise IRError(f"{name} must have {length} entries, not {len(values)}")


def require_elements(x: Tensor, axes: Sequence[int]) -> None:
    counts = (x.shape[axis] > 0 for axis in axes if axis < x.rank)
    require(extents.all_of(*counts), "cannot reduce an axis of extent 0, in the shape ", x.shape)


def common_dtype(*tensors: Tensor) -> DType:
    if not tensors:
        raise IRError("needs at least one tensor")
    for other in tensors[1:]:
        if other.dtype != tensors[0].dtype:
            raise IRError(f"operands must have one dtype, not {tensors[0].type} and {other.type}")
    return tensors[0].dtype


def agreed(a: Shape, b: Shape, *message: Part) -> Shape:
    """Require two shapes to be equal, and return what is known of them together."""
    require(len(a) == len(b), *message)
    for m, n in zip(a, b, strict=True):
        require(m == n, *message)
    return tuple(n if isinstance(n, int) else m for m, n in zip(a, b, strict=True))


def same_shape(a: Shape, b: Shape, what: str) -> Shape:
    return agreed(a, b, f"{what} must have the same shape, not ", *listed(tuple(a), tuple(b)))


def broadcast_shapes(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result: list[Extent] = [*(1,) * (rank - len(shapes[0])), *shapes[0]]
    for shape in shapes[1:]:
        for axis, n in enumerate(shape, rank - len(shape)):
            m = result[axis]
            if m is n or (isinstance(n, int) and n == 1):
                continue
            if isinstance(m, int) and m == 1:
                result[axis] = n
                continue
            if possibly(m != n) and possibly(m != 1) and possibly(n != 1):
                agree = extents.any_of(m == n, m == 1, n == 1)
                require(agree, "the shapes ", *listed(*map(tuple, shapes)), " do not broadcast")
            result[axis] = extents.broadcast(m, n)
    return tuple(result)


def reshape(x: Tensor, shape: Iterable[Extent]) -> Tensor:
    shape = tuple(shape)
    return x if provably_same(shape, x.shape) else prim.reshape(x, shape)


def flat(x: Tensor) -> Tensor:
    return reshape(x, [x.size])


def unsqueeze(x: Tensor, axis: int) -> Tensor:
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def without_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    """Drop axes of extent 1."""
    return reshape(x, [extent for axis, extent in enumerate(x.shape) if axis not in axes])


def with_rank(x: Tensor, rank: int) -> Tensor:
    return reshape(x, (1,) * (rank - x.rank) + x.shape)


def along(x: Tensor, axis: int, rank: int) -> Tensor:
    """The elements of `x`, laid out to broadcast along `axis`."""
    return reshape(x, with_axis((1,) * rank, axis, x.size))


def broadcast_to(x: Tensor, shape: Iterable[Extent]) -> Tensor:
    shape = tuple(shape)
    return x if provably_same(shape, x.shape) else prim.broadcast(x, shape)


def full(shape: Iterable[Extent], number: "complex | Extent | Tensor", dtype: DType) -> Tensor:
    return broadcast_to(scalar(number, dtype), shape)


def positions(count: Extent, axis: int = 0, rank: int = 1) -> Tensor:
    """0, 1, ... up to `count`, along `axis`."""
    return along(prim.iota(0, 1, count), axis, rank)


def transpose(x: Tensor, order: Iterable[int]) -> Tensor:
    order = tuple(order)
    return x if order == tuple(range(x.rank)) else pd.transpose(x, order)


def inverse(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(order.index(axis) for axis in range(len(order)))


def grouped(extent: Extent, count: int, what: str = "channels") -> tuple[int, Extent]:
    """The two extents into which `count` equal groups split an axis."""
    fits = extents.equal(extent % count, 0) if count > 0 else 0
    require(fits, extent, f" {what} do not make {count} groups")
    return count, extent // count


def narrow(x: Tensor, axis: int, start: Extent, count: Extent) -> Tensor:
    starts = with_axis((0,) * x.rank, axis, start)
    return prim.slice(x, starts, with_axis(x.shape, axis, count), (1,) * x.rank)


def where(condition: Tensor, if_true: Any, if_false: Any) -> Tensor:
    """Either choice may be a number."""
    dtype = next(x.dtype for x in (if_true, if_false) if isinstance(x, Tensor))
    a, b = (x if isinstance(x, Tensor) else scalar(x, dtype) for x in (if_true, if_false))
    return pd.where(condition, a, b)


def reduce(x: Tensor, kind: ReductionKind, axes: Iterable[int], keep: bool = True) -> Tensor:
    """With `keep`, the axes remain with extent 1."""
    axes = tuple(sorted({axis for axis in axes if axis < x.rank}))
    reduced = prim.reduce(x, axes, kind) if axes else x
    shape = [extent for axis, extent in enumerate(x.shape) if axis not in axes]
    return reduced if keep else reshape(reduced, shape)


def mean(x: Tensor, axes: Iterable[int], keep: bool = True) -> Tensor:
    axes = {axis for axis in axes if axis < x.rank}
    wide = widen(x)
    total = reduce(wide, "sum", axes, keep)
    return pd.divide(total, extents.product(x.shape[axis] for axis in axes)).astype(x.dtype)


def widen(x: Tensor) -> Tensor:
    """`x` in a dtype in which long sums stay accurate."""
    return x.astype(dtypes.FLOAT32) if x.is_float and x.dtype.itemsize < 4 else x


def conj(x: Tensor) -> Tensor:
    return pd.conj(x) if x.is_complex else x


def each_part(function: Callable[[Tensor], Tensor], z: Tensor) -> Tensor:
    """`function` of the real and of the imaginary parts, joined again."""
    return pd.complex(function(pd.real(z)), function(pd.imag(z)))


def widen_floats(x: Tensor) -> Tensor:
    """`widen`, for an op on reals whose results an integer dtype could not hold."""
    if not x.is_float or x.is_complex:
        raise IRError(f"needs a tensor of floats, not {x.type}")
    return widen(x)


def sum_like(gradient: Tensor, x: Tensor) -> Tensor:
    """Undo the broadcasting of `x`."""
    shape = (1,) * (gradient.rank - x.rank) + x.shape
    split: list[Extent] = []
    axes = []
    for full_extent, extent in zip(gradient.shape, shape, strict=True):
        if provably(extent == full_extent) or (isinstance(extent, int) and extent != 1):
            split.append(full_extent)
            continue
        axes.append(len(split))
        if provably(extent == 1):
            split.append(full_extent)
        else:  # Only run time knows: sum over the whole axis, or over a new one of extent 1.
            split += [extents.select(extents.equal(extent, 1), full_extent, 1), extent]
    return reshape(reduce(reshape(gradient, split), "sum", axes), x.shape)


def wrap(index: Extent, extent: Extent) -> Extent:
    """Count a negative index from the end."""
    return index + (index < 0) * extent


def check(condition: Tensor, *message: Part) -> None:
    """Fail at run time unless every element of `condition` is true."""
    require_in_call(reduce(condition, "min", range(condition.rank), keep=False).extent, *message)


def out_of_range(index: Extent, extent: Extent) -> tuple[Part, ...]:
    return "an index is out of range: ", index, " for the extent ", extent


def checked_index(index: Tensor, extent: Extent, wraps: bool = True) -> Tensor:
    """`index` as int64 positions below `extent`, or an error."""
    if index.is_float or index.dtype == dtypes.BOOL:
        raise IRError(f"an index must be an integer, not {index.type}")
    index = index.astype(dtypes.INT64)
    lowest = -extent if wraps else 0
    if provably(index.size == 1):
        culprit = reshape(index, ()).extent
        is_valid = extents.all_of(culprit >= lowest, culprit < extent)
    else:
        # One reduction finds a bad index: the largest as an unsigned number, or 0 if there is none.
        bad = where((index >= lowest) & (index < extent), 0, index)
        culprit = (reduce(bad ^ _SIGN, "max", range(index.rank), keep=False) ^ _SIGN).extent
        is_valid = extents.all_of(culprit == 0, extents.any_of(extent > 0, index.size == 0))
    require_in_call(is_valid, *out_of_range(culprit, extent))
    return where(index < 0, index + extent, index) if wraps else index


def take_along(x: Tensor, index: Tensor, axis: int) -> Tensor:
    """NumPy's `take_along_axis`, for positions that are known to be in range."""
    grid = [positions(extent, i, x.rank) for i, extent in enumerate(x.shape)]
    return prim.gather(x, with_axis(grid, axis, index), axis=0)


def lines_of(x: Tensor, axis: Extent, flatten: bool = False) -> tuple[Tensor, int]:
    """`x` with at least one axis, and the axis to work along."""
    return (flat(x), 0) if flatten or x.rank == 0 else (x, axis_of(axis, x.rank))


def places_along(x: Tensor, axis: int) -> Tensor:
    """The position of each element of `x` along `axis`."""
    return broadcast_to(positions(x.shape[axis], axis, x.rank), x.shape)


def slices_as_rows(x: Tensor, axis: int) -> Tensor:
    """A matrix with a row for each slice along `axis`."""
    moved = transpose(x, (axis, *with_axis(range(x.rank), axis)))
    return reshape(moved, [x.shape[axis], extents.product(moved.shape[1:])])


def largest(x: Tensor) -> Extent:
    """The largest element of a tensor of integers, or -1 if that is larger."""
    peak = reduce(x.astype(dtypes.INT64), "max", range(x.rank), keep=False)
    return extents.maximum(peak.extent, -1)
