"""Keeps IREE from fusing what it cannot compute tile by tile."""

import hashlib
from collections import defaultdict
from typing import TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import function
from pyir.lowering.core.structured import RESHAPES, host_operations
from pyir.lowering.export.stock_iree.opaque import Opaque
from pyir.lowering.export.stock_iree.tensor_ops import kept_axes, long_axes

# Where the axes of a reduction's result have gone, in a tensor that follows from it element by
# element. An entry is an axis of the tensor, or else a digest of the way by which it was lost.
Placement: TypeAlias = tuple[int | bytes, ...]
# The reductions with each placement, as a set of bits. A residual stream follows from thousands.
Placements: TypeAlias = dict[Placement, int]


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
            placed[op.result] = {tuple(long_axes(op.result)): 1 << len(placed)}


def _is_elementwise(op: ir.Operation) -> bool:
    return op.name == "linalg.generic" and "reduction" not in str(op.attributes["iterator_types"])


def _join_operands(
    op: ir.Operation, placed: dict[ir.Value, Placements], opaque: Opaque
) -> Placements:
    joined: Placements = defaultdict(int)
    for i, (x, map) in enumerate(
        zip(list(op.operands), op.attributes["indexing_maps"], strict=True)
    ):
        entries = enumerate(map.value.results)
        loops = {axis: e.position for axis, e in entries if isinstance(e, ir.AffineDimExpr)}
        found = _moved(placed.get(x, {}), loops, str(map))
        seen = sum(joined.values())
        if all(roots & seen == roots & joined.get(axes, 0) for axes, roots in found.items()):
            for axes, roots in found.items():
                joined[axes] |= roots
        else:
            with ir.InsertionPoint(op), op.location:
                op.operands[i] = opaque.copy(x)
    return joined


def _moved(placements: Placements, axes: dict[int, int], way: str) -> Placements:
    def follow(place: int | bytes) -> int | bytes:
        if isinstance(place, int) and place in axes:
            return axes[place]
        return hashlib.sha256(repr((way, place)).encode()).digest()

    return {tuple(map(follow, places)): roots for places, roots in placements.items()}
