"""The kernel for dense convolutions of a few channels, such as a picture's.

The sum over the depth is too short to pay for an address in each row of a tile. So a tile is a
strip of one output row, and reads the image where it lies, in any layout and with no padding.

The filter is packed as for any contraction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.registers import Registers, even_length
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import GraphEditor
from pyir.lowering.codegen.nodes import Node, Order
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

_MOST_CHANNELS, _MOST_PIXELS, _WIDEST_WINDOW = 4, 16, 11
_LONGEST_STEP = 32  # At an edge, the line that a tile spans is copied to the stack.


def suits(node: nodes.Contraction) -> bool:
    window, channels = node.window, node.lhs.shape[-1]
    if not (window.sizes and provably(channels <= _MOST_CHANNELS)):
        return False
    return (
        1 < window.sizes[1] <= _WIDEST_WINDOW
        and provably(extents.product([*window.sizes, channels]) <= sums.PRODUCT_RUN)
        and max(window.strides[1], window.dilations[1]) <= _LONGEST_STEP
    )


def implement(node: nodes.Contraction, registers: Registers, graph: GraphEditor) -> Node:
    element, lanes = node.element_type, registers.lanes(node.element_type)
    width = registers.panel_width(node.shape[-1], element)
    filter = tiles.packed(node.rhs, 0, width, graph.prepack)
    # In a longer tile of wider rows, LLVM loads all pixels first, and runs out of registers.
    vectors = width // lanes
    most = registers.tile_rows(1, _MOST_PIXELS) if vectors == 1 else registers.tile_rows(vectors)
    pixels = even_length(node.shape[2], most)
    return FirstLayer(node.shape, element, node.lhs, filter, node.window, lanes, vectors, pixels)


@dataclass(eq=False)
class FirstLayer(MachineOp):
    kind = "first_layer"

    image: Node
    filter: Node
    window: nodes.Window
    lanes: int
    vectors: int
    pixels: int

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.image, Order.STRIDED), (self.filter, Order.DENSE)]

    def emit(self, kernel: Kernel) -> None:
        (images, height, width, _), panels = self.shape, self.filter.shape[0]
        summed = extents.product(self.filter.shape[1:-1])
        work = self.pixels * self.vectors * self.lanes * (2 * summed + kernel.group.cost)
        grid = (images, height, extents.ceil_divide(width, self.pixels), panels)
        kernel.distribute(grid, work, partial(self._tile, kernel))

    def _tile(
        self, kernel: Kernel, image: Extent, row: Extent, number: Extent, panel: Extent
    ) -> None:
        first, width = number * self.pixels, self.vectors * self.lanes
        strip = tiles.Strip(kernel, self.image, self.window, row, first, self.pixels)

        def convolve(is_inside: bool) -> list[Scalar]:
            def over_depth(tap: Extent, *tile: Scalar) -> list[Scalar]:
                line = partial(self._line, kernel, strip, is_inside, image, panel, tap)
                return kernel.loop(0, self.image.shape[3], line, tile)

            zeros = tiles.zeros(self.pixels * self.vectors, self.lanes, self.element_type)
            return kernel.loop(0, self.window.sizes[0], over_depth, zeros)

        def place(pixel: Extent, column: Extent) -> Position:
            return Position.at((image, row, first + pixel, panel * width + column), self.shape)

        is_inside = extents.all_of(
            strip.is_inside, strip.taps[1] - strip.taps[0] >= self.window.sizes[0]
        )
        tile = kernel.branch(is_inside, partial(convolve, True), partial(convolve, False))
        columns = tiles.columns_left(self.shape[3], self.filter.shape[0], width, panel)
        count = kernel.name(extents.minimum(self.shape[2] - first, self.pixels))
        tiles.finish_tile(kernel, tile, self.vectors, count, columns, place)

    def _line(
        self,
        kernel: Kernel,
        strip: tiles.Strip,
        is_inside: bool,
        image: Extent,
        panel: Extent,
        tap: Extent,
        channel: Extent,
        *tile: Scalar,
    ) -> Sequence[Scalar]:
        """Add one row of the window, in one channel."""
        width, window = self.image.shape[2], self.window

        def address(column: Extent) -> tuple[ir.Value, Extent]:
            indices = (image, strip.top + tap * window.dilations[0], column, channel)
            return kernel.address(self.image, Position.at(indices, self.image.shape))

        (memory, start), stride = address(strip.left), address(1)[1] - address(0)[1]
        start = kernel.name(start)
        if not is_inside:  # The line is copied, with its padding.
            copy = kernel.scratch(strip.span, self.element_type)
            zero = scalar.constant(0, self.element_type)

            def fetch(i: Extent) -> None:
                exists = [
                    tap >= strip.taps[0],
                    tap < strip.taps[1],
                    strip.left + i >= 0,
                    strip.left + i < width,
                ]
                read = partial(kernel.load, memory, start + i * stride)
                kernel.store(copy, i, kernel.guarded(exists, read, zero))

            kernel.loop(0, strip.span, fetch)
            memory, start, stride = copy, 0, 1

        def step(i: Extent, *tile: Scalar) -> list[Scalar]:
            places = (i * window.dilations[1] + j * window.strides[1] for j in range(self.pixels))
            rows = [(memory, start + place * stride, 0) for place in places]
            weights = linearise((panel, tap, i, channel, 0), self.filter.shape)
            return tiles.accumulate(kernel, tile, rows, self.filter, weights, (0, 1))

        return kernel.loop(0, self.window.sizes[1], step, tile)
