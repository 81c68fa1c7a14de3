"""Finds where Winograd's method may be used.

The method mixes all pixels of a tile and all places of the window, so each output gets a share of
every rounding error, infinity and NaN. That is harmless only if those are of like magnitudes.

A pixel's *magnitude* is a sum of its channels' absolute values, weighted by how much the filter
makes of each. A window's is the sum of its pixels'. It is zero only for a window of zeros.
"""

import math
from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.toom_cook import Scheme
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.nodes import Node, Window
from pyir.lowering.codegen.positions import linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

# The largest ratio between the windows of a tile, and between the places in one output's filter.
_WINDOW_RANGE, _FILTER_RANGE = 16, 64
# Up to these, no transform and no product can overflow.
_LARGEST_WINDOW, _LARGEST_FILTER = 2.0**72, 2.0**24
_SMALLEST_NORMAL = 2.0**-126
# Channels weigh from 1, so that no magnitude underflows, to about this.
_HEAVY = 2.0**20
_WINDOWS = 8  # A row of a tile has at most this many.


def _absolute(x: Scalar) -> Scalar:
    return scalar.apply("math.absf", x)


@dataclass(eq=False)
class Ratings(MachineOp):
    """The weight of each input channel, and then 0 for each output that is unsafe."""

    kind = "ratings"

    filter: Node
    lanes: int

    def emit(self, kernel: Kernel) -> None:
        (*window, inputs, outputs), element = self.filter.shape, self.element_type
        taps = extents.product(window)
        count = kernel(taps).convert("index_cast", ir.IntegerType.get_signless(32))
        per_tap = 1 / count.convert("sitofp", element)

        def rate(column: Extent) -> None:
            def weight(tap: Extent, channel: Extent) -> Scalar:
                offset = (tap * inputs + channel) * outputs + column
                return _absolute(kernel.read(self.filter, offset))

            def compare(tap: Extent, least: Scalar, most: Scalar) -> list[Scalar]:
                (total,) = kernel.loop(0, inputs, lambda i, x: [x + weight(tap, i)], [zero])
                return [scalar.minimum(least, total), scalar.maximum(most, total)]

            def weigh(channel: Extent) -> None:
                (total,) = kernel.loop(0, taps, lambda i, x: [x + weight(i, channel)], [zero])
                share = scalar.select(is_safe & (most > 0), total / most, 0)
                more = scalar.combine_lanes("addf", share) * (per_tap * _HEAVY)
                kernel.write(self, channel, kernel.read(self, channel) + more)

            zero = scalar.constant(0, kernel.vector_of(element))
            least, most = kernel.loop(0, taps, compare, [zero + math.inf, zero])
            is_even = most <= least * _FILTER_RANGE + _SMALLEST_NORMAL
            is_safe = is_even & (most <= per_tap * _LARGEST_FILTER)
            kernel.write(self, inputs + column, scalar.select(is_safe, zero + 1, 0))
            kernel.loop(0, inputs, weigh)

        def rate_all() -> None:
            one = scalar.constant(1, element)
            kernel.loop(0, inputs, lambda channel: kernel.write(self, channel, one))
            kernel.vector_loop(0, outputs, self.lanes, rate)

        kernel.distribute((), 4 * self.filter.size, rate_all)


@dataclass(eq=False)
class Magnitudes(MachineOp):
    kind = "magnitudes"

    image: Node
    ratings: Node
    lanes: int
    has_full_vectors: bool

    def emit(self, kernel: Kernel) -> None:
        inputs = self.image.shape[3]

        def measure(pixel: Extent) -> None:
            def add(channel: Extent, total: Scalar) -> list[Scalar]:
                x = _absolute(kernel.read(self.image, pixel * inputs + channel))
                return [scalar.multiply_add(x, kernel.read(self.ratings, channel), total)]

            zeros = tiles.zeros(1, self.lanes, self.element_type)
            (total,) = kernel.vector_loop(0, inputs, self.lanes, add, zeros)
            kernel.write(self, pixel, scalar.combine_lanes("addf", total))

        kernel.distribute((self.size,), 4 * inputs, measure)


def are_outputs_safe(kernel: Kernel, ratings: Node, offsets: Extent) -> Scalar:
    """Whether the filter is safe for the outputs in all lanes."""
    is_safe = kernel.read(ratings, offsets) > 0
    return scalar.combine_lanes("andi", kernel.where_active(is_safe, 1))


def is_tile_safe(
    kernel: Kernel, magnitudes: Node, window: Window, corner: Shape, rows: Extent, columns: Extent
) -> Scalar:
    """Whether the tile at an output pixel is safe, of which so many rows and columns exist."""
    shape, element, low = magnitudes.shape, magnitudes.element_type, window.low
    (image, top, left), (down, across) = corner, window.dilations
    # These windows cover all that the tile reads.
    height, width = (Scheme.for_window(n).reach - n + 1 for n in window.sizes)
    zeros = tiles.zeros(1, _WINDOWS, element)
    lines = kernel.scratch((height + window.sizes[0] - 1) * _WINDOWS, element)

    def sum_line(i: Extent) -> None:
        def add(j: Extent, total: Scalar) -> list[Scalar]:
            column = left - low[1] + (j + lane) * across
            with kernel.masked(extents.all_of(column >= 0, column < shape[2])):
                offset = linearise((image, row, column), shape)
                return [total + kernel.read(magnitudes, offset)]

        row = kernel.name(top - low[0] + i * down)
        (line,) = kernel.branch(
            extents.all_of(row >= 0, row < shape[1]),
            lambda: kernel.loop(0, window.sizes[1], add, zeros),
            lambda: zeros,
        )
        kernel.store_whole(lines, i * _WINDOWS, line)

    def compare(i: Extent, least: Scalar, most: Scalar) -> list[Scalar]:
        def add(j: Extent, total: Scalar) -> list[Scalar]:
            return [total + kernel.load_whole(lines, (i + j) * _WINDOWS, total.type)]

        (total,) = kernel.loop(0, window.sizes[0], add, zeros)
        is_less = kernel.truth(lane < columns * (i < rows)) & (total < least)
        return [scalar.select(is_less, total, least), scalar.maximum(most, total)]

    with kernel.lanes(_WINDOWS, width) as lane:
        kernel.loop(0, height + window.sizes[0] - 1, sum_line)
        least, most = kernel.loop(0, height, compare, [zeros[0] + math.inf, *zeros])
    limit = scalar.minimum(scalar.combine_lanes("minimumf", least) * _WINDOW_RANGE, _LARGEST_WINDOW)
    return scalar.combine_lanes("andi", most <= limit)
