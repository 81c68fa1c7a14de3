"""Dense convolutions at stride 1 with a fraction of the multiplications, by Winograd's method.

Tiles of the image and the filter are transformed. The convolution is then one matrix product for
each place in a tile, and a last transform gives the pixels. A workgroup takes a block of tiles
through all three steps, in a workspace that stays in its cache. The rare tile in which one
output could spoil another is summed directly instead.

The filter is packed as [panel, *part of the window, chunk, place, channel in the chunk, column].
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.toom_cook import Matrix, Scheme
from pyir.lowering.codegen.cpu.winograd_ranges import Ranges
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import MOST_SEATS, Additions
from pyir.lowering.codegen.positions import Position, delinearise, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

if TYPE_CHECKING:
    from pyir.lowering.codegen.cpu.machine import Processor

# With fewer channels the transforms cost more than they save. With more, the larger filter does.
_FEWEST_CHANNELS, _LARGEST_FILTER = 16, 256 * 256
# The least saving in multiplications, and the fewest tiles: beside the dense and sparse kernels.
_LIMITS, _TYPICAL_EXTENT = ((1.9, 9), (2.9, 24)), 48
_BLOCK, _CHUNK = 24, 64  # About this many tiles and input channels are in the workspace.
_COLUMNS = 64  # So are this many outputs, which share the transform of the image.
_TALLEST_WINDOW = 256  # Each of its rows takes room on the stack.
_DIRECT_PIXELS = 8  # The direct sum takes this many at once.


def pays_for(node: nodes.Convolution, can_skip_zeros: bool) -> bool:
    if not isinstance(node, nodes.Contraction) or tuple(node.strides) != (1, 1):
        return False
    inputs, outputs = node.filter.shape[2:]
    if not (isinstance(inputs, int) and isinstance(outputs, int)):
        return False
    image = [n if isinstance(n, int) else _TYPICAL_EXTENT for n in node.shape[1:3]]
    schemes = list(map(Scheme.for_window, node.window))
    count = math.prod(map(_tile_count, image, schemes, node.dilations))
    products = math.prod(x.places * x.parts for x in schemes)
    least_saving, fewest_tiles = _LIMITS[can_skip_zeros]
    return (
        isinstance(node.element_type, ir.F32Type)
        and min(inputs, outputs) >= _FEWEST_CHANNELS
        and inputs * outputs <= _LARGEST_FILTER
        and node.window[0] <= _TALLEST_WINDOW
        and provably(count >= fewest_tiles)
        and provably(count * products <= int(math.prod([*image, *node.window]) / least_saving))
    )


def convolution(node: nodes.Convolution, machine: "Processor", add: Additions) -> nodes.Node:
    plan, element = _Plan(node, machine, ranges := Ranges(node, machine, add)), node.element_type
    filter = nodes.Special(plan.filter_shape, element, "winograd", [node.filter], plan.pack)
    add.to_filter(filter)
    zeros = add.node(nodes.Fill((plan.inputs,), element, 0))
    sources = [node.image, filter, add.workspace(plan.workspace_size), zeros, node.filter]
    sources += [ranges.ratings, ranges.magnitudes]
    return nodes.Special(node.shape, element, "winograd", sources, plan.convolve)


def _tile_count(extent: Extent, scheme: Scheme, dilation: int) -> Extent:
    """The pixels of a tile are `dilation` apart, so that many tiles interleave."""
    return extents.ceil_divide(extent, scheme.pixels * dilation) * dilation


def _times(matrix: Matrix, line: Sequence[Scalar]) -> list[Scalar]:
    def combine(row: Matrix) -> Scalar:
        terms = sorted(zip(row.tolist(), line, strict=True), key=lambda term: term[0] != 1)
        (factor, x), *rest = (term for term in terms if term[0])

        def add(total: Scalar, term: tuple[float, Scalar]) -> Scalar:
            return scalar.multiply_add(scalar.constant(term[0], x.type), term[1], total)

        return reduce(add, rest, x * factor)

    return list(map(combine, matrix))


def _transform(
    kernel: Kernel,
    matrices: Sequence[Matrix],
    read: Callable[[int, Extent], Scalar],
    write: Callable[[Extent, int, Scalar], None],
) -> None:
    """Multiply a tile of vectors by one matrix along its columns, and the other along its rows."""
    (rows, height), (_, width) = (matrix.shape for matrix in matrices)
    lanes, type = kernel.width, kernel.vector_of(ir.F32Type.get())
    between = kernel.scratch(rows * width * lanes, type.element_type)

    def down(j: Extent) -> None:
        for i, x in enumerate(_times(matrices[0], [read(i, j) for i in range(height)])):
            kernel.store_whole(between, (i * width + j) * lanes, x)

    def across(i: Extent) -> None:
        line = [kernel.load_whole(between, (i * width + j) * lanes, type) for j in range(width)]
        for j, x in enumerate(_times(matrices[1], line)):
            write(i, j, x)

    kernel.loop(0, width, down)
    kernel.loop(0, rows, across)


class _Plan:
    def __init__(self, node: nodes.Convolution, machine: "Processor", ranges: Ranges) -> None:
        self.node, self.ranges = node, ranges
        self.low = node.padding.low[1:3] if node.padding else (0, 0)
        self.schemes = list(map(Scheme.for_window, node.window))
        self.parts = tuple(x.parts for x in self.schemes)
        self.sides = tuple(x.places for x in self.schemes)
        self.places = math.prod(self.sides)
        self.inputs, self.outputs = (static(n, "a filter") for n in node.filter.shape[2:])
        self.lanes = lanes = machine.lanes(node.element_type)
        self.width = machine.panel_width(self.outputs, node.element_type)
        self.panels = -(-self.outputs // self.width)
        self.columns = tiles.even_length(self.panels, max(_COLUMNS // self.width, 1)) * self.width
        self.chunk = (
            -(-self.inputs // (max((self.inputs + _CHUNK // 2 - 1) // _CHUNK, 1) * lanes)) * lanes
        )
        self.steps = (*self.parts, -(-self.inputs // self.chunk))
        self.filter_shape = (self.panels, *self.steps, self.places, self.chunk, self.width)

        self.rows = machine.tile_rows(self.width // lanes)
        block = max(_BLOCK // self.rows, 1) * self.rows
        counts = map(_tile_count, node.shape[1:3], self.schemes, node.dilations)
        self.grid = (node.shape[0], *counts)
        self.tiles = extents.product(self.grid)
        self.blocks = extents.ceil_divide(self.tiles, block)
        self.block = block
        # One more vector keeps the places of a tile out of each other's cache sets.
        self.image_stride = block * self.chunk + lanes
        self.product_stride = block * self.columns + lanes
        self.workspace_size = self.places * (self.image_stride + self.product_stride)

    def pack(self, kernel: Kernel, packed: nodes.Special) -> None:
        (filter,) = packed.sources

        def vector(panel: Extent, *indices: Extent) -> None:
            *part, chunk, row, number = indices
            channel, column = chunk * self.chunk + row, panel * self.width + number * self.lanes

            def read(*tap: Extent) -> Scalar:
                moved = (i + n * x.taps for i, n, x in zip(tap, part, self.schemes, strict=True))
                with kernel.masked(_is_within(place := (*moved, channel), filter.shape)):
                    return kernel.read(filter, linearise((*place, column + lane), filter.shape))

            def write(i: Extent, j: int, x: Scalar) -> None:
                place = (panel, *part, chunk, i * self.sides[1] + j, row, number * self.lanes)
                kernel.store_whole(kernel.memory(packed), linearise(place, packed.shape), x)

            with kernel.lanes(self.lanes, self.outputs - column) as lane:
                _transform(kernel, [x.of_filter for x in self.schemes], read, write)

        grid = (self.panels, *self.steps, self.chunk, self.width // self.lanes)
        kernel.distribute(grid, self.places * self.lanes * 8, vector)

    def convolve(self, kernel: Kernel, node: nodes.Special) -> None:
        def work_on(number: Extent, share: Extent) -> None:
            _Block(self, kernel, node, number, share * self.columns).emit()

        work = 2 * self.block * self.places * math.prod(self.parts) * self.inputs * self.columns
        kernel.distribute((self.blocks, -(-self.outputs // self.columns)), work, work_on)
        kernel.workgroups = extents.minimum(kernel.workgroups, MOST_SEATS)


def _is_within(indices: Shape, shape: Shape) -> Extent:
    pairs = zip(indices, shape, strict=False)
    return extents.all_of(*(extents.all_of(i >= 0, i < extent) for i, extent in pairs))


class _Block:
    """Some tiles, and some panels of the filter, from the output `column` on."""

    def __init__(
        self, plan: _Plan, kernel: Kernel, node: nodes.Special, number: Extent, column: Extent
    ) -> None:
        self.plan, self.kernel, self.column = plan, kernel, column
        self.columns = kernel.name(extents.minimum(plan.outputs - column, plan.columns))
        self.image, self.filter, workspace, self.zeros, *_ = node.sources
        self.memory, self.images = kernel.own_part(workspace)
        self.products = self.images + plan.places * plan.image_stride
        self.first = kernel.name(number * plan.block, extents.NONNEGATIVE)
        self.count = kernel.name(extents.minimum(plan.tiles - self.first, plan.block))
        self.type = ir.VectorType.get([plan.lanes], node.element_type)

    def emit(self) -> None:
        plan, kernel = self.plan, self.kernel

        def step(number: Extent) -> None:
            *part, chunk = (kernel.name(i) for i in delinearise(number, plan.steps))
            channel = chunk * plan.chunk
            depth = kernel.name(extents.minimum(plan.inputs - channel, plan.chunk))
            kernel.loop(0, self.count, partial(self._read_tile, tuple(part), channel, depth))

            def multiply(place: Extent) -> None:
                panel = partial(self._multiply, number, depth, place)
                kernel.loop(0, self.columns, panel, step=plan.width)

            kernel.loop(0, plan.places, multiply)

        kernel.loop(0, math.prod(plan.steps), step)
        kernel.loop(0, self.count, self._write_tile)

    def _corner(self, tile: Extent) -> list[Extent]:
        """The image, row and column of a tile's first pixel."""
        plan = self.plan
        image, *place = (
            self.kernel.name(i, extents.NONNEGATIVE)
            for i in delinearise(self.first + tile, plan.grid)
        )
        axes = zip(place, plan.schemes, plan.node.dilations, strict=True)
        return [image, *(self.kernel.name(i // d * d * x.pixels + i % d) for i, x, d in axes)]

    def _read_tile(self, part: Shape, channel: Extent, depth: Extent, tile: Extent) -> None:
        plan, kernel, shape = self.plan, self.kernel, self.image.shape
        (image, *corner), (down, across) = self._corner(tile), plan.node.dilations
        axes = zip(corner, plan.low, part, plan.schemes, plan.node.dilations, strict=True)
        top, left = (kernel.name(i - low + n * x.taps * d) for i, low, n, x, d in axes)
        start = kernel.name(linearise((image, top, left, channel), shape))
        ahead = 2 * plan.schemes[1].pixels * across * plan.inputs

        def vector(is_inside: bool, first: Extent) -> None:
            def read(i: int, j: Extent) -> Scalar:
                exists = _is_within((top + i * down, left + j * across), shape[1:])
                offset = start + linearise((0, i * down, j * across, first), shape)
                if not is_inside:  # Even a masked load is very slow on a page that is not there.
                    offset = kernel.name(scalar.select(kernel.truth(exists), kernel(offset), 0))
                kernel.prefetch(self.image, offset + ahead)
                with kernel.masked(1 if is_inside else exists):
                    return kernel.read(self.image, offset + lane)

            def write(i: Extent, j: int, x: Scalar) -> None:
                place = self.images + (i * plan.sides[1] + j) * plan.image_stride
                kernel.store_whole(self.memory, place + tile * plan.chunk + first, x)

            active = None if plan.inputs % plan.lanes == 0 else depth - first
            with kernel.lanes(plan.lanes, active) as lane:
                _transform(kernel, [x.of_image for x in plan.schemes], read, write)

        def vectors(is_inside: bool) -> None:
            kernel.loop(0, depth, partial(vector, is_inside), step=plan.lanes)

        end = top + (plan.sides[0] - 1) * down, left + (plan.sides[1] - 1) * across
        fits = extents.all_of(_is_within((top, left), shape[1:]), _is_within(end, shape[1:]))
        kernel.branch(fits, partial(vectors, True), partial(vectors, False))

    def _multiply(self, step: Extent, depth: Extent, place: Extent, column: Extent) -> None:
        plan, kernel = self.plan, self.kernel
        size, steps = plan.chunk * plan.width, math.prod(plan.steps)
        panel = (self.column + column) // plan.width
        start = kernel.name(((panel * steps + step) * plan.places + place) * size)
        products = self.products + place * plan.product_stride + column

        def rows(first: Extent) -> None:
            source = kernel.name(self.images + place * plan.image_stride + first * plan.chunk)
            target = kernel.name(products + first * plan.columns)
            vectors = range(0, plan.width, plan.lanes)
            offsets = [target + i * plan.columns + j for i in range(plan.rows) for j in vectors]
            zeros = tiles.zeros(len(offsets), plan.lanes, self.type.element_type)
            starts = [(self.memory, source + i * plan.chunk, 1) for i in range(plan.rows)]
            ahead = start + size + first // plan.rows * plan.chunk * plan.lanes
            run = tiles.accumulate(kernel, zeros, starts, self.filter, start, (0, depth), ahead)

            def add_totals() -> list[Scalar]:
                pairs = zip(offsets, run, strict=True)
                return [kernel.load_whole(self.memory, i, self.type) + x for i, x in pairs]

            tile = kernel.branch(step > 0, add_totals, lambda: run)
            for offset, total in zip(offsets, tile, strict=True):
                kernel.store_whole(self.memory, offset, total)

        kernel.loop(0, self.count, rows, step=plan.rows)

    def _sum_directly(self, corner: Shape, pixels: ir.Value, columns: Extent) -> None:
        """Fill `pixels` with one vector of outputs for each pixel of a tile."""
        plan, kernel, node = self.plan, self.kernel, self.plan.node
        (image, top, left), (down, across) = corner, node.dilations
        shape, taps = tuple(x.pixels for x in plan.schemes), (math.prod(node.window),)
        count = min(math.prod(shape), _DIRECT_PIXELS)
        table = kernel.scratch(count, ir.IndexType.get())

        def locate(first: Extent, tap: Shape, number: Extent) -> None:
            i, j = delinearise(first + number, shape)
            pixel = image, top + i * down, left + j * across
            position, _ = node.locate(pixel, delinearise(tap[0], tuple(node.window)), 0)
            exists = kernel.truth(_is_within(position.indices[1:3], self.image.shape[1:]))
            kernel.store(table, number, scalar.select(exists, kernel(position.offset), -1))

        def add_tap(first: Extent, tap: Shape, *totals: Scalar) -> Sequence[Scalar]:
            kernel.loop(0, count, partial(locate, first, tap))
            offsets = (kernel.load(table, i) for i in range(count))
            sources = [tiles.row_at(kernel, self.image, self.zeros, offset) for offset in offsets]

            def add(channel: Shape, *totals: Scalar) -> list[Scalar]:
                offset = linearise((*tap, *channel, columns), (*taps, plan.inputs, plan.outputs))
                weight = kernel.read(node.filter, offset)
                xs = (kernel.load(memory, start + channel[0]) for memory, start in sources)
                return [scalar.multiply_add(x, weight, y) for x, y in zip(xs, totals, strict=True)]

            return sums.over(kernel, (plan.inputs,), sums.PRODUCT_RUN, add, totals)

        def sum_some(first: Extent) -> None:
            zeros = tiles.zeros(count, plan.lanes, self.type.element_type)
            add = partial(add_tap, first)
            totals = sums.over(kernel, taps, sums.PRODUCT_RUN, add, zeros, plan.inputs)
            for i, total in enumerate(totals):
                kernel.store_whole(pixels, (first + i) * plan.lanes, total)

        kernel.loop(0, math.prod(shape), sum_some, step=count)

    def _write_tile(self, tile: Extent) -> None:
        plan, kernel, shape = self.plan, self.kernel, self.plan.node.shape
        (image, top, left), (down, across) = self._corner(tile), plan.node.dilations
        height, width = (x.pixels for x in plan.schemes)
        # The pixels pass through the stack, so that the epilogue's code exists once.
        pixels = kernel.scratch(height * width * plan.lanes, self.type.element_type)
        rows, columns = (
            kernel.name(extents.minimum(extents.ceil_divide(extents.maximum(rest, 0), d), most))
            for rest, d, most in ((shape[1] - top, down, height), (shape[2] - left, across, width))
        )

        is_tile_safe = plan.ranges.is_tile_safe(kernel, (image, top, left), rows, columns)

        def vector(first: Extent) -> None:
            column = self.column + first

            def read(i: int, j: Extent) -> Scalar:
                place = self.products + (i * plan.sides[1] + j) * plan.product_stride
                return kernel.load_whole(
                    self.memory, place + tile * plan.columns + first, self.type
                )

            def write(i: Extent, j: int, x: Scalar) -> None:
                kernel.store_whole(pixels, (i * width + j) * plan.lanes, x)

            def finish(i: Extent, j: Extent) -> None:
                place = Position.at(
                    (image, top + i * down, left + j * across, column + lane), shape
                )
                kernel.finish(
                    place, kernel.load_whole(pixels, (i * width + j) * plan.lanes, self.type)
                )

            active = None if plan.outputs % plan.lanes == 0 else plan.outputs - column
            with kernel.lanes(plan.lanes, active) as lane:
                kernel.branch(
                    is_tile_safe & plan.ranges.are_outputs_safe(kernel, column + lane),
                    lambda: _transform(kernel, [x.of_products for x in plan.schemes], read, write),
                    lambda: self._sum_directly((image, top, left), pixels, column + lane),
                )
                kernel.loop(0, rows, lambda i: kernel.loop(0, columns, partial(finish, i)))

        kernel.loop(0, self.columns, vector, step=plan.lanes)
