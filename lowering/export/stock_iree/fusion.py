"""Keeps IREE from fusing what it cannot compute tile by tile."""

from collections.abc import Hashable
from typing import TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import function
from pyir.lowering.core.structured import RESHAPES, host_operations
from pyir.lowering.export.stock_iree.opaque import Opaque
from pyir.lowering.export.stock_iree.tensor_ops import kept_axes, long_axes

# For each reduction that a tensor follows from element by element: where the axes of its result
# have gone. An entry is an axis of the tensor, or else says by what way that axis was lost.
Placements: TypeAlias = dict[ir.Value, tuple[Hashable, ...]]


def separate_crossed_reads(module: ir.Module, opaque: Opaque) -> None:
    """IREE fuses `y + y.T`, or `y[:, None] - y[None]`, into the reduction that gives `y`.

    Each tile then sees only its own part of `y`. So the second read goes through a gather.
    """
    placed: dict[ir.Value, Placements] = {}
    for op in host_operations(function.body_of(module)):
        if op.name in RESHAPES:
            source = op.operands[0]
            placed[op.result] = _moved(
                placed.get(source, {}), kept_axes(source, op.result) or {}, op.name
            )
        elif _is_elementwise(op):
            placed[op.result] = _join_operands(op, placed, opaque)
        elif op.name.startswith("linalg.") and op.name != "linalg.fill":
            placed[op.result] = {op.result: tuple(long_axes(op.result))}


def _is_elementwise(op: ir.Operation) -> bool:
    return op.name == "linalg.generic" and "reduction" not in str(op.attributes["iterator_types"])


def _join_operands(
    op: ir.Operation, placed: dict[ir.Value, Placements], opaque: Opaque
) -> Placements:
    joined: Placements = {}
    for i, (x, map) in enumerate(
        zip(list(op.operands), op.attributes["indexing_maps"], strict=True)
    ):
        entries = enumerate(map.value.results)
        loops = {axis: e.position for axis, e in entries if isinstance(e, ir.AffineDimExpr)}
        found = _moved(placed.get(x, {}), loops, str(map))
        if all(joined.get(root, axes) == axes for root, axes in found.items()):
            joined |= found
        else:
            with ir.InsertionPoint(op), op.location:
                op.operands[i] = opaque.copy(x)
    return joined


def _moved(placements: Placements, axes: dict[int, int], way: str) -> Placements:
    return {
        root: tuple(axes.get(x, (way, x)) if isinstance(x, int) else (way, x) for x in places)
        for root, places in placements.items()
    }
