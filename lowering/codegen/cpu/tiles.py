"""What the register-blocked kernels share: accumulators, and the epilogue on a finished tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.cpu import bfloat16
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import Add
from pyir.lowering.codegen.nodes import Node, Window
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar


class Strip:
    """Where `pixels` neighbours in one output row read the image, which is not padded."""

    def __init__(
        self, kernel: Kernel, image: Node, window: Window, row: Extent, first: Extent, pixels: int
    ) -> None:
        (_, height, width, _), (down, across) = image.shape, window.dilations
        self.top = top = kernel.name(row * window.strides[0] - window.low[0])
        self.left = left = kernel.name(first * window.strides[1] - window.low[1])
        start, end = (extents.ceil_divide(extents.maximum(n - top, 0), down) for n in (0, height))
        # The rows of the window that are in the image.
        self.taps = [kernel.name(extents.minimum(n, window.sizes[0])) for n in (start, end)]
        self.span = (pixels - 1) * window.strides[1] + (window.sizes[1] - 1) * across + 1
        self.is_inside = extents.all_of(left >= 0, left + self.span <= width)


class Depth:
    """The terms of a product, `length` at each of so many `taps`, cut into runs.

    The dense and the sparse kernel share this, so that their sums are the same. The run at hand is
    in registers, and the total of those before it in memory.
    """

    def __init__(self, taps: int, length: Extent, element: ir.Type) -> None:
        self.length = length
        # Integers lose nothing.
        self.is_long = taps * length > sums.PRODUCT_RUN if isinstance(element, ir.FloatType) else 0

    def ends_run(self, tap: Extent, k: Extent) -> Extent:
        """Whether a run ends before this term. It has whole taps, or else a part of one."""
        taps = extents.maximum(sums.PRODUCT_RUN // extents.maximum(self.length, 1), 1)
        is_boundary = extents.all_of(k % sums.PRODUCT_RUN == 0, tap % taps == 0)
        return extents.all_of(self.is_long, is_boundary, tap + k > 0)

    def end_run(
        self, kernel: Kernel, tap: Extent, k: Extent, memory: ir.Value, offset: Extent, run: Scalar
    ) -> Scalar:
        """Add a run to its total, and give what the next one starts with."""
        has_total = kernel.truth(tap * self.length + k > sums.PRODUCT_RUN)
        before = scalar.select(has_total, kernel.load_whole(memory, offset, run.type), 0)
        kernel.store_whole(memory, offset, after := before + run)
        return sums.rounded_away(before, run, after)


def columns_left(columns: Extent, panels: Extent, width: int, panel: Extent) -> Extent | None:
    """How many columns there are from a panel on, or None if all panels are full."""
    return None if provably(panels * width == columns) else columns - panel * width


def zeros(count: int, lanes: int, element: ir.Type) -> list[Scalar]:
    return [scalar.constant(0, ir.VectorType.get([lanes], element))] * count


def row_at(
    kernel: Kernel, image: Node, zeros: Node | None, offset: Scalar
) -> tuple[ir.Value, Extent]:
    """The memory of a pixel and its offset there. A negative `offset` stands for padding."""
    memory = Scalar(kernel.memory(image))
    if zeros is not None:
        memory = scalar.select(offset < 0, Scalar(kernel.memory(zeros)), memory)
    return memory.value, kernel.name(scalar.maximum(offset, 0))


def accumulate(
    kernel: Kernel,
    tile: Sequence[Scalar],
    rows: Sequence[tuple[ir.Value, Extent, Extent]],
    filter: Node,
    start: Extent,
    depths: tuple[Extent, Extent],
    ahead: Extent | None = None,
) -> list[Scalar]:
    """Add the product of `rows`, each a memory, an offset and a stride, and a packed panel.

    `depths` is a range that is not empty. Each step also asks for one more vector of the filter,
    from `ahead` on, to be cached.
    """
    (lanes,), memory, stored = tile[0].type.shape, kernel.memory(filter), filter.element_type
    is_paired = stored != tile[0].element
    length = lanes * (1 + is_paired)
    type, width = ir.VectorType.get([length], stored), len(tile) // len(rows) * length
    multiply_add = bfloat16.multiply_add if is_paired else scalar.multiply_add

    def element(k: Extent, source: ir.Value, first: Extent, stride: Extent) -> Scalar:
        if not is_paired:
            return kernel.load(source, first + k * stride)
        pair = kernel.load_whole(source, first + 2 * k, ir.VectorType.get([2], stored))
        return bfloat16.spread(pair, lanes)

    def step(k: Extent, *tile: Scalar) -> list[Scalar]:
        if ahead is not None:
            kernel.prefetch(filter, ahead + k * length)
        offsets = (start + k * width + i for i in range(0, width, length))
        weights = [kernel.load_whole(memory, offset, type) for offset in offsets]
        elements, totals = (element(k, *row) for row in rows), iter(tile)
        return [multiply_add(x, weight, next(totals)) for x in elements for weight in weights]

    return kernel.hot_loop(*depths, step, tile)


def finish_tile(
    kernel: Kernel,
    tile: Sequence[Scalar],
    vectors: int,
    rows: Extent,
    columns: Extent | None,
    place: Callable[[Extent, Extent], Position],
) -> None:
    """Run the epilogue on the first `rows` rows and `columns` columns of a tile, or on all columns.

    The tile passes through the stack, so that the epilogue's code exists only once.
    """
    (lanes,) = tile[0].type.shape
    scratch = kernel.scratch(len(tile) * lanes, tile[0].element)
    for i, accumulator in enumerate(tile):
        kernel.store_whole(scratch, i * lanes, accumulator)

    def finish_column(first: Extent) -> None:
        def finish(row: Extent) -> None:
            total = kernel.load(scratch, row * width + first + lane)
            kernel.finish(place(row, first + lane), total)

        with kernel.lanes(lanes, None if columns is None else columns - first) as lane:
            kernel.loop(0, rows, finish)

    width = vectors * lanes
    end = width if columns is None or vectors == 1 else extents.minimum(columns, width)
    kernel.loop(0, end, finish_column, step=lanes)


@dataclass(eq=False)
class _Panels(nodes.PaddedView):
    """[*batch, panel, *rows, column in the panel], of a source of [*batch, *rows, column]."""

    batch_rank: int

    def locate(self, indices: Shape) -> tuple[Position, list[Extent]]:
        axis, width, columns = self.batch_rank, self.shape[-1], self.source.shape[-1]
        column = indices[axis] * width + indices[-1]
        position = Position.at(
            (*indices[:axis], *indices[axis + 1 : -1], column), self.source.shape
        )
        return position, [column < columns] if possibly(self.shape[axis] * width != columns) else []


def packed(filter: Node, batch_rank: int, width: int, add: Add) -> Node:
    """Cut the columns into panels, each of which a tile reads from start to end."""
    *rows, columns = filter.shape
    panels = extents.ceil_divide(columns, width)
    shape = (*rows[:batch_rank], panels, *rows[batch_rank:], width)
    if provably(columns == width):
        return add(nodes.Reshape(shape, filter.element_type, filter))
    return add(_Panels(shape, filter.element_type, filter, 0, batch_rank))
