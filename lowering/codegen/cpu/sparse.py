"""The kernel for products and dense convolutions that follow a ReLU. It skips the zeros.

One row of the result stays in registers, and a tile of the filter in the first-level cache. A mask
says which entries of the image's row count, and each of those adds one row of the tile. That takes
a load for every multiplication, so two rows whose masks are much alike go together, and share the
loads. The sums are those of the dense kernel, in the same order.

The filter is packed as for any contraction, in wider panels.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import MOST_SEATS, Additions
from pyir.lowering.codegen.positions import Position, delinearise
from pyir.lowering.codegen.rectified import rectified_share
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create, repeat

if TYPE_CHECKING:
    from pyir.lowering.codegen.cpu.machine import Processor

# Of a panel. With fewer, each multiplication waits for the one before it.
_VECTORS = (8, 7, 6)
_LEAST_DEPTH, _LEAST_RECTIFIED = 32, 0.5
_LEAST_FILTER_FOR_ONE_ROW = 256 * 1024
_MOST_ROWS, _CHUNK = 240, 64  # A chunk is the depth of a tile, and the bits of a mask.
_LINE = 16  # Floats in a cache line.


def suits(node: nodes.Convolution, machine: "Processor") -> bool:
    if not isinstance(node, nodes.Contraction) or node.batch_rank or not machine.skips_zeros:
        return False
    depth, columns = node.filter.shape[-2:]
    if not (isinstance(depth, int) and isinstance(columns, int)):
        return False
    may_be_one_row = provably(extents.product(node.shape[1:-1]) == 1) and not provably(
        node.shape[0] > 1
    )
    return (
        isinstance(node.element_type, ir.F32Type)
        and depth >= _LEAST_DEPTH
        and (depth * columns >= _LEAST_FILTER_FOR_ONE_ROW or not may_be_one_row)
        and -(-columns // machine.lanes(node.element_type)) >= min(_VECTORS)
        and rectified_share(node.image) >= _LEAST_RECTIFIED
    )


def product(node: nodes.Convolution, machine: "Processor", add: Additions) -> nodes.Node:
    plan, element = _Plan(node, machine), node.element_type
    filter = tiles.packed(node.filter, 0, plan.width, add.to_filter)
    blanks = nodes.Special(filter.shape[:-1], element, "pointwise", [filter], plan.find_blanks)
    workspace = add.workspace(_MOST_ROWS * plan.width * (2 if plan.runs.is_long else 1))
    sources = [node.image, filter, add.to_filter(blanks), workspace]
    if node.padding:
        sources.append(add.node(nodes.Fill((plan.depth,), element, 0)))
    return nodes.Special(node.shape, element, "sparse", sources, plan.multiply)


class _Plan:
    def __init__(self, node: nodes.Convolution, machine: "Processor") -> None:
        self.node, self.machine = node, machine
        self.depth, self.columns = (static(n, "a filter") for n in node.filter.shape[-2:])
        self.taps = math.prod(node.window)
        self.runs = tiles.Depth(self.taps, self.depth)
        self.chunk = _CHUNK if self.depth > _CHUNK // 2 else _CHUNK // 2
        self.lanes = lanes = machine.lanes(node.element_type)
        self.type = ir.VectorType.get([lanes], node.element_type)
        self.vectors = min(_VECTORS, key=lambda n: -(-self.columns // (n * lanes)) * (n + 2))
        self.width = self.vectors * lanes
        self.panels = -(-self.columns // self.width)
        self.rows = extents.product(node.shape[:-1])
        # The vectors that two rows take in one pass.
        self.passes = [range(self.vectors)]
        if 2 * self.vectors + 3 > machine.registers:
            self.passes = [range(self.vectors // 2), range(self.vectors // 2, self.vectors)]

    def find_blanks(self, kernel: Kernel, blanks: nodes.Special) -> None:
        """For each row of a panel, the entry of the image that adds nothing.

        It is zero, unless a weight is not finite. Then it is NaN, which equals no entry.
        """
        (filter,) = blanks.sources

        def row(number: Extent) -> None:
            starts = (number * self.width + i for i in range(0, self.width, self.lanes))
            terms = [kernel.load_whole(kernel.memory(filter), i, self.type) * 0 for i in starts]
            kernel.write(blanks, number, scalar.combine_lanes("addf", sum(terms[1:], terms[0])))

        kernel.distribute((blanks.size,), 2 * self.width, row)

    def multiply(self, kernel: Kernel, node: nodes.Special) -> None:
        blocks = extents.ceil_divide(self.rows, _MOST_ROWS)
        pairs = extents.ceil_divide(self.rows, 2 * extents.maximum(blocks, 1))

        def run(block: Extent, panel: Extent, start: Extent, stop: Extent) -> None:
            first, end = (2 * (block * pairs + i) for i in (start, stop))
            count = kernel.name(extents.minimum(end, self.rows) - first)
            kernel.branch(count > 0, lambda: _Block(self, kernel, node, panel, first, count).emit())

        kernel.work = node.size * (2 * self.depth * self.taps + kernel.group.cost)
        self.machine.distribute_runs(kernel, (blocks, self.panels, pairs), run)
        kernel.workgroups = extents.minimum(kernel.workgroups, MOST_SEATS)


class _Block:
    """Some rows, and one panel of the filter. Their sums are in the thread's workspace."""

    def __init__(
        self,
        plan: _Plan,
        kernel: Kernel,
        node: nodes.Special,
        panel: Extent,
        first: Extent,
        count: Extent,
    ) -> None:
        self.plan, self.kernel, self.panel, self.count = plan, kernel, panel, count
        self.image, self.filter, self.blanks, workspace, *zeros = node.sources
        self.zeros = zeros[0] if zeros else None
        self.first = kernel.name(first, extents.NONNEGATIVE)
        self.memory, self.sums = kernel.own_part(workspace)
        self.totals = self.sums + _MOST_ROWS * plan.width  # Of the runs that have ended.
        # Where each row reads at one place in the window, or -1 for padding.
        self.table = None
        if not plan.node.is_pointwise:
            self.table = kernel.scratch(_MOST_ROWS, ir.IndexType.get())

    def emit(self) -> None:
        plan, kernel = self.plan, self.kernel

        def at(tap: Extent) -> None:
            if self.table is not None:
                kernel.loop(0, self.count, partial(self._locate, tap))
            kernel.loop(0, plan.depth, lambda k: _Tile(self, tap, k).emit(), step=plan.chunk)

        kernel.loop(0, plan.taps, at)

    def _locate(self, tap: Extent, row: Extent) -> None:
        node, kernel = self.plan.node, self.kernel
        pixel = tuple(map(kernel.name, delinearise(self.first + row, node.shape[:-1])))
        position, is_inside = node.locate(pixel, delinearise(tap, tuple(node.window)), 0)
        offset = scalar.select(kernel.truth(is_inside), kernel(position.offset), -1)
        kernel.store(self.table, row, offset)

    def source(self, row: Extent) -> tuple[ir.Value, Extent]:
        """The memory that a row reads, and its offset. Rows past the end repeat the last one."""
        kernel, row = self.kernel, extents.minimum(row, self.count - 1)
        if self.table is None:
            return kernel.memory(self.image), kernel.name((self.first + row) * self.plan.depth)
        return tiles.row_at(kernel, self.image, self.zeros, kernel.load(self.table, row))

    def finish(self, row: Extent) -> None:
        plan, kernel, left = self.plan, self.kernel, self.panel * self.plan.width
        pixel = delinearise(self.first + row, plan.node.shape[:-1])

        def vector(first: Extent) -> None:
            active = plan.columns - left - first if plan.columns % plan.lanes else None
            with kernel.lanes(plan.lanes, active) as lane:
                place = row * plan.width + first + lane
                total = kernel.load(self.memory, self.sums + place)
                if plan.runs.is_long:
                    total += kernel.load(self.memory, self.totals + place)
                offset = (self.first + row) * plan.columns + (column := left + first + lane)
                kernel.finish(Position((*pixel, column), offset), total)

        rest = tiles.columns_left(plan.columns, plan.panels, plan.width, self.panel)
        end = plan.width if rest is None else extents.minimum(rest, plan.width)
        kernel.loop(0, end, vector, step=plan.lanes)


class _Tile:
    """The part of a panel at one place in the window, and from the depth `k` on."""

    def __init__(self, block: _Block, tap: Extent, k: Extent) -> None:
        self.block, self.tap, self.k = block, tap, k
        self.plan, self.kernel = plan, kernel = block.plan, block.kernel
        self.start = kernel.name((block.panel * plan.taps + tap) * plan.depth + k)
        self.is_first = kernel.name(tap + k) <= 0
        self.is_last = extents.all_of(tap + 1 >= plan.taps, k + plan.chunk >= plan.depth)
        self.blanks = self._read(kernel.memory(block.blanks), self.start)
        self.mask_type = ir.IntegerType.get_signless(plan.chunk)

    def emit(self) -> None:
        block, kernel, plan = self.block, self.kernel, self.plan
        pairs = kernel.name(extents.ceil_divide(block.count, 2), (1, _MOST_ROWS))
        # The pairs fetch the next tile between them. One alone would not read all of it.
        lines = plan.chunk * plan.width // _LINE
        share = kernel.name(extents.ceil_divide(lines, pairs) * extents.minimum(pairs - 1, 1))
        ends_run = kernel.name(plan.runs.ends_run(self.tap, self.k))

        def add(pair: Extent, masks: Sequence[Scalar]) -> None:
            ahead = self.start * plan.width + (lines + pair * share) * _LINE
            kernel.loop(0, share, lambda i: kernel.prefetch(block.filter, ahead + i * _LINE))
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
        block, kernel, plan = self.block, self.kernel, self.plan
        end_run = partial(plan.runs.end_run, kernel, self.tap, self.k, block.memory)

        def vector(offset: Extent) -> None:
            place = first * plan.width + offset
            run = kernel.load_whole(block.memory, block.sums + place, plan.type)
            kernel.store_whole(block.memory, block.sums + place, end_run(block.totals + place, run))

        kernel.loop(0, 2 * plan.width, vector, step=plan.lanes)

    def _read(self, memory: ir.Value, offset: Extent) -> Scalar:
        depth, chunk = self.plan.depth, self.plan.chunk
        with self.kernel.lanes(chunk, depth - self.k if depth % chunk else None) as lane:
            return self.kernel.load(memory, offset + lane)

    def _mask(self, row: Extent) -> Scalar:
        block, chunk, (memory, offset) = self.block, self.plan.chunk, self.block.source(row)
        for i in range(chunk, 2 * chunk, _LINE):
            self.kernel.prefetch(block.image, offset + self.k + i)
        counts = self._read(memory, offset + self.k).differs(self.blanks)
        mask = Scalar(create("llvm.bitcast", [self.mask_type], [counts.value]).result)
        return scalar.select(self.kernel.truth(row < block.count), mask, 0)

    def _add_pair(self, first: Extent, masks: Sequence[Scalar]) -> None:
        plan, union = self.plan, masks[0] | masks[1]

        def together() -> None:
            for vectors in plan.passes:
                self._add([first, first + 1], vectors, union)

        def apart() -> None:
            for i, mask in enumerate(masks):
                self._add([first + i], range(plan.vectors), mask)

        either, a, b = (scalar.apply("math.ctpop", mask) for mask in (union, *masks))
        is_quicker = either * (2 * plan.vectors) <= (a + b) * (max(_VECTORS) + 2)
        self.kernel.branch(is_quicker, together, apart)

    def _add(self, rows: Sequence[Extent], vectors: range, mask: Scalar) -> None:
        """Add the entries in `mask` to some vectors of some rows."""
        block, kernel, plan = self.block, self.kernel, self.plan
        sources = [block.source(row) for row in rows]
        places = [block.sums + row * plan.width + i * plan.lanes for i in vectors for row in rows]

        def add_lowest(mask: Scalar, *sums: Scalar) -> list[Scalar]:
            bit = scalar.apply("math.cttz", mask).convert("index_castui", ir.IndexType.get())
            entry, rest, totals = kernel.name(bit), mask & (mask - 1), iter(sums)
            xs = [kernel.load(memory, offset + self.k + entry) for memory, offset in sources]
            offsets = ((self.start + entry) * plan.width + i * plan.lanes for i in vectors)
            weights = (
                kernel.load_whole(kernel.memory(block.filter), i, plan.type) for i in offsets
            )
            added = [scalar.multiply_add(x, weight, next(totals)) for weight in weights for x in xs]
            return [rest.differs(0), rest, *added]

        before = kernel.branch(
            self.is_first,
            lambda: tiles.zeros(len(places), plan.lanes, plan.type.element_type),
            lambda: [kernel.load_whole(block.memory, place, plan.type) for place in places],
        )
        after = kernel.branch(
            mask.differs(0), lambda: repeat(add_lowest, mask, *before)[1:], lambda: before
        )
        for place, total in zip(places, after, strict=True):
            kernel.store_whole(block.memory, place, total)
