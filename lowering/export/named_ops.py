"""Forms of the primitives that upstream's linalg names, or at least can express."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.dtypes import INT64
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.rewriting import apply_rules
from pyir.dialects_td.core.tensors import broadcast_to, flat, narrow, reshape
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import for_loop
from pyir.dialects_td.primitives.convolution import Convolution
from pyir.dialects_td.primitives.gathers import ScatterMaxOp, ScatterOp
from pyir.dialects_td.primitives.products import DotOp, as_rows
from pyir.dialects_td.primitives.reductions import ReduceOp
from pyir.dialects_td.primitives.windows import UnfoldOp
from pyir.lowering.core import elements, structured
from pyir.lowering.linalg.builder import LOWERINGS, LinalgBuilder
from pyir.lowering.linalg.rules.movement import reshaped

_POOLS = {"max": -np.inf, "sum": 0.0}


def rewrite_primitives(module: ir.Module) -> None:
    rules: dict[type[Op], Any] = {DotOp: _as_matmul, ScatterOp: _as_loop, ScatterMaxOp: _as_loop}
    rules |= dict.fromkeys([UnfoldOp, Convolution], _trimmed)
    apply_rules(module, analyse(module, IRBuilder()), rules)


def _as_matmul(op: DotOp) -> Tensor | None:
    """With one batch axis at most."""
    if op.x.rank == op.y.rank <= 3:
        return None
    if op.y.rank == 2:
        return reshape(prim.dot(as_rows(op.x), op.y), op.out.shape)
    batch = extents.product(op.out.shape[:-2])
    x, y = (reshape(z, (batch, *z.shape[-2:])) for z in (op.x, op.y))
    return reshape(prim.dot(x, y), op.out.shape)


def _trimmed(op: Any) -> Tensor | None:
    """Cut off what the only window along an axis does not reach.

    Once MLIR drops the loop over such windows, it wants the axis to be as long as the window.
    """
    x, geometry = op.x, op.geometry
    for axis, (size, dilation) in enumerate(
        zip(geometry.sizes, geometry.dilations, strict=True), 1
    ):
        reach = (size - 1) * dilation + 1
        if extents.provably(op.out.shape[axis] == 1) and extents.possibly(x.shape[axis] != reach):
            x = narrow(x, axis, 0, reach)
    return None if x is op.x else op.rebuild(x=x)


def _as_loop(op: ScatterOp | ScatterMaxOp) -> Tensor:
    """Upstream has no scatter in which indices may repeat, so each row is one trip of a loop."""
    indexed, rest = op.x.shape[: len(op.indices)], op.x.shape[len(op.indices) :]
    batch = op.updates.shape[: op.updates.rank - len(rest)]
    height, width, count = map(extents.product, (indexed, rest, batch))
    rows = scalar(0, INT64)
    for index, extent in zip(op.indices, indexed, strict=True):
        rows = rows * extent + index.minimum(extent - 1).maximum(0)
    rows, updates = flat(broadcast_to(rows, batch)), reshape(op.updates, (count, width))

    def write(i: extents.Extent, matrix: Tensor) -> list[Tensor]:
        start, update = (narrow(rows, 0, i, 1).extent, 0), narrow(updates, 0, i, 1)
        if isinstance(op, ScatterOp):
            return [prim.update_slice(matrix, update, start, (1, 1), op.accumulate)]
        larger = update.maximum(narrow(matrix, 0, start[0], 1))
        return [prim.update_slice(matrix, larger, start, (1, 1))]

    return reshape(for_loop(count, write, [reshape(op.x, (height, width))])[0], op.x.shape)


class ExportBuilder(LinalgBuilder):
    """Lowers a reduction over windows as a pool, and leaves the ops that are `kept`."""

    def __init__(self, kept: Container[type[Op]]) -> None:
        super().__init__()
        self.kept = kept
        self._windows: dict[Tensor, UnfoldOp] = {}

    def rule_for(self, op: Op) -> Callable[[Any, LinalgBuilder], Any] | None:
        if type(op) in self.kept:
            return lambda op, b: None
        if isinstance(op, UnfoldOp):
            self._windows[op.out] = op
        if isinstance(op, ReduceOp) and op.x in self._windows:
            return self._pool if _is_pool(op) else LOWERINGS[ReduceOp]
        return super().rule_for(op)

    def _pool(self, op: ReduceOp, b: LinalgBuilder) -> ir.Value:
        windows, shape = self._windows[op.x], op.out.shape[:3] + op.out.shape[5:]
        strides, dilations = (
            ir.DenseElementsAttr.get(np.array(x, np.int64))
            for x in (windows.strides, windows.dilations)
        )
        inputs = [windows.x.ir, structured.empty(windows.sizes, elements.element_type(op.x.dtype))]
        init, name = b.filled(op.out, _POOLS[op.kind], shape), f"pooling_nhwc_{op.kind}"
        pooled = structured.named(name, inputs, init, strides=strides, dilations=dilations)
        return reshaped(pooled, shape, op.out.shape, b)


def _is_pool(op: ReduceOp) -> bool:
    return op.axes == (3, 4) and op.kind in _POOLS and op.x.is_float
