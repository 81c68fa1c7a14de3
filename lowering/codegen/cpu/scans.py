"""Prefix scans, in one pass over a tensor of [outer, length, inner].

Where the lines are too few for the threads, each is cut into *segments*, and an earlier kernel
finds their totals. The cuts follow from the shape alone, so no result depends on the threads.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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
_VOID = -746  # Below this, exp is 0 in f64.

_Combine = Callable[[Scalar, Scalar], Scalar]


def _larger(a: Scalar, b: Scalar) -> Scalar:
    return scalar.select((b > a) | b.differs(b), b, a)


def _smaller(a: Scalar, b: Scalar) -> Scalar:
    return scalar.select((b < a) | b.differs(b), b, a)


def _log_add_exp(a: Scalar, b: Scalar) -> Scalar:
    high, low = scalar.select(a > b, a, b), scalar.select(a > b, b, a)
    gap = scalar.select(high.equals(low), 0, low - high)  # Equal infinities have no difference.
    is_void = gap < _VOID  # As the identity is. An exp that underflows can be slow.
    more = elementary.log1p(elementary.exp(scalar.select(is_void, 0, gap)))
    return scalar.select(is_void, high, high + more)


@dataclass(frozen=True)
class _Monoid:
    combine: _Combine
    cost: int = 4
    widens: bool = False  # Floats are combined in f64, so that long lines stay accurate.


_MONOIDS = {
    "sum": _Monoid(operator.add, widens=True),
    "prod": _Monoid(operator.mul),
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

    def advance(self, kernel: Kernel, before: Scalar, position: Position) -> Scalar:
        """The total with one more element, in each lane."""
        return self.monoid.combine(before, self.term(kernel, self.source, position))

    def term(self, kernel: Kernel, node: Node, position: Position) -> Scalar:
        x = kernel.scalar_at(node, position)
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

    def _scan_lanes(self, kernel: Kernel, x: Scalar, combine: _Combine, neutral: float) -> Scalar:
        count, identity = kernel.width, kernel.splat(neutral, x.type)
        for distance in (1 << i for i in range(count.bit_length() - 1)):
            sources = (i + distance if self.reverse else i - distance for i in range(count))
            places = [i if 0 <= i < count else count for i in sources]
            x = combine(Scalar(vector.shuffle(x.value, identity.value, places)), x)
        return x

    def _last(self, kernel: Kernel, x: Scalar) -> Scalar:
        return Scalar(vector.extract(x.value, [], [0 if self.reverse else kernel.width - 1]))

    def _scan_vector(self, kernel: Kernel, before: Scalar, x: Scalar) -> list[Scalar]:
        """The total up to each lane, and that of all."""
        combine, start = self.monoid.combine, before.broadcast(x.type)

        def by_doubling() -> list[Scalar]:
            prefixes = self._scan_lanes(kernel, x, combine, self.identity)
            return [combine(start, prefixes), combine(before, self._last(kernel, prefixes))]

        def by_one_logarithm() -> list[Scalar]:
            shares = self._scan_lanes(kernel, elementary.exp(x - start), operator.add, 0)
            totals = start + elementary.log1p(shares)
            return [totals, self._last(kernel, totals)]

        if combine is not _log_add_exp:
            return by_doubling()
        is_led = scalar.combine_lanes("andi", x < start)  # Then no share overflows or cancels.
        return kernel.branch(is_led, by_one_logarithm, by_doubling)

    def _row(self, kernel: Kernel, segment: Extent, outer: Extent) -> None:
        def step(i: Extent, before: Scalar) -> list[Scalar]:
            index = self._index(i, kernel.width) + kernel.lane
            position = Position.at((outer, index, 0), self.source.shape)
            if kernel.width == 1:
                prefixes = total = self.advance(kernel, before, position)
            else:
                x = self.term(kernel, self.source, position)
                prefixes, total = self._scan_vector(kernel, before, x)
            self.emit_prefix(kernel, position, prefixes)
            return [total]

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
            total = self.advance(kernel, kernel.load(totals, j), position)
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

    totals: Node | None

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


@dataclass(eq=False)
class OrderedScan(Scan):
    """Takes a line's elements one at a time: a stretch may overflow though no prefix does.

    Nothing is fused into it, since that would lose its vectors.
    """

    takes_epilogue = False

    def reads(self) -> list[tuple[Node, Order]]:
        return MachineOp.reads(self)


@dataclass(eq=False)
class Recurrence(OrderedScan):
    kind = "recurrence"

    factors: Node

    def advance(self, kernel: Kernel, before: Scalar, position: Position) -> Scalar:
        factor, x = (self.term(kernel, node, position) for node in (self.factors, self.source))
        return scalar.multiply_add(factor, before, x)


def _identity(kind: str, call: KernelCall) -> float:
    if kind == "logsumexp":
        return -math.inf
    return -0.0 if kind == "sum" else identity_of(kind, call.dtypes["x"])  # 0.0 + -0.0 is 0.0.


def _as_lines(call: KernelCall, operand: str) -> Node:
    (out,), axis = call.results, call.fields["axis"]
    outer, inner = map(extents.product, (out.shape[:axis], out.shape[axis + 1 :]))
    lines = (outer, out.shape[axis], inner)
    return call.add(nodes.Reshape(lines, out.element_type, call.fields[operand]))


def _walk(machine: Machine, call: KernelCall, kind: str, is_ordered: bool) -> dict[str, Any]:
    """The fields of a `Segments` that has the result's shape."""
    source, monoid = _as_lines(call, "x"), _MONOIDS[kind]
    (outer, length, inner), element = source.shape, source.element_type
    wide = ir.F64Type.get() if isinstance(element, ir.FloatType) and monoid.widens else element
    work = length * extents.minimum(inner, _COLUMNS) * monoid.cost
    has_few_tasks = outer * extents.ceil_divide(inner, _COLUMNS) < _ENOUGH_TASKS
    most, is_along_rows = 1 if is_ordered else MOST_THREADS, provably(inner == 1)
    segments = extents.clamp(has_few_tasks * (work // _LEAST_WORK), 1, most)
    return {
        "shape": source.shape,
        "element_type": element,
        "source": source,
        "monoid": monoid,
        "identity": _identity(kind, call),
        "wide": wide,
        "reverse": call.fields["reverse"],
        "segments": segments,
        "segment_length": extents.ceil_divide(length, segments),
        "is_along_rows": is_along_rows,
        "lanes": 1 if is_ordered and is_along_rows else machine.lanes(wide),
    }


def _results(call: KernelCall, scan: Scan) -> list[Node]:
    return [nodes.Reshape(call.results[0].shape, scan.element_type, call.add(scan))]


def implement_scan(machine: Machine, call: KernelCall) -> list[Node]:
    kind = call.fields["kind"]
    is_ordered = kind == "prod" and isinstance(call.results[0].element_type, ir.FloatType)
    walk = _walk(machine, call, kind, is_ordered)
    scan = (OrderedScan if is_ordered else Scan)(**walk, totals=None)
    if possibly(scan.segments > 1):
        outer, _, inner = scan.shape
        own = {"shape": (outer, scan.segments - 1, inner), "element_type": scan.wide}
        scan.totals = call.add(SegmentTotals(**walk | own))
    return _results(call, scan)


def implement_recurrence(machine: Machine, call: KernelCall) -> list[Node]:
    walk = _walk(machine, call, "sum", is_ordered=True)
    return _results(call, Recurrence(**walk, totals=None, factors=_as_lines(call, "factors")))
