"""The two kernels of a merge sort, which moves a *block* of several vectors at a time.

A merge compares the next block of one run with the next block of the other, reversed. The lower
element of each pair belongs to the output, which a network then puts in order. How many came from
each run says how far to go on in it, so no branch depends on an element.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import NONNEGATIVE, Extent
from pyir.dialects_td.primitives.sorting import RUN
from pyir.lowering.codegen.cpu import networks
from pyir.lowering.codegen.cpu.chunks import distribute_ranges
from pyir.lowering.codegen.cpu.searching import partition_point
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import KernelCall, Machine
from pyir.lowering.codegen.nodes import Node, Order
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar

# A merge waits for the count of its last step, and so many vectors fill that time.
_VECTORS = 8
_MERGE_COST = 12  # Operations for one element.

# Where a run starts and ends.
_Range = tuple[Extent, Extent]


def sort_runs(machine: Machine, call: KernelCall) -> list[Node]:
    x = call.fields["x"]
    lanes, longest = machine.lanes(x.element_type), min(extents.bounds(x.shape[-1])[1], RUN)
    vectors = next((n for n in (2, 4) if longest <= n * lanes), _VECTORS)
    capacity = math.ceil(max(longest, 1) / (vectors * lanes)) * vectors * lanes
    return [SortRuns(x.shape, x.element_type, x, lanes, vectors, capacity)]


def merge_runs(machine: Machine, call: KernelCall) -> list[Node]:
    x = call.fields["x"]
    return [
        MergeRuns(x.shape, x.element_type, x, call.fields["run"], machine.lanes(x.element_type))
    ]


@dataclass
class _Blocks:
    """Loads, stores and merges blocks. Past its end, a run reads as infinity."""

    kernel: Kernel
    element: ir.Type
    lanes: int
    vectors: int

    @property
    def size(self) -> int:
        return self.lanes * self.vectors

    @property
    def infinity(self) -> Scalar:
        return self.kernel.splat(math.inf, ir.VectorType.get([self.lanes], self.element))

    def load(self, memory: ir.Value, start: Extent, end: Extent | None = None) -> list[Scalar]:
        kernel, block = self.kernel, []
        for first in (start + i * self.lanes for i in range(self.vectors)):
            with kernel.lanes(self.lanes, None if end is None else end - first) as lane:
                block.append(kernel.where_active(kernel.load(memory, first + lane), self.infinity))
        return block

    def store(
        self, memory: ir.Value, start: Extent, block: Sequence[Scalar], end: Extent | None = None
    ) -> None:
        for i, vector in enumerate(block):
            first = start + i * self.lanes
            with self.kernel.lanes(self.lanes, None if end is None else end - first) as lane:
                self.kernel.store(memory, first + lane, vector)

    def merge(
        self, source: ir.Value, a: _Range, b: _Range, target: ir.Value, out: _Range, is_padded: bool
    ) -> None:
        """Fill `out` with the lowest elements of two runs. A padded one has whole blocks."""
        kernel = self.kernel

        def step(place: Extent, in_a: Scalar, in_b: Scalar) -> list[Scalar]:
            i, j = kernel.name(in_a), kernel.name(in_b)
            taken, *lowest = kernel.branch(
                extents.all_of(i + self.size <= a[1], j + self.size <= b[1]),
                lambda: self._lowest(self.load(source, i), self.load(source, j)),
                lambda: self._lowest(self.load(source, i, a[1]), self.load(source, j, b[1])),
            )
            store = partial(self.store, target, place, networks.sort_bitonic(lowest))
            is_whole = 1 if is_padded else place + self.size <= out[1]
            kernel.branch(is_whole, store, partial(store, out[1]))
            return [in_a + taken, in_b + self.size - taken]

        kernel.loop(*out, step, [kernel(a[0]), kernel(b[0])], self.size)

    @staticmethod
    def _lowest(a: Sequence[Scalar], b: Sequence[Scalar]) -> list[Scalar]:
        """How many of the lower half of two blocks are from `a`, and then that half."""
        pairs = list(zip(a, networks.reverse(b), strict=True))
        flags = ((x <= y).convert("extui", ir.IntegerType.get_signless(64)) for x, y in pairs)
        taken = reduce(operator.add, (scalar.combine_lanes("addi", x) for x in flags))
        lowest = (networks.lower(x, y) for x, y in pairs)
        return [taken.convert("index_cast", ir.IndexType.get()), *lowest]


@dataclass(eq=False)
class SortRuns(MachineOp):
    """A thread sorts a run on its stack, between two buffers of `capacity` elements."""

    kind = "sort"

    source: Node
    lanes: int
    vectors: int
    capacity: int

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]

    def emit(self, kernel: Kernel) -> None:
        *outer, count = self.shape
        cost = _MERGE_COST * self.capacity.bit_length() + kernel.group.cost
        grid = (*outer, extents.ceil_divide(count, RUN))
        kernel.distribute(grid, extents.minimum(count, RUN) * cost, partial(self._sort, kernel))

    def _sort(self, kernel: Kernel, *indices: Extent) -> None:
        blocks = _Blocks(kernel, self.element_type, self.lanes, self.vectors)
        first, size = indices[-1] * RUN, blocks.size
        count = kernel.name(extents.minimum(self.shape[-1] - first, RUN))
        padded = kernel.name(extents.ceil_divide(count, size) * size)
        buffers = kernel.scratch(2 * self.capacity, self.element_type)

        def place(i: Extent) -> Position:
            return Position.at((*indices[:-1], first + i), self.shape)

        def fetch(i: Extent) -> None:
            found = kernel.scalar_at(self.source, place(i)).broadcast(blocks.infinity.type)
            kernel.store_whole(buffers, i - kernel.lane, kernel.where_active(found, math.inf))

        def sort_block(i: Extent) -> None:
            blocks.store(buffers, i, networks.sort(blocks.load(buffers, i)))

        def finish(i: Extent) -> None:
            kernel.finish(place(i), kernel.load(buffers, start + i))

        blocks.store(buffers, padded - size, [blocks.infinity] * self.vectors)
        kernel.vector_loop(0, count, self.lanes, fetch)
        kernel.loop(0, padded, sort_block, step=size)
        start = self._merge_blocks(blocks, buffers, padded) if self.capacity > size else 0
        kernel.vector_loop(0, count, self.lanes, finish)

    def _merge_blocks(self, blocks: _Blocks, buffers: ir.Value, count: Extent) -> Extent:
        """Return the start of the buffer that holds the result."""
        kernel = blocks.kernel

        def double(length: Scalar, offset: Scalar) -> list[Scalar]:
            def merge(pair: Extent) -> None:
                cuts = (extents.minimum((2 * pair + i) * run, count) for i in range(3))
                start, middle, end = map(kernel.name, cuts)
                a, b = (here + start, here + middle), (here + middle, here + end)
                blocks.merge(buffers, a, b, buffers, (there + start, there + end), is_padded=True)

            with kernel.scope():
                run, here = kernel.name(length, (1, RUN)), kernel.name(offset, NONNEGATIVE)
                there = self.capacity - here
                kernel.loop(0, extents.ceil_divide(count, 2 * run), merge)
                return [kernel.truth(2 * run < count), 2 * length, kernel(there)]

        (start,) = kernel.branch(
            count > blocks.size,
            lambda: structured.repeat(double, kernel(blocks.size), kernel(0))[1:],
            lambda: [kernel(0)],
        )
        return kernel.name(start, NONNEGATIVE)


@dataclass(eq=False)
class MergeRuns(MachineOp):
    """A thread takes any range of the output, and finds by bisection where its inputs start."""

    kind = "merge"
    takes_epilogue = False

    source: Node
    run: Extent
    lanes: int

    def emit(self, kernel: Kernel) -> None:
        blocks = _Blocks(kernel, self.element_type, self.lanes, _VECTORS)
        grid = (*self.shape[:-1], extents.ceil_divide(self.shape[-1], blocks.size))
        distribute_ranges(kernel, grid, self.size * _MERGE_COST, partial(self._merge, blocks))

    def _merge(self, blocks: _Blocks, *indices: Extent) -> None:
        kernel, count, run = blocks.kernel, self.shape[-1], extents.maximum(self.run, 1)
        source, target = kernel.memory(self.source), kernel.memory(self)
        row = kernel.name(linearise((*indices[:-2], 0), self.shape))
        first, last = (kernel.name(extents.minimum(i * blocks.size, count)) for i in indices[-2:])

        def merge(pair: Extent) -> None:
            cuts = (row + extents.minimum((2 * pair + i) * run, count) for i in range(3))
            start, middle, end = map(kernel.name, cuts)
            out = extents.maximum(row + first, start), extents.minimum(row + last, end)
            begin, stop = map(kernel.name, out)
            # The outputs before `begin` take one run up to some i, and the other up to `both - i`.
            both = begin + middle
            i = partition_point(
                kernel,
                extents.maximum(start, both - end),
                extents.minimum(middle, begin),
                lambda i: kernel.load(source, i) <= kernel.load(source, both - i - 1),
            )
            blocks.merge(source, (i, middle), (both - i, end), target, (begin, stop), False)

        kernel.loop(first // (2 * run), extents.ceil_divide(last, 2 * run), merge)
