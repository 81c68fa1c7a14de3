"""Builds the function of one kernel: its arguments, loops, lanes and memory accesses."""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias

from iree.compiler import ir
from iree.compiler.dialects import memref, vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Leaf, Symbolic, provably
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.indices import IndexEvaluator, to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create

# An integer stays symbolic for as long as it can, so that contiguous accesses can be recognised.
Element: TypeAlias = Scalar | Extent

# Marks a workgroup id for which the id of the thread will do as well.
THREAD_ID = "pyir.thread_id"


def is_extent_type(type: ir.Type) -> bool:
    """Whether integers of this type wrap as extents do."""
    return isinstance(type, ir.IndexType) or type == ir.IntegerType.get_signless(64)


def is_varying(extent: Extent) -> bool:
    """Whether the extent differs from lane to lane."""
    sources = (leaf.source for leaf in extents.leaves(extent))
    return any(isinstance(x, Scalar) and x.is_vector for x in sources)


class KernelBuilder(IndexEvaluator):
    """Calling it evaluates an extent. A leaf's source is a `Scalar`, or the key of an argument."""

    def __init__(self, block: ir.Block, has_cheap_masks: bool) -> None:
        super().__init__()
        self.block = block
        self.has_cheap_masks = has_cheap_masks
        self.arguments: dict[Hashable, ir.Value] = {}
        self.work: Extent = 1
        self.workgroups: Extent = 1
        self.lane: Extent = 0
        self.width = 1
        self.mask: Scalar | None = None
        self._index = ir.IndexType.get()
        self._constants: dict[Hashable, Scalar] = {}
        # What goes before this op is computed once, and dominates everything.
        self.entry = ir.InsertionPoint(scalar.index(0).value.owner)

    @property
    def known(self) -> Any:
        """What has been computed, and dominates this place."""
        return self._known

    # Arguments and constants.

    def argument(self, key: Hashable, type: ir.Type) -> ir.Value:
        if key not in self.arguments:
            self.arguments[key] = self.block.add_argument(type, ir.Location.unknown())
        return self.arguments[key]

    def scratch(self, count: int, element: ir.Type) -> ir.Value:
        with self.entry:
            return memref.alloca(ir.MemRefType.get([count], element), [], [], alignment=64)

    def constant(self, number: int) -> Scalar:
        if number not in self._constants:
            with self.entry:
                self._constants[number] = super().constant(number)
        return self._constants[number]

    def splat(self, number: float, type: ir.Type) -> Scalar:
        if (key := (repr(number), type)) not in self._constants:
            with self.entry:
                self._constants[key] = scalar.constant(number, type)
        return self._constants[key]

    def capture(self, number: ir.Value | Extent | float, type: ir.Type) -> Element:
        """A constant, or a scalar that the host has."""
        if isinstance(number, ir.Value):
            return Scalar(self.argument(number, type), type)
        if isinstance(number, Symbolic):
            return number
        return int(number) if is_extent_type(type) else self.splat(number, type)

    def leaf(self, leaf: Leaf) -> Scalar:
        if isinstance(source := leaf.source, Scalar):
            return to_index(source)
        if isinstance(source, ir.Value):
            return to_index(Scalar(self.argument(source, source.type)))
        # This changes nothing, but tells LLVM that loops have trips, and that divisors are small.
        low, high = (self(int(n)) for n in leaf.bounds)
        with self.entry:
            argument = Scalar(self.argument(source, self._index))
            return scalar.minimum(scalar.maximum(argument, low), high)

    def _sum(self, extent: Extent) -> Scalar:
        """Addresses differ in their last terms, so each sum is made from the one before it."""
        known, total = self.known, None
        prefix: Hashable = None
        for term in sorted(extents.terms(extent).items(), key=lambda term: (not term[0], term[0])):
            if (prefix := (prefix, term)) not in known:
                known[prefix] = self._term(*term) if total is None else total + self._term(*term)
            total = known[prefix]
        return known[prefix]

    def _term(self, atoms: tuple[extents.Atom, ...], factor: int) -> Scalar:
        if not atoms:
            return self.constant(factor)
        if (key := (atoms, factor)) not in self.known:
            product = reduce(operator.mul, map(self._atom, atoms))
            self.known[key] = product if factor == 1 else product * self.constant(factor)
        return self.known[key]

    def scalar(self, element: Element, type: ir.Type) -> Scalar:
        if isinstance(element, Scalar):
            return element
        index = self(element)
        return index if isinstance(type, ir.IndexType) else index.convert("index_cast", type)

    def name(self, extent: Element, bounds: extents.Bounds | None = None) -> Extent:
        """Compute an integer here, and treat it as a whole from now on."""
        if isinstance(extent, Scalar):
            return Leaf(extent, bounds or extents.UNBOUNDED).extent
        if isinstance(extent, int):
            return extent
        return Leaf(self(extent), bounds or extent.bounds).extent

    # Control flow.

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Forget afterwards what was computed inside, since it does not dominate what follows."""
        outer, self._known = self._known, dict(self._known)
        yield
        self._known = outer

    def loop(
        self,
        start: Extent,
        end: Extent,
        body: Callable[..., Sequence[Scalar] | None],
        carried: Sequence[Scalar] = (),
        step: int = 1,
    ) -> list[Scalar]:
        """Call `body(i, *carried)` for each i in a range."""
        least, most = extents.bounds(end - start)
        if most <= 0:
            return list(carried)
        if least > 0 and most <= step:
            return list(body(start, *carried) or ())
        limits, types = (self(start), self(end), self(step)), [x.type for x in carried]
        operation = create("scf.for", types, [x.value for x in (*limits, *carried)], regions=1)
        with structured.region(operation, self._index, *types) as inside, self.scope():
            counter, *values = map(Scalar, inside.block.arguments, [self._index, *types])
            bounds = (extents.bounds(start)[0], extents.bounds(end)[1] - 1)
            results = body(self.name(counter, bounds), *values)
            create("scf.yield", [], [x.value for x in results or ()])
        return list(map(Scalar, operation.results, types))

    def hot_loop(
        self,
        start: Extent,
        end: Extent,
        body: Callable[..., Sequence[Scalar]],
        carried: Sequence[Scalar],
    ) -> list[Scalar]:
        """A `loop` on a processor, of one trip or more, that has first call on the registers.

        LLVM otherwise takes the most deeply nested code for the hottest.
        """
        if provably(end - start == 1):
            return list(body(start, *carried))
        limit, bounds = self(end), (extents.bounds(start)[0], extents.bounds(end)[1] - 1)

        def step(counter: Scalar, *values: Scalar) -> list[Scalar]:
            with self.scope():
                results = body(self.name(counter, bounds), *values)
            goes_on = (following := counter + 1).differs(limit)
            likely = scalar.emit(
                "llvm.intr.expect", goes_on.type, goes_on, self.splat(1, goes_on.type)
            )
            return [likely, following, *results]

        return structured.repeat(step, self(start), *carried)[1:]

    def branch(
        self,
        condition: Extent | Scalar,
        if_true: Callable[[], Sequence[Scalar] | None],
        if_false: Callable[[], Sequence[Scalar] | None] = lambda: None,
    ) -> list[Scalar]:
        def scoped(body: Callable[[], Sequence[Scalar] | None]) -> Sequence[Scalar]:
            with self.scope():
                return body() or ()

        if isinstance(condition, int):
            return list((if_true if condition else if_false)() or ())
        truth = condition if isinstance(condition, Scalar) else self.truth(condition)
        return structured.if_else(truth, lambda: scoped(if_true), lambda: scoped(if_false))

    @staticmethod
    def workgroup(what: str, axis: int = 0) -> Scalar:
        """The `id` of this workgroup, or the `count` of them."""
        index = ir.IndexType.get()
        dimension = ir.IntegerAttr.get(index, axis)
        return Scalar(
            create(f"stream.dispatch.workgroup.{what}", [index], dimension=dimension).result
        )

    def thread_id(self) -> Extent:
        """A number that no workgroup which runs at the same time has, below their count."""
        number = self.workgroup("id")
        number.value.owner.attributes[THREAD_ID] = ir.UnitAttr.get()
        return self.name(number, extents.NONNEGATIVE)

    # Vectors.

    @contextmanager
    def lanes(self, width: int, active: Extent | None = None) -> Iterator[Extent]:
        """Work on `width` elements at once, of which the first `active` exist. Gives the lane."""
        outer = self.lane, self.width, self.mask
        with self.scope():
            if width > 1:
                self.width, self.mask = width, None
                steps = scalar.emit("vector.step", self.vector_of(self._index))
                self.lane = self.name(steps, (0, width - 1))
                if active is not None and not provably(active >= width):
                    self.mask = scalar.emit("vector.create_mask", self._mask_type, self(active))
            yield self.lane if width > 1 else 0
        self.lane, self.width, self.mask = outer

    @contextmanager
    def masked(self, condition: Extent) -> Iterator[None]:
        """Switch off the lanes in which `condition` fails. They load zero."""
        outer = self.mask
        with self.scope():
            if not provably(condition):
                holds = self.truth(condition).broadcast(self._mask_type)
                self.mask = holds if outer is None else holds & outer
            yield
        self.mask = outer

    def where_active(self, x: Scalar, otherwise: Scalar | float) -> Scalar:
        return x if self.mask is None else scalar.select(self.mask, x, otherwise)

    def vector_of(self, element: ir.Type) -> ir.Type:
        return ir.VectorType.get([self.width], element) if self.width > 1 else element

    def vector_loop(
        self,
        start: Extent,
        count: Extent,
        width: int,
        body: Callable[..., Sequence[Scalar] | None],
        carried: Sequence[Scalar] = (),
    ) -> list[Scalar]:
        """Call `body(i, *carried)` on whole vectors of a range, and then on what is left of it."""

        def step(first: Extent, *carried: Scalar, active: Extent | None = None) -> Any:
            with self.lanes(width, active) as lane:
                return body(first + lane, *carried)

        if self.has_cheap_masks and width > 1 and not isinstance(count % width, int):
            end = self.name(start + count)
            return self.loop(
                start, end, lambda i, *xs: step(i, *xs, active=end - i), carried, width
            )
        whole = self.name(count // width * width)
        results = self.loop(start, start + whole, step, carried, width)
        rest = count % width if isinstance(count % width, int) else count - whole
        return self.branch(
            rest > 0, lambda: step(start + whole, *results, active=rest), lambda: results
        )

    def guarded(
        self, conditions: Sequence[Extent], compute: Callable[[], Scalar], otherwise: Scalar
    ) -> Scalar:
        """`compute()` where all conditions hold. Elsewhere, nothing is read from memory."""
        varying = extents.all_of(*filter(is_varying, conditions))
        uniform = extents.all_of(
            *(condition for condition in conditions if not is_varying(condition))
        )
        otherwise = otherwise.broadcast(self.vector_of(otherwise.element))

        def masked() -> list[Scalar]:
            if provably(varying == 1):
                return [compute().broadcast(otherwise.type)]
            with self.masked(varying):
                return [scalar.select(self.truth(varying), compute(), otherwise)]

        return self.branch(uniform, masked, lambda: [otherwise])[0]

    # Memory.

    @property
    def _mask_type(self) -> ir.Type:
        return self.vector_of(ir.IntegerType.get_signless(1))

    def _mask(self) -> ir.Value:
        return (self.splat(1, self._mask_type) if self.mask is None else self.mask).value

    def load(self, memory: ir.Value, offset: Extent) -> Scalar:
        element = memory.type.element_type
        if not is_varying(offset):
            return scalar.emit("memref.load", element, Scalar(memory), self(offset))
        type, first = self.vector_of(element), offset - self.lane
        if is_varying(first) and not is_varying(first - self.lane):
            return self._load_every_other(memory, first - self.lane)
        if is_varying(first):
            places = [self(0).value], self(offset).value, self._mask()
            return Scalar(vector.gather(type, memory, *places, self.splat(0, type).value))
        if self.mask is None:
            return self.load_whole(memory, first, type)
        operands = Scalar(memory), self(first), self.mask, self.splat(0, type)
        return scalar.emit("vector.maskedload", type, *operands)

    def _load_every_other(self, memory: ir.Value, first: Extent) -> Scalar:
        """Shuffles are much faster than a gather. Nothing past the last lane's element is read."""
        width, element = self.width, memory.type.element_type
        if self.mask is None:
            starts, type = (first, first + width - 1), self.vector_of(element)
            low, high = (self.load_whole(memory, start, type).value for start in starts)
            places = [2 * i + (2 * i >= width) for i in range(width)]
            return Scalar(vector.shuffle(low, high, places))
        type = ir.VectorType.get([2 * width], element)
        mask = self._interleaved(self.mask, self.splat(0, self._mask_type))
        operands = Scalar(memory), self(first), mask, self.splat(0, type)
        both = scalar.emit("vector.maskedload", type, *operands).value
        return Scalar(vector.shuffle(both, both, list(range(0, 2 * width, 2))))

    def _interleaved(self, *pair: Scalar) -> Scalar:
        a, b = (x.broadcast(self.vector_of(x.element)).value for x in pair)
        places = [i // 2 + i % 2 * self.width for i in range(2 * self.width)]
        return Scalar(vector.shuffle(a, b, places))

    def store_pairs(self, memory: ir.Value, offset: Extent, a: Scalar, b: Scalar) -> None:
        """Store `a` at `offset`, and `b` after it."""
        if not is_varying(offset) or is_varying(first := offset - 2 * self.lane):
            self.store(memory, offset, a)
            self.store(memory, offset + 1, b)
        elif self.mask is None:
            self.store_whole(memory, first, self._interleaved(a, b))
        else:
            mask, both = self._interleaved(self.mask, self.mask), self._interleaved(a, b)
            vector.maskedstore(memory, [self(first).value], mask.value, both.value)

    def store(self, memory: ir.Value, offset: Extent, element: Scalar) -> None:
        if not is_varying(offset):
            # Along an axis of extent 1, the lane drops out of the offset: only the first exists.
            only = vector.extract(element.value, [], [0]) if element.is_vector else element.value
            memref.store(only, memory, [self(offset).value])
            return
        element = element.broadcast(self.vector_of(element.element))
        if is_varying(first := offset - self.lane):
            places = [self(0).value], self(offset).value, self._mask()
            vector.ScatterOp(None, memory, *places, element.value)
        elif self.mask is None:
            self.store_whole(memory, first, element)
        else:
            vector.maskedstore(memory, [self(first).value], self.mask.value, element.value)

    def prefetch_at(self, memory: ir.Value, offset: Extent) -> None:
        """The offset may be out of range."""
        memref.prefetch(memory, [self(offset).value], False, 2, True)

    def load_whole(self, memory: ir.Value, offset: Extent, type: ir.Type) -> Scalar:
        return scalar.emit("vector.load", type, Scalar(memory), self(offset))

    def store_whole(self, memory: ir.Value, offset: Extent, element: Scalar) -> None:
        """Store all lanes, also those that are switched off."""
        create("vector.store", [], [element.value, memory, self(offset).value])
