"""3x3 convolutions with a quarter of the multiplications: F(4x4, 3x3) of Lavin and Gray (2016).

Tiles of the image and the filter are transformed. The convolution is then one matrix product for
each of the 36 places in a tile, and a last transform gives 4x4 pixels.
"""

from collections.abc import Callable, Sequence
from functools import partial

from iree.compiler import ir

from dialects_td import extents
from dialects_td.extents import Extent, Shape
from lowering.kernels import nodes
from lowering.kernels.kernel import Kernel
from lowering.kernels.machine import Add
from lowering.kernels.positions import Position, linearise
from lowering.scalar import Scalar

_PIXELS, _SIDE = 4, 6
_PLACES = _SIDE**2
# With fewer channels the transforms cost more than they save. With more, the larger filter does.
_FEWEST_CHANNELS, _LARGEST_FILTER = 24, 256 * 256
_FEWEST_PIXELS = 100

Line = Sequence[Scalar]


def _of_image(d: Line) -> Line:
    a, b, c, e = d[4] - 4 * d[2], d[3] - 4 * d[1], d[4] - d[2], d[3] - d[1]
    return [
        4 * d[0] - 5 * d[2] + d[4],
        a + b,
        a - b,
        c + 2 * e,
        c - 2 * e,
        4 * d[1] - 5 * d[3] + d[5],
    ]


def _of_filter(g: Line) -> Line:
    ends, weighted = g[0] + g[2], g[0] + 4 * g[2]
    middle = [(ends + g[1]) / -6, (ends - g[1]) / -6]
    return [g[0] / 4, *middle, (weighted + 2 * g[1]) / 24, (weighted - 2 * g[1]) / 24, g[2]]


def _of_products(m: Line) -> Line:
    a, b, c, d = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return [m[0] + a + c, b + 2 * d, a + 4 * c, b + 8 * d + m[5]]


def _both_ways(
    transform: Callable[[Line], Line], side: int, read: Callable[[int, int], Scalar]
) -> list[Scalar]:
    columns = [transform([read(i, j) for i in range(side)]) for j in range(side)]
    return [x for row in zip(*columns, strict=True) for x in transform(row)]


def pays_for(node: nodes.Convolution) -> bool:
    geometry = (*node.window, *node.strides, *node.dilations)
    if not isinstance(node, nodes.Contraction) or geometry != (3, 3, 1, 1, 1, 1):
        return False
    inputs, outputs = node.filter.shape[2:]
    has_enough = extents.all_of(inputs >= _FEWEST_CHANNELS, outputs >= _FEWEST_CHANNELS)
    is_wanted = extents.all_of(has_enough, inputs * outputs <= _LARGEST_FILTER) == 1
    is_tiny = (extents.product(node.shape[1:3]) < _FEWEST_PIXELS) == 1
    return is_wanted and not is_tiny and isinstance(node.element_type, ir.F32Type)


def convolution(
    node: nodes.Convolution,
    adapt: Callable[[nodes.Convolution], nodes.Node],
    add: Add,
    add_to_filter: Add,
) -> nodes.Node:
    element, (inputs, outputs) = node.element_type, node.filter.shape[2:]
    grid = (node.shape[0], *(extents.ceil_divide(n, _PIXELS) for n in node.shape[1:3]))
    tiles, low = extents.product(grid), node.padding.low[1:3] if node.padding else (0, 0)
    image = nodes.Special((_PLACES, tiles, inputs), element, node.image, partial(_image, grid, low))
    filter = nodes.Special((_PLACES, inputs, outputs), element, node.filter, _filter)
    products = nodes.Contraction(
        (_PLACES, tiles, outputs), element, add(image), add_to_filter(filter), batch_rank=1
    )
    return nodes.Special(node.shape, element, add(adapt(products)), partial(_pixels, grid))


def _over_channels(
    kernel: Kernel, node: nodes.Node, grid: Shape, body: Callable[..., None]
) -> None:
    """Call `body(*indices, channel)` for each place in `grid`, with lanes along the channels."""
    channels, lanes = node.shape[-1], kernel.machine.lanes(node.element_type)

    def vectors(*indices: Extent) -> None:
        def vector(first: Extent) -> None:
            with kernel.lanes(lanes, None if channels % lanes == 0 else channels - first) as lane:
                body(*indices, first + lane)

        kernel.loop(0, channels, vector, step=lanes)

    kernel.distribute(grid, channels * _PLACES * 8, vectors)


def _scatter(kernel: Kernel, node: nodes.Special, row: Extent, channel: Extent, tile: Line) -> None:
    for place, element in enumerate(tile):
        kernel.write(node, linearise((place, row, channel), node.shape), element)


def _image(grid: Shape, low: Shape, kernel: Kernel, node: nodes.Special) -> None:
    shape = node.source.shape

    def transform(image: Extent, down: Extent, across: Extent, channel: Extent) -> None:
        top, left = kernel.name(down * _PIXELS - low[0]), kernel.name(across * _PIXELS - low[1])
        corner = kernel.name(linearise((image, top, left, 0), shape))

        def read(i: int, j: int, is_inside: bool) -> Scalar:
            bounds = (top + i >= 0, top + i < shape[1], left + j >= 0, left + j < shape[2])
            with kernel.masked(1 if is_inside else extents.all_of(*bounds)):
                return kernel.read(node.source, corner + linearise((0, i, j, channel), shape))

        def tile(is_inside: bool) -> None:
            transformed = _both_ways(_of_image, _SIDE, partial(read, is_inside=is_inside))
            _scatter(
                kernel,
                node,
                kernel.name(linearise((image, down, across), grid)),
                channel,
                transformed,
            )

        fits = (top >= 0, top + _SIDE <= shape[1], left >= 0, left + _SIDE <= shape[2])
        kernel.branch(extents.all_of(*fits), lambda: tile(True), lambda: tile(False))

    _over_channels(kernel, node, grid, transform)


def _filter(kernel: Kernel, node: nodes.Special) -> None:
    def transform(row: Extent, channel: Extent) -> None:
        def read(i: int, j: int) -> Scalar:
            return kernel.read(node.source, linearise((i, j, row, channel), node.source.shape))

        _scatter(kernel, node, row, channel, _both_ways(_of_filter, 3, read))

    _over_channels(kernel, node, node.shape[1:2], transform)


def _pixels(grid: Shape, kernel: Kernel, node: nodes.Special) -> None:
    def transform(image: Extent, down: Extent, across: Extent, channel: Extent) -> None:
        tile, lanes = kernel.name(linearise((image, down, across), grid)), kernel.width

        def read(i: int, j: int) -> Scalar:
            return kernel.read(
                node.source, linearise((i * _SIDE + j, tile, channel), node.source.shape)
            )

        # The pixels pass through the stack, so that the epilogue's code exists once.
        pixels = kernel.scratch(_PIXELS**2 * lanes, node.element_type)
        for i, pixel in enumerate(_both_ways(_of_products, _SIDE, read)):
            kernel.store_whole(pixels, i * lanes, pixel)

        def finish(i: Extent, j: Extent) -> None:
            place = Position.at(
                (image, down * _PIXELS + i, across * _PIXELS + j, channel), node.shape
            )
            kernel.finish(place, kernel.load(pixels, (i * _PIXELS + j) * lanes + kernel.lane))

        rows, columns = (
            extents.minimum(n - i * _PIXELS, _PIXELS)
            for n, i in zip(node.shape[1:3], (down, across), strict=True)
        )
        kernel.loop(0, rows, lambda i: kernel.loop(0, columns, partial(finish, i)))

    _over_channels(kernel, node, grid, transform)
