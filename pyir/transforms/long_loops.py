"""Splits the sums and scatters that would give one GPU thread a long loop.

That keeps more threads busy. Lavapipe also ends a thread's loops after 65,535 trips, in silence.
"""

from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    flat,
    narrow,
    reduce,
    reshape,
    transpose,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import for_loop, when
from pyir.dialects_td.primitives.gathers import ScatterMaxOp, ScatterOp
from pyir.dialects_td.primitives.products import DotOp, as_rows
from pyir.dialects_td.primitives.reductions import ReduceOp, identity_of
from pyir.transforms.cleanup import cleanup

_SHORT = 256  # A thread sums this many elements alone.
_LONGEST = 16384  # No thread loops longer.
_ENOUGH_PARTS = 1024


def split_long_loops(module: ir.Module) -> None:
    """Split long reductions, products and scatters into parts, as a GPU needs."""
    rules: dict[type[Op], Any] = {
        ReduceOp: _reduce,
        DotOp: _dot,
        ScatterOp: _scatter,
        ScatterMaxOp: _scatter,
    }
    target = IRBuilder(lambda op: op.defines("decompose"), simplifies=True)
    apply_rules(module, analyse(module, target), rules)
    cleanup(module)


def _split_axis(x: Tensor, axis: int, counts: tuple[Extent, Extent], filler: float) -> Tensor:
    """Pad one axis, and make two of it."""
    spare = extents.maximum(counts[0] * counts[1] - x.shape[axis], 0)
    padded = prim.pad(x, (0,) * x.rank, with_axis((0,) * x.rank, axis, spare), filler)
    return reshape(padded, with_axis(x.shape, axis, *counts))


def _reduce(op: ReduceOp) -> Tensor | None:
    x, axes = op.x, op.axes
    count = extents.product(x.shape[axis] for axis in axes)
    if provably(count <= 4 * _SHORT):
        return None
    after = list(range(axes[-1] + 1, x.rank))
    before = [axis for axis in range(axes[-1]) if axis not in axes]
    shape = [*(x.shape[axis] for axis in before), count, *x.shape[axes[-1] + 1 :]]
    lined_up, axis = reshape(transpose(x, [*before, *axes, *after]), shape), len(before)
    least = extents.ceil_divide(count, _LONGEST)
    parts = extents.maximum(extents.clamp(count // _SHORT, 1, _ENOUGH_PARTS), least)
    # The parts are interleaved, so that neighbouring threads read neighbouring elements.
    counts = extents.ceil_divide(count, parts), parts
    partial = reduce(
        _split_axis(lined_up, axis, counts, identity_of(op.kind, x.dtype)), op.kind, [axis]
    )
    return reshape(reduce(partial, op.kind, [axis + 1]), op.out.shape)


def _dot(op: DotOp) -> Tensor | None:
    depth = op.y.shape[-2]
    if provably(depth <= _LONGEST):
        return None

    def in_parts() -> list[Tensor]:
        x, y = as_rows(op.x) if op.y.rank == 2 else op.x, op.y
        length, first = _LONGEST // 4, y.rank - 2
        counts = extents.ceil_divide(depth, length), length
        x = transpose(
            _split_axis(x, first + 1, counts, 0), [*range(first), first + 1, first, first + 2]
        )
        return [
            reshape(
                reduce(prim.dot(x, _split_axis(y, first, counts, 0)), "sum", [first]), op.out.shape
            )
        ]

    return when(depth > _LONGEST, in_parts, lambda: [op.rebuild()])[0]


def _scatter(op: ScatterOp | ScatterMaxOp) -> Tensor | None:
    rest = op.x.shape[len(op.indices) :]
    batch = op.updates.shape[: op.updates.rank - len(rest)]
    count = extents.product(batch)
    if provably(count <= _LONGEST):
        return None
    lists = [
        reshape(op.updates, (count, *rest)),
        *(flat(broadcast_to(i, batch)) for i in op.indices),
    ]

    def scatter_part(number: Extent, x: Tensor) -> list[Tensor]:
        length = extents.clamp(count - number * _LONGEST, 0, _LONGEST)
        updates, *indices = (narrow(z, 0, number * _LONGEST, length) for z in lists)
        return [op.rebuild(x=x, updates=updates, indices=indices)]

    return for_loop(extents.ceil_divide(count, _LONGEST), scatter_part, [op.x])[0]
