"""Matrix products and dense convolutions on a GPU.

A dense convolution is a product whose rows are output pixels and whose depth is a window. A
workgroup brings slabs of both operands into shared memory, and each thread sums a small tile.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from iree.compiler import ir
from iree.compiler.dialects import gpu, memref

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.gpu.threads import THREADS, thread_number, workgroup_number
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.positions import Position, delinearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

_TILE = 4  # A thread sums this many rows, by as many columns.
_SLAB_BYTES = 32  # Of depth.


@dataclass(eq=False)
class Gemm(nodes.Contraction, MachineOp):
    kind = "contraction"

    def emit(self, kernel: Kernel) -> None:
        _Emitter(kernel, self).emit()


class _Emitter:
    def __init__(self, kernel: Kernel, node: nodes.Contraction) -> None:
        self.kernel = kernel
        self.node = node
        self.batch, self.pixels = node.shape[: node.batch_rank], node.shape[node.batch_rank : -1]
        self.summed = node.rhs.shape[node.batch_rank : -1]
        self.rows, self.depth = extents.product(self.pixels), extents.product(self.summed)
        self.columns = node.shape[-1]
        # Threads stand in a grid, which is narrow if the result is.
        self.across = next((n for n in (4, 8) if provably(self.columns <= n * _TILE)), 16)
        self.down = THREADS // self.across
        self.slab = _SLAB_BYTES // max(node.element_type.width // 8, 4)
        self.thread = thread_number(kernel)

    def emit(self) -> None:
        kernel = self.kernel
        down = extents.ceil_divide(self.rows, self.down * _TILE)
        grid = (*self.batch, down, extents.ceil_divide(self.columns, self.across * _TILE))
        kernel.workgroups, kernel.work = extents.product(grid), self.node.size * self.depth
        number = workgroup_number(kernel)

        def compute() -> None:
            *batch, i, j = (kernel.name(n, extents.NONNEGATIVE) for n in delinearise(number, grid))
            self._block(tuple(batch), i * self.down * _TILE, j * self.across * _TILE)

        kernel.branch(number < kernel.workgroups, compute)

    def _block(self, batch: Shape, top: Extent, left: Extent) -> None:
        kernel, node = self.kernel, self.node
        height, width = self.down * _TILE, self.across * _TILE
        # One more column spreads the writes of neighbouring threads over the banks.
        images, filters = self._shared(height + 1), self._shared(width)
        row, column = (kernel.name(i) for i in delinearise(self.thread, (self.down, self.across)))
        rows = [row + i * self.down for i in range(_TILE)]
        columns = [column + j * self.across for j in range(_TILE)]

        def add_slab(start: Extent, *tile: Scalar) -> Sequence[Scalar]:
            def copy_lhs(i: Extent, k: Extent) -> None:
                kernel.store(images, k * (height + 1) + i, self._lhs(batch, top + i, start + k))

            def copy_rhs(k: Extent, j: Extent) -> None:
                kernel.store(filters, k * width + j, self._rhs(batch, start + k, left + j))

            self._together((height, self.slab), copy_lhs)
            self._together((self.slab, width), copy_rhs)
            gpu.barrier()
            for k in range(self.slab):
                xs = [kernel.load(images, k * (height + 1) + i) for i in rows]
                weights = [kernel.load(filters, k * width + j) for j in columns]
                totals = iter(tile)
                tile = tuple(scalar.multiply_add(x, w, next(totals)) for x in xs for w in weights)
            gpu.barrier()
            return tile

        def add_run(first: Extent, end: Extent, *tile: Scalar) -> Sequence[Scalar]:
            return kernel.loop(first, end, add_slab, tile, self.slab)

        zeros = [scalar.constant(0, node.element_type)] * _TILE**2
        totals = iter(sums.in_runs(kernel, self.depth, sums.PRODUCT_RUN, add_run, zeros))
        for i in rows:
            for j in columns:
                self._finish(batch, kernel.name(top + i), kernel.name(left + j), next(totals))

    def _shared(self, width: int) -> ir.Value:
        space = ir.Attribute.parse("#gpu.address_space<workgroup>")
        type = ir.MemRefType.get([self.slab * width], self.node.element_type, memory_space=space)
        with self.kernel.entry:
            return memref.alloc(type, [], [])

    def _together(self, shape: tuple[int, int], body: Callable[[Extent, Extent], None]) -> None:
        """The workgroup calls `body` once for each place, neighbours on neighbouring places."""
        kernel, count = self.kernel, shape[0] * shape[1]
        for first in range(0, count, THREADS):
            i, j = (
                kernel.name(n, extents.NONNEGATIVE) for n in delinearise(first + self.thread, shape)
            )
            kernel.branch(first + self.thread < count, partial(body, i, j))

    def _within(self, conditions: list[Extent], node: nodes.Node, indices: Shape) -> Scalar:
        zero = scalar.constant(0, node.element_type)
        read = partial(self.kernel.scalar_at, node, Position.at(indices, node.shape))
        return self.kernel.guarded(conditions, read, zero)

    def _lhs(self, batch: Shape, row: Extent, k: Extent) -> Scalar:
        pixel, (*tap, channel) = delinearise(row, self.pixels), delinearise(k, self.summed)
        source = self.node.window.pixel(pixel, tuple(tap)) if tap else (*batch, *pixel)
        return self._within([row < self.rows, k < self.depth], self.node.lhs, (*source, channel))

    def _rhs(self, batch: Shape, k: Extent, column: Extent) -> Scalar:
        indices = (*batch, *delinearise(k, self.summed), column)
        return self._within([k < self.depth, column < self.columns], self.node.rhs, indices)

    def _finish(self, batch: Shape, row: Extent, column: Extent, total: Scalar) -> None:
        indices = (*batch, *delinearise(row, self.pixels), column)
        offset = Position.at((*batch, row, column), (*self.batch, self.rows, self.columns)).offset
        exists = extents.all_of(row < self.rows, column < self.columns)
        self.kernel.branch(exists, lambda: self.kernel.finish(Position(indices, offset), total))
