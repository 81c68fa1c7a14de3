"""The kernel for depthwise convolutions.

Lanes are channels. A tile is a strip of pixels in one output row, so each input vector is loaded
once for all the windows that hold it. Columns of padding are masked, and rows of it are skipped.
A group that fits in a vector is mixed by shuffles.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from iree.compiler.dialects import vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.registers import Registers, even_length
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import GraphEditor
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

_MOST_PIXELS = 10


def implement(node: nodes.Depthwise, registers: Registers, graph: GraphEditor) -> Node:
    element, filter, window = node.element_type, node.filter, node.window
    group = static(filter.shape[2], "a group") if filter.shape[3:] else 1
    padding = None
    if window.is_padded:
        shape = (2, filter.shape[0] + 1, filter.shape[-1])
        padding = graph.prepack(PaddingSums(shape, element, filter))
    most = max(min(registers.count - window.sizes[1] - 2, _MOST_PIXELS), 4)
    lanes = max(registers.lanes(element), group)
    return (Depthwise if group == 1 else NarrowGroups)(
        *(node.shape, element, node.image, filter, padding, window, group, lanes),
        pixels=even_length(node.shape[2], most),
        line=tuple(n if isinstance(n, int) else None for n in node.image.shape[2:]),
    )


@dataclass(eq=False)
class PaddingSums(MachineOp):
    """What the first, and the last, so many rows of the filter make of zeros, for each channel.

    It is zero, unless a weight is not finite.
    """

    kind = "padding_sums"

    filter: Node

    def emit(self, kernel: Kernel) -> None:
        rows, *_, channels = self.filter.shape
        terms = extents.product(self.filter.shape[1:-1])

        def sum_up(side: Extent, channel: Extent) -> None:
            def add(i: Extent, total: Scalar) -> list[Scalar]:
                term = extents.select(side, rows * terms - 1 - i, i)
                return [total + kernel.read(self.filter, term * channels + channel) * 0]

            def row(count: Extent, total: Scalar) -> list[Scalar]:
                kernel.write(self, linearise((side, count, channel), self.shape), total)
                end = extents.minimum(count + 1, rows) * terms
                return kernel.loop(count * terms, end, add, [total])

            kernel.loop(0, rows + 1, row, [scalar.constant(0, self.element_type)])

        kernel.distribute((2, channels), 2 * rows * terms, sum_up)


@dataclass(eq=False)
class Depthwise(MachineOp):
    kind = "depthwise"

    image: Node
    filter: Node
    padding: Node | None
    window: nodes.Window
    group: int
    lanes: int
    pixels: int
    # As arguments, the width and the channels would cost each column a mask and a register.
    line: tuple[int | None, ...]

    def emit(self, kernel: Kernel) -> None:
        images, height, width, channels = self.shape
        summed = extents.product(self.window.sizes) * self.group
        work = self.pixels * channels * (2 * summed + kernel.group.cost)
        grid = (images, height, extents.ceil_divide(width, self.pixels))
        kernel.distribute(grid, work, partial(self._tile, kernel))

    def _tile(self, kernel: Kernel, image: Extent, row: Extent, number: Extent) -> None:
        window, channels, first = self.window, self.shape[3], number * self.pixels
        strip = tiles.Strip(kernel, self.image, window, row, first, self.pixels)
        count = kernel.name(extents.minimum(self.shape[2] - first, self.pixels))
        top, left, (low, high) = strip.top, strip.left, strip.taps
        terms = window.sizes[1] * self.group  # In a row of the window.
        is_long = window.sizes[0] * terms > sums.PRODUCT_RUN
        run = max(sums.PRODUCT_RUN // terms, 1) if is_long else None

        def block(channel: Extent) -> None:
            active = None if provably(channels % self.lanes == 0) else channels - channel

            def convolve(edge: Extent | None) -> Sequence[Scalar]:
                def step(tap: Extent, *tile: Scalar) -> list[Scalar]:
                    corner = (image, top + tap * window.dilations[0], left, channel)
                    start = kernel.name(linearise(corner, self.image.shape))
                    with kernel.lanes(self.lanes, active) as lane:
                        return self._row(kernel, tap, start + lane, channel + lane, edge, tile)

                def rows(first: Extent, end: Extent, *tile: Scalar) -> list[Scalar]:
                    return kernel.loop(low + first, low + end, step, tile)

                return sums.in_runs(kernel, high - low, run, rows, [skipped] * self.pixels)

            def place(pixel: Extent, lane: Extent) -> Position:
                return Position.at((image, row, first + pixel, channel + lane), self.shape)

            skipped = self._skipped(kernel, strip, channel, active)
            tile = kernel.branch(strip.is_inside, partial(convolve, None), partial(convolve, left))
            tiles.finish_tile(kernel, tile, 1, count, active, place)

        kernel.loop(0, channels, block, step=self.lanes)

    def _skipped(
        self, kernel: Kernel, strip: tiles.Strip, channel: Extent, active: Extent | None
    ) -> Scalar:
        """What the rows of padding add."""
        if (table := self.padding) is None:
            return tiles.zeros(1, self.lanes, self.element_type)[0]
        with kernel.lanes(self.lanes, active) as lane:
            places = (0, strip.taps[0]), (1, self.window.sizes[0] - strip.taps[1])
            offsets = (linearise((*place, channel + lane), table.shape) for place in places)
            above, below = (kernel.read(table, offset) for offset in offsets)
        return above + below

    def _row(
        self,
        kernel: Kernel,
        tap: Extent,
        start: Extent,
        channel: Extent,
        left: Extent | None,
        tile: Sequence[Scalar],
    ) -> list[Scalar]:
        """Add one row of the window. With `left`, columns outside the image read as zero."""
        (_, _, width, channels), window, totals = self.image.shape, self.window, list(tile)
        # For each input column of a tile: the pixels that read it, with their column of the filter.
        readers = defaultdict(list)
        for pixel in range(self.pixels):
            for i in range(window.sizes[1]):
                readers[pixel * window.strides[1] + i * window.dilations[1]].append((pixel, i))

        def read(column: int) -> Scalar:
            inside = 1 if left is None else extents.all_of(left >= -column, left + column < width)
            with kernel.masked(inside):
                return kernel.read(self.image, start + column * channels)

        for member in range(self.group):
            rows = ((tap * window.sizes[1] + i) * self.group for i in range(window.sizes[1]))
            offsets = ((row + member) * channels + channel for row in rows)
            weights = [kernel.read(self.filter, offset) for offset in offsets]
            for column in sorted(readers):
                x = self._spread(read(column), member)
                for pixel, i in readers[column]:
                    totals[pixel] = scalar.multiply_add(x, weights[i], totals[pixel])
        return totals

    def _spread(self, x: Scalar, member: int) -> Scalar:
        """Give each lane one member of its group."""
        if self.group == 1:
            return x
        sources = [lane - lane % self.group + member for lane in range(self.lanes)]
        return Scalar(vector.shuffle(x.value, x.value, sources))


class NarrowGroups(Depthwise):
    kind = "narrow_groups"
