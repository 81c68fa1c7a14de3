"""The kernel for products and dense convolutions that follow a ReLU. It skips the zeros.

One row of the result stays in registers, and a tile of the filter in the first-level cache. A mask
says which entries of the image's row count, and each of those adds one row of the tile. That takes
a load for every multiplication, so two rows whose masks are much alike go together, and share the
loads. The sums are those of the dense kernel, in the same order.

The filter is packed as for any contraction, in wider panels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, possibly, provably
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.chunks import distribute_ranges
from pyir.lowering.codegen.cpu.registers import Registers
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import MOST_THREADS, GraphEditor
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import Position, delinearise
from pyir.lowering.codegen.rectified import rectified_share
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create, repeat

# Of a panel. With fewer, each multiplication waits for the one before it.
_VECTORS = (8, 7, 6)
_LEAST_DEPTH, _LEAST_RECTIFIED = 32, 0.5
_LEAST_FILTER_FOR_ONE_ROW = 256 * 1024
_MOST_ROWS, _TILE_DEPTH = 240, 64  # A mask has a bit for each step along the depth of a tile.
_LINE = 16  # Floats in a cache line.


def suits(node: nodes.Contraction, registers: Registers) -> bool:
    depth, columns = node.rhs.shape[-2:]
    if node.batch_rank or not (isinstance(depth, int) and isinstance(columns, int)):
        return False
    is_one_pixel = provably(extents.product(node.shape[1:-1]) == 1)
    may_be_one_row = is_one_pixel and possibly(node.shape[0] <= 1)
    return (
        isinstance(node.element_type, ir.F32Type)
        and depth >= _LEAST_DEPTH
        and (depth * columns >= _LEAST_FILTER_FOR_ONE_ROW or not may_be_one_row)
        and -(-columns // registers.lanes(node.element_type)) >= min(_VECTORS)
        and rectified_share(node.lhs) >= _LEAST_RECTIFIED
    )


def implement(node: nodes.Contraction, registers: Registers, graph: GraphEditor) -> Node:
    element, window, (depth, columns) = node.element_type, node.window, node.rhs.shape[-2:]
    lanes = registers.lanes(element)
    vectors = min(_VECTORS, key=lambda n: extents.ceil_divide(columns, n * lanes) * (n + 2))
    width = vectors * lanes
    tile_depth = _TILE_DEPTH if depth > _TILE_DEPTH // 2 else _TILE_DEPTH // 2
    is_long = bool(tiles.Depth(math.prod(window.sizes), depth, element).is_long)
    filter = tiles.packed(node.rhs, 0, width, graph.prepack)
    return SparseGemm(
        *(node.shape, element, node.lhs, filter),
        skipped=graph.prepack(SkippedValues(filter.shape[:-1], element, filter, lanes, width)),
        workspace=graph.workspace(_MOST_ROWS * width * (2 if is_long else 1)),
        zeros=graph.add(nodes.Fill((depth,), element, 0)) if window.is_padded else None,
        window=window,
        lanes=lanes,
        vectors=vectors,
        tile_depth=tile_depth,
        fits_two_rows=2 * vectors + 3 <= registers.count,
        is_long=is_long,
        has_full_tiles=provably(depth % tile_depth == 0),
        has_full_vectors=provably(columns % lanes == 0),
    )


@dataclass(eq=False)
class SkippedValues(MachineOp):
    """For each row of a panel, the entry of the image that adds nothing.

    It is zero, unless a weight is not finite. Then it is NaN, which equals no entry.
    """

    kind = "skipped_values"

    filter: Node
    lanes: int
    width: int

    def emit(self, kernel: Kernel) -> None:
        type = ir.VectorType.get([self.lanes], self.element_type)

        def row(number: Extent) -> None:
            starts = (number * self.width + i for i in range(0, self.width, self.lanes))
            terms = [kernel.load_whole(kernel.memory(self.filter), i, type) * 0 for i in starts]
            kernel.write(self, number, scalar.combine_lanes("addf", sum(terms[1:], terms[0])))

        kernel.distribute((self.size,), 2 * self.width, row)


@dataclass(eq=False)
class SparseGemm(MachineOp):
    kind = "sparse"

    image: Node
    filter: Node
    skipped: Node
    workspace: Node
    zeros: Node | None
    window: nodes.Window
    lanes: int
    vectors: int
    tile_depth: int
    fits_two_rows: bool  # Otherwise they take a panel in two halves.
    is_long: bool
    has_full_tiles: bool
    has_full_vectors: bool

    def __post_init__(self) -> None:
        self.panels, self.depth = self.filter.shape[0], self.filter.shape[-2]
        self.width, self.columns = self.vectors * self.lanes, self.shape[-1]
        self.taps = math.prod(self.window.sizes)
        self.type = ir.VectorType.get([self.lanes], self.element_type)

    def emit(self, kernel: Kernel) -> None:
        rows = extents.product(self.shape[:-1])
        blocks = extents.ceil_divide(rows, _MOST_ROWS)
        pairs = extents.ceil_divide(rows, 2 * extents.maximum(blocks, 1))

        def run(block: Extent, panel: Extent, start: Extent, stop: Extent) -> None:
            first, end = (2 * (block * pairs + i) for i in (start, stop))
            count = kernel.name(extents.minimum(end, rows) - first)
            kernel.branch(count > 0, lambda: _Block(self, kernel, panel, first, count).emit())

        work = self.size * (2 * self.depth * self.taps + kernel.group.cost)
        distribute_ranges(kernel, (blocks, self.panels, pairs), work, run)
        kernel.workgroups = extents.minimum(kernel.workgroups, MOST_THREADS)


class _Block:
    """Some rows, and one panel of the filter. Their sums are in the thread's workspace."""

    def __init__(
        self, node: SparseGemm, kernel: Kernel, panel: Extent, first: Extent, count: Extent
    ) -> None:
        self.node, self.kernel, self.panel, self.count = node, kernel, panel, count
        self.runs = tiles.Depth(node.taps, node.depth, node.element_type)
        self.first = kernel.name(first, extents.NONNEGATIVE)
        self.memory, self.sums = kernel.own_part(node.workspace)
        self.totals = self.sums + _MOST_ROWS * node.width  # Of the runs that have ended.
        # Where each row reads at one place in the window, or -1 for padding.
        self.table = None
        if not node.window.is_pointwise:
            self.table = kernel.scratch(_MOST_ROWS, ir.IndexType.get())

    def emit(self) -> None:
        node, kernel = self.node, self.kernel

        def at(tap: Extent) -> None:
            if self.table is not None:
                kernel.loop(0, self.count, partial(self._locate, tap))
            kernel.loop(0, node.depth, lambda k: _Tile(self, tap, k).emit(), step=node.tile_depth)

        kernel.loop(0, node.taps, at)

    def _locate(self, tap: Extent, row: Extent) -> None:
        node, kernel = self.node, self.kernel
        pixel = tuple(map(kernel.name, delinearise(self.first + row, node.shape[:-1])))
        place = delinearise(tap, node.window.sizes)
        position, is_inside = node.window.locate(node.image, pixel, place, 0)
        offset = scalar.select(kernel.truth(is_inside), kernel(position.offset), -1)
        kernel.store(self.table, row, offset)

    def source(self, row: Extent) -> tuple[ir.Value, Extent]:
        """The memory that a row reads, and its offset. Rows past the end repeat the last one."""
        kernel, row = self.kernel, extents.minimum(row, self.count - 1)
        if self.table is None:
            return kernel.memory(self.node.image), kernel.name((self.first + row) * self.node.depth)
        return tiles.row_at(kernel, self.node.image, self.node.zeros, kernel.load(self.table, row))

    def finish(self, row: Extent) -> None:
        node, kernel, left = self.node, self.kernel, self.panel * self.node.width
        pixel = delinearise(self.first + row, node.shape[:-1])

        def vector(first: Extent) -> None:
            active = None if node.has_full_vectors else node.columns - left - first
            with kernel.lanes(node.lanes, active) as lane:
                place = row * node.width + first + lane
                total = kernel.load(self.memory, self.sums + place)
                if node.is_long:
                    total += kernel.load(self.memory, self.totals + place)
                offset = (self.first + row) * node.columns + (column := left + first + lane)
                kernel.finish(Position((*pixel, column), offset), total)

        rest = tiles.columns_left(node.columns, node.panels, node.width, self.panel)
        end = node.width if rest is None else extents.minimum(rest, node.width)
        kernel.loop(0, end, vector, step=node.lanes)


class _Tile:
    """The part of a panel at one place in the window, and from the depth `k` on."""

    def __init__(self, block: _Block, tap: Extent, k: Extent) -> None:
        self.block, self.tap, self.k = block, tap, k
        self.node, self.kernel = node, kernel = block.node, block.kernel
        self.start = kernel.name((block.panel * node.taps + tap) * node.depth + k)
        self.is_first = kernel.name(tap + k) <= 0
        self.is_last = extents.all_of(tap + 1 >= node.taps, k + node.tile_depth >= node.depth)
        self.skipped = self._read(kernel.memory(node.skipped), self.start)
        self.mask_type = ir.IntegerType.get_signless(node.tile_depth)

    def emit(self) -> None:
        block, kernel, node = self.block, self.kernel, self.node
        pairs = kernel.name(extents.ceil_divide(block.count, 2), (1, _MOST_ROWS))
        # The pairs fetch the next tile between them. One alone would not read all of it.
        lines = node.tile_depth * node.width // _LINE
        each = kernel.name(extents.ceil_divide(lines, pairs) * extents.minimum(pairs - 1, 1))
        ends_run = kernel.name(block.runs.ends_run(self.tap, self.k))

        def add(pair: Extent, masks: Sequence[Scalar]) -> None:
            ahead = self.start * node.width + (lines + pair * each) * _LINE
            kernel.loop(0, each, lambda i: kernel.prefetch(node.filter, ahead + i * _LINE))
            first = kernel.name(2 * pair)
            kernel.branch(ends_run, partial(self._end_runs, first))
            self._add_pair(first, masks)
            end = extents.minimum(first + 2, block.count)
            kernel.branch(self.is_last, lambda: kernel.loop(first, end, block.finish))

        def step(pair: Extent, *masks: Scalar) -> list[Scalar]:
            # With its mask early, the end of a row's loop is known long before its sums are.
            following = [self._mask(2 * pair + i) for i in (0, 1)]
            kernel.branch(pair > 0, partial(add, pair - 1, masks))
            return following

        kernel.loop(0, pairs + 1, step, [scalar.constant(0, self.mask_type)] * 2)

    def _end_runs(self, first: Extent) -> None:
        block, kernel, node = self.block, self.kernel, self.node
        end_run = partial(block.runs.end_run, kernel, self.tap, self.k, block.memory)

        def vector(offset: Extent) -> None:
            place = first * node.width + offset
            run = kernel.load_whole(block.memory, block.sums + place, node.type)
            kernel.store_whole(block.memory, block.sums + place, end_run(block.totals + place, run))

        kernel.loop(0, 2 * node.width, vector, step=node.lanes)

    def _read(self, memory: ir.Value, offset: Extent) -> Scalar:
        active = None if self.node.has_full_tiles else self.node.depth - self.k
        with self.kernel.lanes(self.node.tile_depth, active) as lane:
            return self.kernel.load(memory, offset + lane)

    def _mask(self, row: Extent) -> Scalar:
        block, depth, (memory, offset) = self.block, self.node.tile_depth, self.block.source(row)
        for i in range(depth, 2 * depth, _LINE):
            self.kernel.prefetch(self.node.image, offset + self.k + i)
        counts = self._read(memory, offset + self.k).differs(self.skipped)
        mask = Scalar(create("llvm.bitcast", [self.mask_type], [counts.value]).result)
        return scalar.select(self.kernel.truth(row < block.count), mask, 0)

    def _add_pair(self, first: Extent, masks: Sequence[Scalar]) -> None:
        node, union = self.node, masks[0] | masks[1]

        def together() -> None:
            half = node.vectors // 2
            halves = [range(half), range(half, node.vectors)]
            for vectors in [range(node.vectors)] if node.fits_two_rows else halves:
                self._add([first, first + 1], vectors, union)

        def apart() -> None:
            for i, mask in enumerate(masks):
                self._add([first + i], range(node.vectors), mask)

        either, a, b = (scalar.apply("math.ctpop", mask) for mask in (union, *masks))
        is_quicker = either * (2 * node.vectors) <= (a + b) * (max(_VECTORS) + 2)
        self.kernel.branch(is_quicker, together, apart)

    def _add(self, rows: Sequence[Extent], vectors: range, mask: Scalar) -> None:
        """Add the entries in `mask` to some vectors of some rows."""
        block, kernel, node = self.block, self.kernel, self.node
        sources = [block.source(row) for row in rows]
        places = [block.sums + row * node.width + i * node.lanes for i in vectors for row in rows]

        def add_lowest(mask: Scalar, *sums: Scalar) -> list[Scalar]:
            bit = scalar.apply("math.cttz", mask).convert("index_castui", ir.IndexType.get())
            entry, rest, totals = kernel.name(bit), mask & (mask - 1), iter(sums)
            xs = [kernel.load(memory, offset + self.k + entry) for memory, offset in sources]
            offsets = ((self.start + entry) * node.width + i * node.lanes for i in vectors)
            weights = (kernel.load_whole(kernel.memory(node.filter), i, node.type) for i in offsets)
            added = [scalar.multiply_add(x, weight, next(totals)) for weight in weights for x in xs]
            return [rest.differs(0), rest, *added]

        before = kernel.branch(
            self.is_first,
            lambda: tiles.zeros(len(places), node.lanes, node.element_type),
            lambda: [kernel.load_whole(block.memory, place, node.type) for place in places],
        )
        after = kernel.branch(
            mask.differs(0), lambda: repeat(add_lowest, mask, *before)[1:], lambda: before
        )
        for place, total in zip(places, after, strict=True):
            kernel.store_whole(block.memory, place, total)
