"""The kernel for dense convolutions of a few channels, such as a picture's.

The sum over the depth is too short to pay for an address in each row of a tile. So a tile is a run
of pixels in one output row, and reads the image where it lies, in any layout and with no padding.

The filter is packed as for any contraction.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

if TYPE_CHECKING:
    from pyir.lowering.codegen.cpu.machine import Processor

_MOST_CHANNELS, _MOST_PIXELS, _WIDEST_WINDOW = 4, 16, 11
_LONGEST_STEP = 32  # At an edge, the line that a tile spans is copied to the stack.


def suits(node: nodes.Convolution) -> bool:
    is_dense = isinstance(node, nodes.Contraction) and bool(node.window)
    is_thin = provably(node.image.shape[-1] <= _MOST_CHANNELS)
    if not (is_dense and is_thin and 1 < node.window[1] <= _WIDEST_WINDOW):
        return False
    is_one_run = provably(extents.product([*node.window, node.image.shape[3]]) <= sums.PRODUCT_RUN)
    return is_one_run and max(node.strides[1], node.dilations[1]) <= _LONGEST_STEP


def emit_first_layer(kernel: Kernel, node: nodes.Convolution, machine: "Processor") -> None:
    _FirstLayer(kernel, node, machine).emit()


class _FirstLayer:
    def __init__(self, kernel: Kernel, node: nodes.Convolution, machine: "Processor") -> None:
        self.kernel = kernel
        self.node = node
        self.panels, *_, width = node.filter.shape
        assert isinstance(width, int)
        self.width, self.lanes = width, machine.lanes(node.element_type)
        self.vectors = width // self.lanes
        # In a longer tile of wider rows, LLVM loads all pixels first, and runs out of registers.
        most = (
            machine.tile_rows(1, _MOST_PIXELS)
            if width == self.lanes
            else machine.tile_rows(self.vectors)
        )
        self.pixels = tiles.even_length(node.shape[2], most)

    def emit(self) -> None:
        node, (images, height, width, _) = self.node, self.node.shape
        summed = extents.product(node.filter.shape[1:-1])
        work = self.pixels * self.width * (2 * summed + self.kernel.group.cost)
        runs = extents.ceil_divide(width, self.pixels)
        self.kernel.distribute((images, height, runs, self.panels), work, self._run)

    def _run(self, image: Extent, row: Extent, number: Extent, panel: Extent) -> None:
        kernel, node, first = self.kernel, self.node, number * self.pixels
        run = tiles.Run(kernel, node, row, first, self.pixels)

        def convolve(is_inside: bool) -> list[Scalar]:
            def over_depth(tap: Extent, *tile: Scalar) -> list[Scalar]:
                line = partial(self._line, run, is_inside, image, panel, tap)
                return kernel.loop(0, node.image.shape[3], line, tile)

            zeros = tiles.zeros(self.pixels * self.vectors, self.lanes, node.element_type)
            return kernel.loop(0, node.window[0], over_depth, zeros)

        def place(pixel: Extent, column: Extent) -> Position:
            return Position.at((image, row, first + pixel, panel * self.width + column), node.shape)

        is_inside = extents.all_of(run.is_inside, run.taps[1] - run.taps[0] >= node.window[0])
        tile = kernel.branch(is_inside, partial(convolve, True), partial(convolve, False))
        columns = tiles.columns_left(node.shape[3], self.panels, self.width, panel)
        tiles.finish_tile(kernel, tile, self.vectors, run.count, columns, place)

    def _line(
        self,
        run: tiles.Run,
        is_inside: bool,
        image: Extent,
        panel: Extent,
        tap: Extent,
        channel: Extent,
        *tile: Scalar,
    ) -> Sequence[Scalar]:
        """Add one row of the window, in one channel."""
        kernel, node, width = self.kernel, self.node, self.node.image.shape[2]

        def address(column: Extent) -> tuple[ir.Value, Extent]:
            indices = (image, run.top + tap * node.dilations[0], column, channel)
            return kernel.address(node.image, Position.at(indices, node.image.shape))

        (memory, start), stride = address(run.left), address(1)[1] - address(0)[1]
        start = kernel.name(start)
        if not is_inside:  # The line is copied, with its padding.
            copy = kernel.scratch(run.span, node.element_type)
            zero = scalar.constant(0, node.element_type)

            def fetch(i: Extent) -> None:
                exists = [
                    tap >= run.taps[0],
                    tap < run.taps[1],
                    run.left + i >= 0,
                    run.left + i < width,
                ]
                read = partial(kernel.load, memory, start + i * stride)
                kernel.store(copy, i, kernel.guarded(exists, read, zero))

            kernel.loop(0, run.span, fetch)
            memory, start, stride = copy, 0, 1

        def step(i: Extent, *tile: Scalar) -> list[Scalar]:
            places = (i * node.dilations[1] + j * node.strides[1] for j in range(self.pixels))
            rows = [(memory, start + place * stride, 0) for place in places]
            weights = linearise((panel, tap, i, channel, 0), node.filter.shape)
            return tiles.accumulate(kernel, tile, rows, node.filter, weights, (0, 1))

        return kernel.loop(0, node.window[1], step, tile)
