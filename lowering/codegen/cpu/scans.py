"""Prefix scans, in one pass over a tensor of [outer, length, inner].

Where the lines are too few for the threads, each is cut into *segments*, and an earlier kernel
finds their totals. The cuts follow from the shape alone, so no result depends on the threads.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from iree.compiler import ir
from iree.compiler.dialects import vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, possibly, provably
from pyir.dialects_td.primitives.reductions import identity_of
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.machine import MOST_THREADS, KernelCall, Machine
from pyir.lowering.codegen.nodes import Node, Order
from pyir.lowering.codegen.positions import Position, linearise
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.math import elementary

_COLUMNS = 256  # A thread takes so many lines at once, if they lie side by side.
_ENOUGH_TASKS = 4
_LEAST_WORK = 1 << 17  # In a segment.


def _larger(a: Scalar, b: Scalar) -> Scalar:
    return scalar.select((b > a) | b.differs(b), b, a)


def _smaller(a: Scalar, b: Scalar) -> Scalar:
    return scalar.select((b < a) | b.differs(b), b, a)


def _log_add_exp(a: Scalar, b: Scalar) -> Scalar:
    high, low = scalar.select(a > b, a, b), scalar.select(a > b, b, a)
    gap = scalar.select(high.equals(low), 0, low - high)  # Equal infinities have no difference.
    return high + elementary.log1p(elementary.exp(gap))


@dataclass(frozen=True)
class _Monoid:
    combine: Callable[[Scalar, Scalar], Scalar]
    cost: int = 4
    widens: bool = False  # Floats are combined in f64, so that long lines stay accurate.
    is_ordered: bool = False  # A stretch may overflow or underflow though no prefix does.


_MONOIDS = {
    "sum": _Monoid(operator.add, widens=True),
    "prod": _Monoid(operator.mul, is_ordered=True),
    "max": _Monoid(_larger),
    "min": _Monoid(_smaller),
    "logsumexp": _Monoid(_log_add_exp, cost=128, widens=True),
}


@dataclass(eq=False)
class Segments(MachineOp):
    """Runs along each segment of `source`. A step counts from the end at which the scan starts."""

    source: Node
    monoid: _Monoid
    identity: float
    wide: ir.Type  # Of the running totals.
    reverse: bool
    segments: Extent
    segment_length: Extent
    is_along_rows: bool  # Whether each line is contiguous.
    lanes: int

    def reads(self) -> list[tuple[Node, Order]]:
        return [(self.source, Order.ONCE)]

    def start(self, kernel: Kernel, outer: Extent, segment: Extent, column: Extent) -> Scalar:
        """The total with which a segment starts."""
        return kernel.splat(self.identity, kernel.vector_of(self.wide))

    def emit_prefix(self, kernel: Kernel, position: Position, total: Scalar) -> None:
        """Take the total up to an element of the source."""

    def emit_total(self, kernel: Kernel, position: Position, total: Scalar) -> None:
        """Take the total at the end of a segment."""

    def run(self, kernel: Kernel, segments: Extent) -> None:
        outer, _, inner = self.source.shape
        work = self.segment_length * max(self.monoid.cost, kernel.group.cost)
        if self.is_along_rows:
            kernel.distribute((segments, outer), work, lambda *at: self._row(kernel, *at))
        else:
            grid = (segments, outer, extents.ceil_divide(inner, _COLUMNS))
            work *= extents.minimum(inner, _COLUMNS)
            kernel.distribute(grid, work, lambda *at: self._columns(kernel, *at))

    def _steps(self, kernel: Kernel, segment: Extent) -> tuple[Extent, Extent]:
        length = self.source.shape[1]
        if provably(self.segments == 1):
            return 0, length
        first, end = (self.segment_length * i for i in (segment, segment + 1))
        return kernel.name(extents.minimum(first, length)), kernel.name(
            extents.minimum(end, length)
        )

    def _index(self, step: Extent, count: int = 1) -> Extent:
        """The lowest index of `count` steps from `step` on."""
        return self.source.shape[1] - step - count if self.reverse else step

    def _term(self, kernel: Kernel, position: Position) -> Scalar:
        x = kernel.scalar_at(self.source, position)
        x = x if x.element == self.wide else x.convert("extf", self.wide)
        return x.broadcast(kernel.vector_of(self.wide))

    def _in_vectors(
        self,
        kernel: Kernel,
        first: Extent,
        end: Extent,
        body: Callable[..., list[Scalar] | None],
        *carried: Scalar,
    ) -> list[Scalar]:
        """Call `body(i, *carried)` on whole vectors, and then on single elements.

        Short lines are all remainder, and a masked store costs more than a few single ones.
        """

        def whole(i: Extent, *carried: Scalar) -> list[Scalar] | None:
            with kernel.lanes(self.lanes):
                return body(i, *carried)

        if self.lanes == 1:
            return kernel.loop(first, end, body, carried)
        middle = kernel.name(first + (end - first) // self.lanes * self.lanes)
        return kernel.loop(
            middle, end, body, kernel.loop(first, middle, whole, carried, self.lanes)
        )

    def _scan_lanes(self, kernel: Kernel, x: Scalar) -> Scalar:
        count, identity = kernel.width, kernel.splat(self.identity, x.type)
        for distance in (1 << i for i in range(count.bit_length() - 1)):
            sources = (i + distance if self.reverse else i - distance for i in range(count))
            places = [i if 0 <= i < count else count for i in sources]
            x = self.monoid.combine(Scalar(vector.shuffle(x.value, identity.value, places)), x)
        return x

    def _row(self, kernel: Kernel, segment: Extent, outer: Extent) -> None:
        combine = self.monoid.combine

        def step(i: Extent, before: Scalar) -> list[Scalar]:
            index = self._index(i, kernel.width) + kernel.lane
            position = Position.at((outer, index, 0), self.source.shape)
            prefixes = last = self._scan_lanes(kernel, self._term(kernel, position))
            self.emit_prefix(kernel, position, combine(before.broadcast(prefixes.type), prefixes))
            if prefixes.is_vector:
                lane = 0 if self.reverse else kernel.width - 1
                last = Scalar(vector.extract(prefixes.value, [], [lane]))
            return [combine(before, last)]

        start = self.start(kernel, outer, segment, 0)
        (total,) = self._in_vectors(kernel, *self._steps(kernel, segment), step, start)
        self.emit_total(kernel, Position.at((outer, segment, 0), self.shape), total)

    def _columns(self, kernel: Kernel, segment: Extent, outer: Extent, piece: Extent) -> None:
        totals, left = kernel.scratch(_COLUMNS, self.wide), piece * _COLUMNS
        count = kernel.name(extents.minimum(self.source.shape[2] - left, _COLUMNS), (0, _COLUMNS))

        def each_column(body: Callable[[Extent], None]) -> None:
            with kernel.scope():
                self._in_vectors(kernel, 0, count, lambda j: body(j + kernel.lane))

        def begin(j: Extent) -> None:
            kernel.store(totals, j, self.start(kernel, outer, segment, left + j))

        def step(i: Extent, j: Extent) -> None:
            position = Position.at((outer, self._index(i), left + j), self.source.shape)
            total = self.monoid.combine(kernel.load(totals, j), self._term(kernel, position))
            kernel.store(totals, j, total)
            self.emit_prefix(kernel, position, total)

        def end(j: Extent) -> None:
            position = Position.at((outer, segment, left + j), self.shape)
            self.emit_total(kernel, position, kernel.load(totals, j))

        each_column(begin)
        kernel.loop(*self._steps(kernel, segment), lambda i: each_column(lambda j: step(i, j)))
        each_column(end)


@dataclass(eq=False)
class SegmentTotals(Segments):
    """The total of each segment but the last."""

    kind = "scan_totals"
    takes_epilogue = False

    def emit_total(self, kernel: Kernel, position: Position, total: Scalar) -> None:
        kernel.write(self, position.offset, total)

    def emit(self, kernel: Kernel) -> None:
        self.run(kernel, self.shape[1])


@dataclass(eq=False)
class Scan(Segments):
    kind = "scan"

    totals: Node | None = None

    def reads(self) -> list[tuple[Node, Order]]:
        return super().reads() + ([] if self.totals is None else [(self.totals, Order.DENSE)])

    def start(self, kernel: Kernel, outer: Extent, segment: Extent, column: Extent) -> Scalar:
        identity, totals = super().start(kernel, outer, segment, column), self.totals
        if totals is None:
            return identity

        def add(i: Extent, before: Scalar) -> list[Scalar]:
            total = kernel.read(totals, linearise((outer, i, column), totals.shape))
            return [self.monoid.combine(before, total.broadcast(before.type))]

        return kernel.loop(0, segment, add, [identity])[0]

    def emit_prefix(self, kernel: Kernel, position: Position, total: Scalar) -> None:
        element = self.element_type
        kernel.finish(position, total if self.wide == element else total.convert("truncf", element))

    def emit(self, kernel: Kernel) -> None:
        self.run(kernel, self.segments)


def _identity(kind: str, call: KernelCall) -> float:
    if kind == "logsumexp":
        return -math.inf
    return -0.0 if kind == "sum" else identity_of(kind, call.dtypes["x"])  # 0.0 + -0.0 is 0.0.


def implement(machine: Machine, call: KernelCall) -> list[Node]:
    x, axis, kind = (call.fields[name] for name in ("x", "axis", "kind"))
    monoid, element, shape = _MONOIDS[kind], x.element_type, call.results[0].shape
    outer, length, inner = lines = (
        extents.product(shape[:axis]),
        shape[axis],
        extents.product(shape[axis + 1 :]),
    )
    is_float, is_along_rows = isinstance(element, ir.FloatType), provably(inner == 1)
    wide = ir.F64Type.get() if is_float and monoid.widens else element
    is_ordered = is_float and monoid.is_ordered
    work = length * extents.minimum(inner, _COLUMNS) * monoid.cost
    has_few_tasks = outer * extents.ceil_divide(inner, _COLUMNS) < _ENOUGH_TASKS
    most = 1 if is_ordered else MOST_THREADS
    segments = extents.clamp(has_few_tasks * (work // _LEAST_WORK), 1, most)
    walk = (
        call.add(nodes.Reshape(lines, element, x)),
        monoid,
        _identity(kind, call),
        wide,
        call.fields["reverse"],
        segments,
        extents.ceil_divide(length, segments),
        is_along_rows,
        1 if is_ordered and is_along_rows else machine.lanes(wide),
    )
    totals = None
    if possibly(segments > 1):
        totals = call.add(SegmentTotals((outer, segments - 1, inner), wide, *walk))
    return [nodes.Reshape(shape, element, call.add(Scan(lines, element, *walk, totals)))]
