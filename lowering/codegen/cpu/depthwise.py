"""The kernel for depthwise convolutions.

Lanes are channels. A tile is a run of pixels in one output row, so that each input vector is loaded
once for all the windows that hold it. Columns of padding are masked, and rows of it are skipped.
A group that fits in a vector is mixed by shuffles.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from iree.compiler.dialects import vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

if TYPE_CHECKING:
    from pyir.lowering.codegen.cpu.machine import Processor

_MOST_PIXELS = 10


def emit_depthwise(kernel: Kernel, node: nodes.Convolution, machine: "Processor") -> None:
    _Depthwise(kernel, node, machine).emit()


def padding_sums(node: nodes.Convolution) -> nodes.Node:
    """What the first, and the last, so many rows of the filter make of zeros, for each channel.

    It is zero, unless a weight is not finite.
    """
    rows, *_, channels = node.filter.shape
    terms, element = extents.product(node.filter.shape[1:-1]), node.element_type

    def emit(kernel: Kernel, table: nodes.Special) -> None:
        def sum_up(side: Extent, channel: Extent) -> None:
            def add(i: Extent, total: Scalar) -> list[Scalar]:
                term = extents.select(side, rows * terms - 1 - i, i)
                return [total + kernel.read(node.filter, term * channels + channel) * 0]

            def row(count: Extent, total: Scalar) -> list[Scalar]:
                kernel.write(table, linearise((side, count, channel), table.shape), total)
                return kernel.loop(
                    count * terms, extents.minimum(count + 1, rows) * terms, add, [total]
                )

            kernel.loop(0, rows + 1, row, [scalar.constant(0, element)])

        kernel.distribute((2, channels), 2 * rows * terms, sum_up)

    return nodes.Special((2, rows + 1, channels), element, "pointwise", [node.filter], emit)


class _Depthwise:
    def __init__(self, kernel: Kernel, node: nodes.Convolution, machine: "Processor") -> None:
        self.kernel = kernel
        self.node = node
        self.group = static(node.filter.shape[2], "a group") if node.filter.shape[3:] else 1
        self.lanes = max(machine.lanes(node.element_type), self.group)
        most = max(min(machine.registers - node.window[1] - 2, _MOST_PIXELS), 4)
        self.pixels = tiles.even_length(node.shape[2], most)
        terms = node.window[1] * self.group  # In a row of the window.
        is_long = node.window[0] * terms > sums.PRODUCT_RUN
        self.run = max(sums.PRODUCT_RUN // terms, 1) if is_long else None
        # For each input column of a tile: the pixels that read it, with their column of the filter.
        self.readers: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for pixel in range(self.pixels):
            for tap in range(node.window[1]):
                self.readers[pixel * node.strides[1] + tap * node.dilations[1]].append((pixel, tap))

    def emit(self) -> None:
        images, height, width, channels = self.node.shape
        summed = extents.product(self.node.window) * self.group
        work = self.pixels * channels * (2 * summed + self.kernel.group.cost)
        self.kernel.distribute(
            (images, height, extents.ceil_divide(width, self.pixels)), work, self._run
        )

    def _run(self, image: Extent, row: Extent, number: Extent) -> None:
        kernel, node = self.kernel, self.node
        channels, first = node.image.shape[3], number * self.pixels
        run = tiles.Run(kernel, node, row, first, self.pixels)
        top, left, (low, high) = run.top, run.left, run.taps

        def block(channel: Extent) -> None:
            active = None if provably(channels % self.lanes == 0) else channels - channel

            def convolve(is_masked: bool) -> Sequence[Scalar]:
                def step(tap: Extent, *tile: Scalar) -> list[Scalar]:
                    corner = (image, top + tap * node.dilations[0], left, channel)
                    start = kernel.name(linearise(corner, node.image.shape))
                    return self._row(tap, start, channel, active, left if is_masked else None, tile)

                def rows(first: Extent, end: Extent, *tile: Scalar) -> list[Scalar]:
                    return kernel.loop(low + first, low + end, step, tile)

                return sums.in_runs(kernel, high - low, self.run, rows, [padding] * self.pixels)

            def place(pixel: Extent, lane: Extent) -> Position:
                return Position.at((image, row, first + pixel, channel + lane), node.shape)

            padding = self._padding(run, channel, active)
            tile = kernel.branch(run.is_inside, lambda: convolve(False), lambda: convolve(True))
            tiles.finish_tile(kernel, tile, 1, run.count, active, place)

        kernel.loop(0, channels, block, step=self.lanes)

    def _padding(self, run: tiles.Run, channel: Extent, active: Extent | None) -> Scalar:
        """What the rows add that are skipped."""
        kernel, table = self.kernel, self.node.zeros
        if table is None:
            return tiles.zeros(1, self.lanes, self.node.element_type)[0]
        with kernel.lanes(self.lanes, active) as lane:
            places = (0, run.taps[0]), (1, self.node.window[0] - run.taps[1])
            above, below = (
                kernel.read(table, linearise((*place, channel + lane), table.shape))
                for place in places
            )
        return above + below

    def _row(
        self,
        tap: Extent,
        start: Extent,
        channel: Extent,
        active: Extent | None,
        left: Extent | None,
        tile: Sequence[Scalar],
    ) -> list[Scalar]:
        """Add one row of the window. With `left`, columns outside the image read as zero."""
        kernel, node, totals = self.kernel, self.node, list(tile)
        _, _, width, channels = node.image.shape

        def read(column: int, lane: Extent) -> Scalar:
            inside = () if left is None else (left + column >= 0, left + column < width)
            with kernel.masked(extents.all_of(*inside)):
                return kernel.read(node.image, start + column * channels + lane)

        with kernel.lanes(self.lanes, active) as lane:
            for member in range(self.group):
                rows = ((tap * node.window[1] + i) * self.group for i in range(node.window[1]))
                weights = [
                    kernel.read(node.filter, (row + member) * channels + channel + lane)
                    for row in rows
                ]
                for column, readers in sorted(self.readers.items()):
                    x = self._spread(read(column, lane), member)
                    for pixel, i in readers:
                        totals[pixel] = scalar.multiply_add(x, weights[i], totals[pixel])
        return totals

    def _spread(self, x: Scalar, member: int) -> Scalar:
        """Give each lane one member of its group."""
        if self.group == 1:
            return x
        sources = [lane - lane % self.group + member for lane in range(self.lanes)]
        return Scalar(vector.shuffle(x.value, x.value, sources))
