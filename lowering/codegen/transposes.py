"""Elementwise kernels that read a tensor across its rows.

A gather would use one element of each cache line. So the kernel goes over square tiles instead,
loads each along the rows of that tensor, and transposes it in registers.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from iree.compiler import ir
from iree.compiler.dialects import vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, provably
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import Position, last_long_axis
from pyir.lowering.core.scalar import Scalar

_MOST_READS = 64  # Paths through the fused nodes that are looked at.


class _Read(NamedTuple):
    """An element in memory, and the condition under which it is read."""

    node: Node
    position: Position
    condition: Extent


def _reads(kernel: Kernel, indices: Shape) -> list[_Read]:
    """What one element of the result reads, as far as that is known from its indices."""
    group, found = kernel.group, []
    pending = [_Read(kernel.written, Position.at(indices, kernel.written.shape), 1)]
    for _ in range(_MOST_READS):
        if pending:
            read = pending.pop()
            if read.node in group.members or read.node is group.root:
                pending += _sources(*read)
            else:
                found.append(read)
    return found


def _sources(node: Node, position: Position, condition: Extent) -> Iterator[_Read]:
    if isinstance(node, nodes.View):
        yield _Read(node.source, node.locate(position), condition)
    elif isinstance(node, nodes.PaddedView):
        inner, conditions = node.locate(position.indices)
        yield _Read(node.source, inner, extents.all_of(condition, *conditions))
    elif isinstance(node, nodes.Map):
        yield from (_Read(*place, condition) for place in node.body.places(position))


def _with(indices: Shape, changes: dict[int, Extent]) -> Shape:
    return tuple(changes.get(axis, index) for axis, index in enumerate(indices))


class TiledTranspose:
    """`transposed` numbers the reads that are contiguous along `axis`, and not the last one."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.shape = kernel, kernel.written.shape
        self.side = kernel.machine.lanes(ir.F32Type.get())
        self.last, self.axis, self.transposed = last_long_axis(self.shape), 0, list[int]()
        long = [axis for axis, n in enumerate(self.shape) if not provably(n * 2 < self.side)]
        if self.side == 1 or self.last not in long or len(long) < 2:
            return
        indices = tuple(
            0 if provably(n == 1) else Leaf(None, extents.NONNEGATIVE).extent for n in self.shape
        )
        reads = _reads(kernel, indices)

        def strides(axis: int) -> list[Extent]:
            moved = _reads(kernel, _with(indices, {axis: indices[axis] + 1}))
            pairs = zip(reads, moved, strict=True)
            return [b.position.offset - a.position.offset for a, b in pairs]

        gathers = [
            i
            for i, stride in enumerate(strides(self.last))
            if not extents.provably_in(stride, (0, 1)) and reads[i].node.element_type.width == 32
        ]
        for axis in long[:-1] if gathers else ():
            along = strides(axis)
            if len(found := [i for i in gathers if provably(along[i] == 1)]) > len(self.transposed):
                self.axis, self.transposed = axis, found

    def emit(self) -> None:
        """The outer loop takes the longer axis, along which the kernels nearby share out too."""
        shape, axes = self.shape, [self.axis, self.last]
        if provably(shape[self.last] > shape[self.axis]) or not isinstance(shape[self.last], int):
            axes.reverse()
        order = [axis for axis in range(len(shape)) if axis not in axes] + axes
        steps = [self.side if axis in axes else 1 for axis in order]

        def tile(*numbers: Extent) -> None:
            corner = {axis: n * step for axis, n, step in zip(order, numbers, steps, strict=True)}
            self._tile(_with(shape, corner))

        grid = tuple(map(extents.ceil_divide, (shape[axis] for axis in order), steps))
        self.kernel.distribute(grid, self.side**2 * self.kernel.group.cost, tile)

    def _count(self, corner: Shape, axis: int) -> Extent:
        extent = self.shape[axis]
        rest = extents.minimum(extent - corner[axis], self.side)
        return (
            self.side
            if provably(extent % self.side == 0)
            else self.kernel.name(rest, (1, self.side))
        )

    def _chosen_reads(self, corner: Shape, row: Extent, column: Extent) -> list[_Read]:
        moves = {self.axis: corner[self.axis] + row, self.last: corner[self.last] + column}
        reads = _reads(self.kernel, _with(corner, moves))
        return [reads[i] for i in self.transposed]

    def _tile(self, corner: Shape) -> None:
        kernel, side = self.kernel, self.side
        rows, columns = self._count(corner, self.axis), self._count(corner, self.last)
        tiles = [
            kernel.scratch(side * side, read.node.element_type)
            for read in self._chosen_reads(corner, 0, 0)
        ]

        def load(column: Extent) -> None:
            with kernel.lanes(side, rows) as lane:
                for tile, read in zip(tiles, self._chosen_reads(corner, lane, column), strict=True):
                    with kernel.masked(read.condition):
                        line = kernel.read(read.node, read.position.offset)
                    kernel.store_whole(tile, column * side, line)

        def finish(row: Extent) -> None:
            with kernel.lanes(side, columns) as lane:
                for tile, read in zip(tiles, self._chosen_reads(corner, row, lane), strict=True):
                    type = kernel.vector_of(read.node.element_type)
                    line = kernel.load_whole(tile, row * side, type)
                    kernel.known[read.node, read.position] = line
                moves = {self.axis: corner[self.axis] + row, self.last: corner[self.last] + lane}
                kernel.finish(Position.at(_with(corner, moves), self.shape))

        kernel.loop(0, columns, load)
        for tile in tiles:
            type = ir.VectorType.get([side], tile.type.element_type)
            starts = range(0, side * side, side)
            lines = _transposed([kernel.load_whole(tile, start, type) for start in starts])
            for start, line in zip(starts, lines, strict=True):
                kernel.store_whole(tile, start, line)
        kernel.loop(0, rows, finish)


def _transposed(lines: Sequence[Scalar]) -> Sequence[Scalar]:
    """Each round interleaves the first half of the lines with the second."""
    side, half = len(lines), len(lines) // 2
    halves = [[start + i // 2 + i % 2 * side for i in range(side)] for start in (0, half)]
    for _ in range(half.bit_length()):
        pairs = zip(lines[:half], lines[half:], strict=True)
        lines = [Scalar(vector.shuffle(a.value, b.value, x)) for a, b in pairs for x in halves]
    return lines
