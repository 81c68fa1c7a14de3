"""Dense convolutions at stride 1 with a fraction of the multiplications, by Winograd's method.

Tiles of the image and the filter are transformed. The convolution is then one matrix product for
each place in a tile, and a last transform gives the pixels. A workgroup takes a block of tiles
through all three steps, in a workspace that stays in its cache. The rare tile in which one
output could spoil another is summed directly instead.

The filter is packed as [panel, *part of the window, slab, place, channel in the slab, column].
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.dialects_td.core.values import static
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import tiles
from pyir.lowering.codegen.cpu.registers import Registers, even_length
from pyir.lowering.codegen.cpu.toom_cook import Matrix, Scheme
from pyir.lowering.codegen.cpu.winograd_ranges import (
    Magnitudes,
    Ratings,
    are_outputs_safe,
    is_tile_safe,
)
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import MOST_THREADS, GraphEditor
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import Position, delinearise, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

# With fewer channels the transforms cost more than they save. With more, the larger filter does.
_FEWEST_CHANNELS, _LARGEST_FILTER = 16, 256 * 256
# The least saving in multiplications, and the fewest tiles: beside the dense and sparse kernels.
_LIMITS, _TYPICAL_EXTENT = ((1.9, 9), (2.9, 24)), 48
_BLOCK, _SLAB = 24, 64  # About this many tiles and input channels are in the workspace.
_COLUMNS = 64  # So are this many outputs, which share the transform of the image.
_TALLEST_WINDOW = 256  # Each of its rows takes room on the stack.
_DIRECT_PIXELS = 8  # The direct sum takes this many at once.


def suits(node: nodes.Contraction, can_skip_zeros: bool) -> bool:
    window = node.window
    if window.strides != (1, 1):
        return False
    inputs, outputs = node.rhs.shape[2:]
    if not (isinstance(inputs, int) and isinstance(outputs, int)):
        return False
    image = [n if isinstance(n, int) else _TYPICAL_EXTENT for n in node.shape[1:3]]
    schemes = list(map(Scheme.for_window, window.sizes))
    count = math.prod(map(_tile_count, image, schemes, window.dilations))
    products = math.prod(x.places * x.parts for x in schemes)
    least_saving, fewest_tiles = _LIMITS[can_skip_zeros]
    return (
        isinstance(node.element_type, ir.F32Type)
        and min(inputs, outputs) >= _FEWEST_CHANNELS
        and inputs * outputs <= _LARGEST_FILTER
        and window.sizes[0] <= _TALLEST_WINDOW
        and provably(count >= fewest_tiles)
        and provably(count * products <= int(math.prod([*image, *window.sizes]) / least_saving))
    )


def implement(node: nodes.Contraction, registers: Registers, graph: GraphEditor) -> Node:
    image, element, lanes = node.lhs, node.element_type, registers.lanes(node.element_type)
    inputs, outputs = (static(n, "a filter") for n in node.rhs.shape[2:])
    schemes = tuple(map(Scheme.for_window, node.window.sizes))
    width = registers.panel_width(outputs, element)
    panels, rows = -(-outputs // width), registers.tile_rows(width // lanes)
    slab = -(-inputs // (max((inputs + _SLAB // 2 - 1) // _SLAB, 1) * lanes)) * lanes
    columns = even_length(panels, max(_COLUMNS // width, 1)) * width
    tiling = _Tiling(schemes, lanes, width, rows, slab, columns)
    shape = (panels, *(x.parts for x in schemes), -(-inputs // slab), tiling.places, slab, width)
    has_full_vectors = inputs % lanes == 0, outputs % lanes == 0
    ratings = graph.prepack(Ratings((inputs + outputs,), element, node.rhs, lanes))
    magnitudes = Magnitudes(image.shape[:3], element, image, ratings, lanes, has_full_vectors[0])
    return Winograd(
        *(node.shape, element, image, node.rhs, ratings, graph.add(magnitudes)),
        packed=graph.prepack(TransformedFilter(shape, element, node.rhs, schemes, lanes)),
        workspace=graph.workspace(tiling.places * (tiling.image_stride + tiling.product_stride)),
        zeros=graph.add(nodes.Fill((inputs,), element, 0)),
        window=node.window,
        tiling=tiling,
        has_full_vectors=has_full_vectors,
    )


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


@dataclass(frozen=True)
class _Tiling:
    """The workspace holds a `block` of tiles, a `slab` of their channels, and `columns` outputs."""

    schemes: tuple[Scheme, ...]
    lanes: int
    width: int  # Of a panel.
    rows: int  # Of a tile in registers.
    slab: int
    columns: int

    @property
    def sides(self) -> tuple[int, ...]:
        return tuple(x.places for x in self.schemes)

    @property
    def places(self) -> int:
        return math.prod(self.sides)

    @property
    def block(self) -> int:
        return max(_BLOCK // self.rows, 1) * self.rows

    @property
    def image_stride(self) -> int:
        """One more vector keeps the places of a tile out of each other's cache sets."""
        return self.block * self.slab + self.lanes

    @property
    def product_stride(self) -> int:
        return self.block * self.columns + self.lanes


@dataclass(eq=False)
class TransformedFilter(MachineOp):
    kind = "transformed_filter"

    filter: Node
    schemes: tuple[Scheme, ...]
    lanes: int

    def emit(self, kernel: Kernel) -> None:
        filter, (*outer, places, slab, width) = self.filter, self.shape

        def vector(panel: Extent, *indices: Extent) -> None:
            *part, step, row, number = indices
            channel, column = step * slab + row, panel * width + number * self.lanes

            def read(*tap: Extent) -> Scalar:
                moved = (i + n * x.taps for i, n, x in zip(tap, part, self.schemes, strict=True))
                with kernel.masked(_is_within(place := (*moved, channel), filter.shape)):
                    return kernel.read(filter, linearise((*place, column + lane), filter.shape))

            def write(i: Extent, j: int, x: Scalar) -> None:
                place = i * self.schemes[1].places + j
                indices = (panel, *part, step, place, row, number * self.lanes)
                kernel.store_whole(kernel.memory(self), linearise(indices, self.shape), x)

            with kernel.lanes(self.lanes, filter.shape[3] - column) as lane:
                _transform(kernel, [x.of_filter for x in self.schemes], read, write)

        kernel.distribute((*outer, slab, width // self.lanes), places * self.lanes * 8, vector)


@dataclass(eq=False)
class Winograd(MachineOp):
    kind = "winograd"

    image: Node
    filter: Node
    ratings: Node
    magnitudes: Node
    packed: Node
    workspace: Node
    zeros: Node
    window: nodes.Window
    tiling: _Tiling
    has_full_vectors: tuple[bool, bool]  # Of input channels, and of outputs.

    def emit(self, kernel: Kernel) -> None:
        tiling, (inputs, outputs) = self.tiling, self.filter.shape[2:]
        counts = map(_tile_count, self.shape[1:3], tiling.schemes, self.window.dilations)
        grid = (self.shape[0], *counts)

        def work_on(number: Extent, part: Extent) -> None:
            _Block(self, kernel, grid, number, part * tiling.columns).emit()

        products = tiling.places * math.prod(x.parts for x in tiling.schemes)
        blocks = extents.ceil_divide(extents.product(grid), tiling.block)
        work = 2 * tiling.block * products * inputs * tiling.columns
        kernel.distribute((blocks, extents.ceil_divide(outputs, tiling.columns)), work, work_on)
        kernel.workgroups = extents.minimum(kernel.workgroups, MOST_THREADS)


def _is_within(indices: Shape, shape: Shape) -> Extent:
    pairs = zip(indices, shape, strict=False)
    return extents.all_of(*(extents.all_of(i >= 0, i < extent) for i, extent in pairs))


class _Block:
    """Some tiles, and some panels of the filter, from the output `column` on."""

    def __init__(
        self, node: Winograd, kernel: Kernel, grid: Shape, number: Extent, column: Extent
    ) -> None:
        self.node, self.kernel, self.grid, self.column = node, kernel, grid, column
        self.tiling = tiling = node.tiling
        self.image, self.window, self.steps = node.image, node.window, node.packed.shape[1:4]
        self.inputs, self.outputs = node.filter.shape[2:]
        self.columns = kernel.name(extents.minimum(self.outputs - column, tiling.columns))
        self.memory, self.images = kernel.own_part(node.workspace)
        self.products = self.images + tiling.places * tiling.image_stride
        self.first = kernel.name(number * tiling.block, extents.NONNEGATIVE)
        self.count = kernel.name(extents.minimum(extents.product(grid) - self.first, tiling.block))
        self.type = ir.VectorType.get([tiling.lanes], node.element_type)

    def emit(self) -> None:
        tiling, kernel = self.tiling, self.kernel

        def step(number: Extent) -> None:
            *part, slab = (kernel.name(i) for i in delinearise(number, self.steps))
            channel = slab * tiling.slab
            depth = kernel.name(extents.minimum(self.inputs - channel, tiling.slab))
            kernel.loop(0, self.count, partial(self._read_tile, tuple(part), channel, depth))

            def multiply(place: Extent) -> None:
                panel = partial(self._multiply, number, depth, place)
                kernel.loop(0, self.columns, panel, step=tiling.width)

            kernel.loop(0, tiling.places, multiply)

        kernel.loop(0, extents.product(self.steps), step)
        kernel.loop(0, self.count, self._write_tile)

    def _corner(self, tile: Extent) -> list[Extent]:
        """The image, row and column of a tile's first pixel."""
        tiling = self.tiling
        image, *place = (
            self.kernel.name(i, extents.NONNEGATIVE)
            for i in delinearise(self.first + tile, self.grid)
        )
        axes = zip(place, tiling.schemes, self.window.dilations, strict=True)
        return [image, *(self.kernel.name(i // d * d * x.pixels + i % d) for i, x, d in axes)]

    def _read_tile(self, part: Shape, channel: Extent, depth: Extent, tile: Extent) -> None:
        tiling, kernel, shape = self.tiling, self.kernel, self.image.shape
        (image, *corner), (down, across) = self._corner(tile), self.window.dilations
        axes = zip(
            corner, self.window.low, part, tiling.schemes, self.window.dilations, strict=True
        )
        top, left = (kernel.name(i - low + n * x.taps * d) for i, low, n, x, d in axes)
        start = kernel.name(linearise((image, top, left, channel), shape))
        ahead = 2 * tiling.schemes[1].pixels * across * self.inputs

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
                place = self.images + (i * tiling.sides[1] + j) * tiling.image_stride
                kernel.store_whole(self.memory, place + tile * tiling.slab + first, x)

            active = None if self.node.has_full_vectors[0] else depth - first
            with kernel.lanes(tiling.lanes, active) as lane:
                _transform(kernel, [x.of_image for x in tiling.schemes], read, write)

        def vectors(is_inside: bool) -> None:
            kernel.loop(0, depth, partial(vector, is_inside), step=tiling.lanes)

        end = top + (tiling.sides[0] - 1) * down, left + (tiling.sides[1] - 1) * across
        fits = extents.all_of(_is_within((top, left), shape[1:]), _is_within(end, shape[1:]))
        kernel.branch(fits, partial(vectors, True), partial(vectors, False))

    def _multiply(self, step: Extent, depth: Extent, place: Extent, column: Extent) -> None:
        tiling, kernel = self.tiling, self.kernel
        size, steps = tiling.slab * tiling.width, extents.product(self.steps)
        panel = (self.column + column) // tiling.width
        start = kernel.name(((panel * steps + step) * tiling.places + place) * size)
        products = self.products + place * tiling.product_stride + column

        def rows(first: Extent) -> None:
            source = kernel.name(self.images + place * tiling.image_stride + first * tiling.slab)
            target = kernel.name(products + first * tiling.columns)
            vectors = range(0, tiling.width, tiling.lanes)
            offsets = [target + i * tiling.columns + j for i in range(tiling.rows) for j in vectors]
            zeros = tiles.zeros(len(offsets), tiling.lanes, self.type.element_type)
            starts = [(self.memory, source + i * tiling.slab, 1) for i in range(tiling.rows)]
            ahead = start + size + first // tiling.rows * tiling.slab * tiling.lanes
            run = tiles.accumulate(
                kernel, zeros, starts, self.node.packed, start, (0, depth), ahead
            )

            def add_totals() -> list[Scalar]:
                pairs = zip(offsets, run, strict=True)
                return [kernel.load_whole(self.memory, i, self.type) + x for i, x in pairs]

            tile = kernel.branch(step > 0, add_totals, lambda: run)
            for offset, total in zip(offsets, tile, strict=True):
                kernel.store_whole(self.memory, offset, total)

        kernel.loop(0, self.count, rows, step=tiling.rows)

    def _sum_directly(self, corner: Shape, pixels: ir.Value, columns: Extent) -> None:
        """Fill `pixels` with one vector of outputs for each pixel of a tile."""
        tiling, kernel, node, window = self.tiling, self.kernel, self.node, self.window
        (image, top, left), (down, across) = corner, window.dilations
        shape, taps = tuple(x.pixels for x in tiling.schemes), (math.prod(window.sizes),)
        count = min(math.prod(shape), _DIRECT_PIXELS)
        table = kernel.scratch(count, ir.IndexType.get())

        def locate(first: Extent, tap: Shape, number: Extent) -> None:
            i, j = delinearise(first + number, shape)
            pixel = image, top + i * down, left + j * across
            position, _ = window.locate(self.image, pixel, delinearise(tap[0], window.sizes), 0)
            exists = kernel.truth(_is_within(position.indices[1:3], self.image.shape[1:]))
            kernel.store(table, number, scalar.select(exists, kernel(position.offset), -1))

        def add_tap(first: Extent, tap: Shape, *totals: Scalar) -> Sequence[Scalar]:
            kernel.loop(0, count, partial(locate, first, tap))
            offsets = (kernel.load(table, i) for i in range(count))
            sources = [tiles.row_at(kernel, self.image, node.zeros, offset) for offset in offsets]

            def add(channel: Shape, *totals: Scalar) -> list[Scalar]:
                offset = linearise((*tap, *channel, columns), (*taps, self.inputs, self.outputs))
                weight = kernel.read(node.filter, offset)
                xs = (kernel.load(memory, start + channel[0]) for memory, start in sources)
                return [scalar.multiply_add(x, weight, y) for x, y in zip(xs, totals, strict=True)]

            return sums.over(kernel, (self.inputs,), sums.PRODUCT_RUN, add, totals)

        def sum_some(first: Extent) -> None:
            zeros = tiles.zeros(count, tiling.lanes, self.type.element_type)
            add = partial(add_tap, first)
            totals = sums.over(kernel, taps, sums.PRODUCT_RUN, add, zeros, self.inputs)
            for i, total in enumerate(totals):
                kernel.store_whole(pixels, (first + i) * tiling.lanes, total)

        kernel.loop(0, math.prod(shape), sum_some, step=count)

    def _write_tile(self, tile: Extent) -> None:
        tiling, kernel, shape = self.tiling, self.kernel, self.node.shape
        (image, top, left), (down, across) = self._corner(tile), self.window.dilations
        height, width = (x.pixels for x in tiling.schemes)
        # The pixels pass through the stack, so that the epilogue's code exists once.
        pixels = kernel.scratch(height * width * tiling.lanes, self.type.element_type)
        rows, columns = (
            kernel.name(extents.minimum(extents.ceil_divide(extents.maximum(rest, 0), d), most))
            for rest, d, most in ((shape[1] - top, down, height), (shape[2] - left, across, width))
        )

        corner = (image, top, left)
        is_safe = is_tile_safe(kernel, self.node.magnitudes, self.window, corner, rows, columns)

        def vector(first: Extent) -> None:
            column = self.column + first

            def read(i: int, j: Extent) -> Scalar:
                place = self.products + (i * tiling.sides[1] + j) * tiling.product_stride
                return kernel.load_whole(
                    self.memory, place + tile * tiling.columns + first, self.type
                )

            def write(i: Extent, j: int, x: Scalar) -> None:
                kernel.store_whole(pixels, (i * width + j) * tiling.lanes, x)

            def finish(i: Extent, j: Extent) -> None:
                place = Position.at(
                    (image, top + i * down, left + j * across, column + lane), shape
                )
                kernel.finish(
                    place, kernel.load_whole(pixels, (i * width + j) * tiling.lanes, self.type)
                )

            active = None if self.node.has_full_vectors[1] else self.outputs - column
            with kernel.lanes(tiling.lanes, active) as lane:
                kernel.branch(
                    is_safe
                    & are_outputs_safe(kernel, self.node.ratings, self.inputs + column + lane),
                    lambda: _transform(
                        kernel, [x.of_products for x in tiling.schemes], read, write
                    ),
                    lambda: self._sum_directly(corner, pixels, column + lane),
                )
                kernel.loop(0, rows, lambda i: kernel.loop(0, columns, partial(finish, i)))

        kernel.loop(0, self.columns, vector, step=tiling.lanes)
