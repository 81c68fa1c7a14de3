"""The kernel for matrix products and dense convolutions.

The rows of the product are the output pixels of all images, in order. A tile of rows and one panel
of the packed filter stays in registers while the window and the depth are summed over. Each row has
an address of its own, so tiles run across image edges, and padding is a row of zeros to point at.

The filter is packed as [*batch, panel, *window, depth, column in the panel].
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import bfloat16, tiles
from pyir.lowering.codegen.cpu.registers import Registers, even_length
from pyir.lowering.codegen.kernel import Kernel, MachineOp, Rows
from pyir.lowering.codegen.machine import GraphEditor
from pyir.lowering.codegen.nodes import Node, Order
from pyir.lowering.codegen.positions import Position, delinearise, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

# The rows that meet each panel in turn should stay in the second-level cache.
_BLOCK_BYTES = 256 * 1024
# With a filter up to this size, blocks are short. So threads share out rows and not panels, as they
# do in the kernels before and after, and each finds its rows in its own cache.
_CACHED_FILTER_BYTES = 1024 * 1024


def implement(
    node: nodes.Contraction, registers: Registers, graph: GraphEditor, rounds_to_bfloat16: bool
) -> Node:
    element, window, lanes = node.element_type, node.window, registers.lanes(node.element_type)
    width = registers.panel_width(node.shape[-1], element)
    kind, lhs, rhs = Gemm, node.lhs, tiles.packed(node.rhs, node.batch_rank, width, graph.prepack)
    if rounds_to_bfloat16 and bfloat16.suits(node):
        kind = Bfloat16Gemm
        lhs, rhs = bfloat16.rounded(lhs, graph.add), bfloat16.paired(rhs, graph.prepack)
    zeros = graph.add(nodes.Fill(lhs.shape[3:], lhs.element_type, 0)) if window.is_padded else None
    most_rows = registers.tile_rows(width // lanes)
    rhs_bytes = rhs.size * (rhs.element_type.width // 8)
    depth = tiles.Depth(math.prod(window.sizes), rhs.shape[-2], element)
    return kind(
        *(node.shape, element, lhs, rhs, node.batch_rank, window, zeros, lanes, width, most_rows),
        rows=even_length(extents.product(node.shape[node.batch_rank : -1]), most_rows),
        is_cached=provably(rhs_bytes <= _CACHED_FILTER_BYTES),
        prefetches=provably(rhs_bytes >= _BLOCK_BYTES),
        is_long=possibly(depth.is_long),
        has_full_panels=provably(node.shape[-1] % width == 0),
    )


@dataclass(eq=False)
class Gemm(nodes.Contraction, MachineOp):
    kind = "contraction"

    zeros: Node | None  # A pixel of the padding.
    lanes: int
    width: int
    most_rows: int
    rows: int
    is_cached: bool
    prefetches: bool
    # These two keep apart the nodes for which one kernel would have more to test.
    is_long: bool
    has_full_panels: bool

    def reads(self) -> list[tuple[Node, Order]]:
        if self.zeros is None and self.lhs.element_type == self.element_type:
            return [(self.lhs, Order.STRIDED), (self.rhs, Order.DENSE)]
        return MachineOp.reads(self)

    def emit(self, kernel: Kernel) -> None:
        if kernel.rows is None:
            _Emitter(kernel, self).emit()
        else:
            _Emitter(kernel, self).emit_block(kernel.rows)


class Bfloat16Gemm(Gemm):
    kind = "bfloat16"


class _Emitter:
    def __init__(self, kernel: Kernel, node: Gemm) -> None:
        self.kernel = kernel
        self.node = node
        self.batch, self.pixels = node.shape[: node.batch_rank], node.shape[node.batch_rank : -1]
        self.row_count, self.columns = extents.product(self.pixels), node.shape[-1]
        self.panels, *_, self.steps, _ = node.rhs.shape[node.batch_rank :]
        self.depth, self.width, self.lanes = node.lhs.shape[-1], node.width, node.lanes
        self.rows, self.vectors = node.rows, node.width // node.lanes
        self.prefetches = node.prefetches
        self.number: Extent = 0  # Of the tile, in its block.
        self.taps = node.window.sizes
        self.runs = tiles.Depth(math.prod(self.taps), self.steps, node.element_type)

    def emit(self) -> None:
        kernel, node = self.kernel, self.node
        tile_count = extents.ceil_divide(self.row_count, self.rows)
        if provably(self.panels == 1):
            blocks: Extent = 1
            per_block = tile_count
        elif node.is_cached:
            blocks = extents.ceil_divide(tile_count, self.vectors)
            per_block = extents.minimum(tile_count, self.vectors)
        else:
            tile_bytes = self.rows * self.depth * (node.element_type.width // 8)
            blocks = tile_count * tile_bytes // _BLOCK_BYTES + 1
            per_block = extents.ceil_divide(tile_count, blocks)
        summed = self.depth * math.prod(self.taps)

        def tile(*indices: Extent) -> None:
            *batch, block, panel, number = indices
            self.number = number
            first = kernel.name((block * per_block + number) * self.rows, extents.NONNEGATIVE)
            kernel.branch(
                1 if provably(blocks == 1) else first < self.row_count,
                lambda: self._tile(tuple(batch), first, panel),
            )

        work = (
            self.rows * extents.minimum(self.columns, self.width) * (2 * summed + kernel.group.cost)
        )
        kernel.distribute((*self.batch, blocks, self.panels, per_block), work, tile)

    def emit_block(self, block: Rows) -> None:
        """Only the end of all rows may cut a tile short."""
        if possibly(block.most != self.row_count):
            self.rows = max(n for n in range(1, self.node.most_rows + 1) if block.most % n == 0)

        def over_rows(panel: Extent) -> None:
            tile = partial(self._tile, block.outer, panel=panel)
            self.kernel.loop(block.first, block.end, tile, step=self.rows)

        self.prefetches = False
        self.kernel.loop(0, self.panels, over_rows)

    def _tile(self, batch: Shape, first: Extent, panel: Extent) -> None:
        kernel, node = self.kernel, self.node
        rows = kernel.name(extents.minimum(self.row_count - first, self.rows), (1, self.rows))
        pixels = self._pixels(first, rows)
        totals = kernel.scratch(self.rows * self.width, node.element_type)

        def over_window(tap: Shape, *tile: Scalar) -> Sequence[Scalar]:
            if len(tap) == len(self.taps):
                return self._over_depth(batch, pixels, panel, tap, totals, tile)
            return kernel.loop(
                0, self.taps[len(tap)], lambda i, *tile: over_window((*tap, i), *tile), tile
            )

        def place(row: Extent, column: Extent) -> Position:
            column += panel * self.width
            offset = (
                linearise(batch, self.batch) * self.row_count + first + row
            ) * self.columns + column
            return Position((*batch, *delinearise(first + row, self.pixels), column), offset)

        def add_totals() -> list[Scalar]:
            return [
                kernel.load_whole(totals, i * self.lanes, x.type) + x for i, x in enumerate(last)
            ]

        zeros = tiles.zeros(self.rows * self.vectors, self.lanes, node.element_type)
        last = over_window((), *zeros)
        tile = kernel.branch(self.runs.is_long, add_totals, lambda: last)
        columns = tiles.columns_left(self.columns, self.panels, self.width, panel)
        tiles.finish_tile(kernel, tile, self.vectors, rows, columns, place)

    def _pixels(self, first: Extent, rows: Extent) -> list[Position]:
        """The output pixel of each row. Rows past the end repeat the last one."""
        kernel, found = self.kernel, []
        if self.node.window.is_pointwise and not self._needs_divisions():
            offsets = (kernel.name(first + extents.minimum(i, rows - 1)) for i in range(self.rows))
            return [Position(delinearise(offset, self.pixels), offset) for offset in offsets]
        indices = [kernel(index) for index in delinearise(first, self.pixels)]
        for row in range(self.rows):
            names = (
                0 if provably(n == 1) else kernel.name(i, extents.NONNEGATIVE)
                for i, n in zip(indices, self.pixels, strict=True)
            )
            found.append(
                Position(tuple(names), kernel.name(first + extents.minimum(row, rows - 1)))
            )
            carry = kernel(row + 1 < rows if isinstance(rows, int) else rows > row + 1)
            for axis in reversed(range(len(indices))):
                following = indices[axis] + carry
                wraps = following.equals(kernel(self.pixels[axis]))
                indices[axis], carry = (
                    scalar.select(wraps, 0, following),
                    scalar.select(wraps, kernel(1), 0),
                )
        return found

    def _needs_divisions(self) -> bool:
        """Whether the address of a row depends on each of several indices."""
        is_view = self.node.lhs in self.kernel.group.members
        return is_view and sum(possibly(extent != 1) for extent in self.pixels) > 1

    def _source(
        self, batch: Shape, pixel: Position, tap: Shape, k: Extent
    ) -> tuple[Position, Extent]:
        """Where in the image a row reads, and whether that is inside it."""
        if not self.node.window.is_pointwise:
            return self.node.window.locate(self.node.lhs, pixel.indices, tap, k)
        row = linearise(batch, self.batch) * self.row_count + pixel.offset
        return Position((*batch, *pixel.indices, k), row * self.depth + k), 1

    def _row_start(
        self, batch: Shape, pixel: Position, tap: Shape
    ) -> tuple[ir.Value, Extent, Extent]:
        """The memory that a row reads, the offset of its first element, and the stride."""
        kernel, node = self.kernel, self.node
        start, is_inside = self._source(batch, pixel, tap, 0)
        memory, offset = kernel.address(node.lhs, start)
        stride: Extent = 1
        if node.lhs in kernel.group.members:
            stride = kernel.address(node.lhs, self._source(batch, pixel, tap, 1)[0])[1] - offset
        if node.zeros is None:
            return memory, kernel.name(offset), stride
        truth = kernel.truth(is_inside)
        chosen = scalar.select(truth, Scalar(memory), Scalar(kernel.memory(node.zeros)))
        return chosen.value, kernel.name(scalar.select(truth, kernel(offset), 0)), stride

    def _over_depth(
        self,
        batch: Shape,
        pixels: Sequence[Position],
        panel: Extent,
        tap: Shape,
        totals: ir.Value,
        tile: Sequence[Scalar],
    ) -> list[Scalar]:
        kernel, filter = self.kernel, self.node.rhs
        starts = [self._row_start(batch, pixel, tap) for pixel in pixels]
        weights_start = kernel.name(linearise((*batch, panel, *tap, 0, 0), filter.shape))
        ahead = None
        if self.prefetches:
            # The first tiles that meet a panel fetch the next one between them.
            size = extents.product(filter.shape[self.node.batch_rank + 1 :])
            first = (linearise((*batch, panel), filter.shape[: len(batch) + 1]) + 1) * size
            part = (
                extents.minimum(self.number, self.vectors - 1) * size + weights_start - first + size
            )
            ahead = kernel.name(first + part // self.vectors)
        number = linearise(tap, self.taps)

        def run(k: Extent, *tile: Scalar) -> list[Scalar]:
            def restart() -> list[Scalar]:
                end_run = partial(self.runs.end_run, kernel, number, k, totals)
                return [end_run(i * self.lanes, x) for i, x in enumerate(tile)]

            started = kernel.branch(self.runs.ends_run(number, k), restart, lambda: tile)
            depths = k, extents.minimum(k + sums.PRODUCT_RUN, self.steps)
            return tiles.accumulate(kernel, started, starts, filter, weights_start, depths, ahead)

        return kernel.loop(0, self.steps, run, tile, sums.PRODUCT_RUN)
