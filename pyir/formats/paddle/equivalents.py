"""The primitives that Paddle lacks, in terms of ops that it has. `None` leaves an op as it is."""

from collections.abc import Callable, Sequence
from typing import Any

from pyir.dialects_td.algorithms import factorisations
from pyir.dialects_td.algorithms.lapack import paired
from pyir.dialects_td.core import dtypes, extents, values
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent, provably, provably_same
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    each_part,
    full,
    positions,
    reshape,
    transpose,
    where,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.containers.selected_rows import AddNOp
from pyir.dialects_td.ops.creation.distributions import BinomialOp
from pyir.dialects_td.ops.effects.mutation import ShareDataOp
from pyir.dialects_td.ops.manipulation.sharding import ShardIndexOp
from pyir.dialects_td.ops.manipulation.slicing import SetValueOp
from pyir.dialects_td.ops.manipulation.views import AsStridedOp, IndexSelectStridedOp
from pyir.dialects_td.ops.search.extrema import MaxWithIndexOp, MinWithIndexOp
from pyir.dialects_td.primitives import convolution, movement
from pyir.dialects_td.primitives.creation import AssignValueOp, FullOp, IotaOp
from pyir.dialects_td.primitives.gathers import GatherOp, ScatterMaxOp, ScatterOp
from pyir.dialects_td.primitives.incomplete_gamma import GammainccOp, GammainccPartialOp
from pyir.dialects_td.primitives.logic import WhereOp
from pyir.dialects_td.primitives.products import DotOp
from pyir.dialects_td.primitives.reductions import ReduceOp
from pyir.dialects_td.primitives.shapes import BroadcastExtentOp, CheckOp, DimOp, ElementOp, PackOp
from pyir.dialects_td.primitives.windows import FoldOp, Geometry, UnfoldOp


def _full(op: FullOp) -> Tensor | None:
    """Paddle holds the value as a float64."""
    if not isinstance(op.value, int) or float(op.value) == op.value:
        return None
    return broadcast_to(pd.assign_value((), op.dtype, [op.value]), op.shape)


def _iota(op: IotaOp) -> Tensor:
    return pd.arange(0, scalar(op.count, dtypes.INT64), 1) * op.step + op.start


def _check(op: CheckOp) -> tuple[()]:
    """Paddle's op has no place for the message."""
    condition = reshape(scalar(op.condition, dtypes.BOOL), [1])
    return pd.assert_op(condition, [condition])


def _add_n(op: AddNOp) -> Any:
    """Paddle has no op that makes selected rows of two tensors."""
    return None if all(isinstance(x, Tensor) for x in op.inputs) else op.decompose()


def _with_one_shape(op: Op) -> Tensor | None:
    """For an op whose kernel in Paddle does not broadcast."""
    operands = {field.name: getattr(op, field.name) for field in op.operand_fields}
    shape = broadcast_shapes(*(x.shape for x in operands.values()))
    if all(provably_same(x.shape, shape) for x in operands.values()):
        return None
    return op.rebuild(**{name: broadcast_to(x, shape) for name, x in operands.items()})


def _binomial(op: BinomialOp) -> Tensor | None:
    """Paddle's kernel takes one dtype."""
    if op.count.dtype == op.prob.dtype:
        return _with_one_shape(op)
    return pd.binomial(op.count.astype(dtypes.FLOAT64), op.prob.astype(dtypes.FLOAT64))


def _shard_index(op: ShardIndexOp) -> Tensor | None:
    """Paddle takes only columns."""
    is_column = op.input.rank > 1 and provably(op.input.shape[-1] == 1)
    return None if is_column else op.decompose()


def _element(x: Tensor, position: Sequence[int]) -> Tensor:
    axes, ends = range(x.rank), [i + 1 for i in position]
    found = pd.slice(x, position, ends, axes, [1] * x.rank, axes) if x.rank else x
    return found.astype(dtypes.INT64)


def _broadcast_extent(op: BroadcastExtentOp) -> Tensor:
    a, b = (scalar(extent, dtypes.INT64) for extent in (op.a, op.b))
    return pd.where(a.equals(1), b, a)


def _ends(starts: Sequence[Extent], sizes: Sequence[Extent], steps: Sequence[Extent]) -> Any:
    return [start + size * step for start, size, step in zip(starts, sizes, steps, strict=True)]


def _slice(op: movement.SliceOp) -> Tensor:
    ends, axes = _ends(op.starts, op.sizes, op.steps), range(op.x.rank)
    if all(provably(step == 1) for step in op.steps):
        return pd.slice(op.x, op.starts, ends, axes, [1] * op.x.rank) if op.x.rank else op.x
    return pd.strided_slice(op.x, op.starts, ends, op.steps, axes)


def _update_slice(op: movement.UpdateSliceOp) -> Tensor:
    part, sizes = op.update, op.update.shape
    if provably(part.size == 0):  # Paddle's kernel fails on that.
        return op.x
    if op.accumulate:
        part = part + prim.slice(op.x, op.starts, sizes, op.steps)
    bounds = op.starts, _ends(op.starts, sizes, op.steps), op.steps
    return pd.set_value_with_tensor(op.x, part, *bounds, range(op.x.rank)) if op.x.rank else part


def _pad(op: movement.PadOp) -> Tensor:
    shape = [sum(parts) for parts in zip(op.low, op.x.shape, op.high, strict=True)]
    return prim.update_slice(full(shape, op.value, op.x.dtype), op.x, op.low, (1,) * op.x.rank)


def _reduce(op: ReduceOp) -> Tensor:
    if op.x.dtype == dtypes.BOOL:
        return (pd.any if op.kind in ("sum", "max") else pd.all)(op.x, op.axes, keepdim=True)
    return getattr(pd, op.kind)(op.x, op.axes, keepdim=True).astype(op.x.dtype)


def _coordinates(indices: Sequence[Tensor], shape: Sequence[Extent]) -> Tensor:
    """A row for each place in the broadcast indices, which are clamped into range."""
    batch = broadcast_shapes(*(index.shape for index in indices))
    clamped = (index.minimum(n - 1).maximum(0) for index, n in zip(indices, shape, strict=False))
    return pd.stack([reshape(broadcast_to(x, batch), [extents.product(batch)]) for x in clamped], 1)


def _gather(op: GatherOp) -> Tensor:
    x, first, end = op.x, op.axis, op.axis + len(op.indices)
    x = transpose(x, [*range(first, end), *range(first), *range(end, x.rank)])
    taken = pd.gather_nd(x, _coordinates(op.indices, x.shape))
    taken = transpose(taken, [*range(1, first + 1), 0, *range(first + 1, taken.rank)])
    return reshape(taken, op.infer().shape)


def _scatter(op: ScatterOp) -> Tensor:
    if op.accumulate and op.x.is_complex:  # Paddle has no kernel for that.
        return pd.as_complex(op.rebuild(x=pd.as_real(op.x), updates=pd.as_real(op.updates)))
    index = _coordinates(op.indices, op.x.shape)
    updates = reshape(op.updates, index.shape[:1] + op.x.shape[len(op.indices) :])
    if op.accumulate:
        return pd.scatter_nd_add(op.x, index, updates)
    return pd.index_put(op.x, pd.unbind(index, 1), updates)


def _scatter_max(op: ScatterMaxOp) -> Tensor:
    indexed, rest = op.x.shape[: len(op.indices)], op.x.shape[len(op.indices) :]
    height, width = extents.product(indexed), extents.product(rest)
    rows = pd.gather_nd(reshape(positions(height), indexed), _coordinates(op.indices, indexed))
    matrix, updates = reshape(op.x, (height, width)), reshape(op.updates, (rows.size, width))
    largest = pd.put_along_axis(matrix, reshape(rows, (rows.size, 1)), updates, 0, "amax")
    return reshape(largest, op.x.shape)


def _gamma_partial(op: GammainccPartialOp) -> Tensor | None:
    """Only the slope along y has a formula."""
    if op.orders != (0, 1):
        return None
    a, x = (z.astype(dtypes.FLOAT64) for z in (op.x, op.y))
    power = (a - 1) * pd.log(where(a.equals(1) & x.equals(0), 1, x))
    return -pd.exp(power - x - pd.lgamma(a)).astype(op.result_dtype())


def _convolution(op: convolution.Convolution) -> Tensor:
    filter, groups = op.filter, 1
    if filter.rank == 3:
        groups = values.static(filter.shape[2], "the number of channels")
        filter = reshape(filter, (*filter.shape[:2], 1, groups))
    x, filter = transpose(op.x, (0, 3, 1, 2)), transpose(filter, (3, 2, 0, 1))
    out = pd.conv2d(x, filter, op.strides, dilations=op.dilations, groups=groups)
    return transpose(out, (0, 2, 3, 1))


def _pixels(geometry: Geometry, counts: Sequence[Extent]) -> list[Tensor]:
    """The row and the column of each place in each window."""
    return [
        positions(counts[i], i, 4) * geometry.strides[i]
        + positions(geometry.sizes[i], i + 2, 4) * geometry.dilations[i]
        for i in range(2)
    ]


def _unfold(op: UnfoldOp) -> Tensor:
    return prim.gather(op.x, _pixels(op.geometry, op.geometry.counts(op.x.shape[1:3])), 1)


def _fold(op: FoldOp) -> Tensor:
    x = op.x
    blank, pixels = full((*op.image, x.shape[0], x.shape[5]), 0, x.dtype), x.shape[1:3]
    updates = transpose(x, (1, 2, 3, 4, 0, 5))
    return transpose(prim.scatter(blank, updates, _pixels(op.geometry, pixels), True), (2, 0, 1, 3))


def _factorisation(build: Callable[[Any, Tensor], Sequence[Tensor]]) -> Callable[[Any], Any]:
    return lambda op: tuple(map(paired, build(op, op.unpaired(op.x))))


def _lstsq(op: factorisations.LstsqOp, x: Tensor) -> tuple[Tensor, Tensor]:
    """Paddle gives no rank with `gels`."""
    if op.is_complex:
        raise Unsupported("Paddle has no lstsq of complex numbers")
    solution, _, rank, _ = pd.lstsq(x, op.unpaired(op.y), reshape(op.rcond, [1]), op.driver)
    if op.driver == "gels":
        rank = full(rank.shape, extents.minimum(*x.shape[-2:]), rank.dtype)
    return solution, rank


EQUIVALENTS: dict[type[Op], Callable[[Any], Any]] = {
    FullOp: _full,
    AssignValueOp: lambda op: op.from_parts() if dtypes.is_complex(op.dtype) else None,
    SetValueOp: lambda op: op.decompose() if op.x.is_complex else None,
    ShareDataOp: lambda op: each_part(pd.share_data, op.x) if op.x.is_complex else None,
    IotaOp: _iota,
    WhereOp: _with_one_shape,
    GammainccOp: _with_one_shape,
    BinomialOp: _binomial,
    ShardIndexOp: _shard_index,
    CheckOp: _check,
    AddNOp: _add_n,
    DimOp: lambda op: _element(pd.shape64(op.x), [op.axis % op.x.rank]),
    ElementOp: lambda op: _element(op.x, op.position),
    PackOp: lambda op: pd.stack(op.elements),
    BroadcastExtentOp: _broadcast_extent,
    movement.ReshapeOp: lambda op: pd.reshape(op.x, op.shape),
    movement.BroadcastOp: lambda op: pd.expand(op.x, op.shape),
    movement.SliceOp: _slice,
    movement.UpdateSliceOp: _update_slice,
    movement.PadOp: _pad,
    ReduceOp: _reduce,
    DotOp: lambda op: pd.matmul(op.x, op.y),
    convolution.ConvOp: _convolution,
    convolution.DepthwiseConvOp: _convolution,
    UnfoldOp: _unfold,
    FoldOp: _fold,
    GatherOp: _gather,
    ScatterOp: _scatter,
    factorisations.SvdOp: _factorisation(lambda op, x: pd.svd(x, op.is_full)),
    factorisations.QrOp: _factorisation(
        lambda op, x: pd.qr(x, "complete" if op.is_full else "reduced")
    ),
    factorisations.EighOp: _factorisation(lambda op, x: pd.eigh(x, "U" if op.upper else "L")),
    factorisations.EigOp: _factorisation(lambda op, x: pd.eig(x)),
    factorisations.LstsqOp: _factorisation(_lstsq),
    ScatterMaxOp: _scatter_max,
    GammainccPartialOp: _gamma_partial,
    # Paddle has these, but its executor has no kernel for them on the CPU.
    **{
        op: op.decompose
        for op in (AsStridedOp, IndexSelectStridedOp, MaxWithIndexOp, MinWithIndexOp)
    },
}
