"""The function of one kernel while it is built: its arguments, loops, lanes and memory accesses."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from iree.compiler import ir
from iree.compiler.dialects import memref, scf, vector

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, provably
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.fusion import Group
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.interpreter import interpret
from pyir.lowering.codegen.machine import Machine
from pyir.lowering.codegen.nodes import Element, Node
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import constant_of, create
from pyir.lowering.linalg.indices import IndexEvaluator, to_index

# Bindings are flat and unchecked, so their declared length only has to be large enough.
_ANY_LENGTH = 1 << 40
# Marks a workgroup id for which the number of the thread will do as well.
SEAT = "pyir.seat"


def _memory_type(element: ir.Type) -> ir.Type:
    """IREE keeps a bool in a byte."""
    return ir.IntegerType.get_signless(8) if element.width == 1 else element


def is_varying(extent: Extent) -> bool:
    """Whether the extent differs from lane to lane."""
    sources = (leaf.source for leaf in extents.leaves(extent))
    return any(isinstance(x, Scalar) and isinstance(x.type, ir.VectorType) for x in sources)


class Rows(NamedTuple):
    """A thread's block in a chain: a place in the outer axes, and a range of the next one."""

    outer: Shape
    first: Extent
    end: Extent
    most: int


class Kernel(IndexEvaluator):
    """Calling it evaluates an extent. A leaf's source is a `Scalar` here, or a host value."""

    def __init__(self, group: Group, graph: Graph, block: ir.Block) -> None:
        super().__init__()
        self.group = group
        self.graph = graph
        self.machine: Machine = graph.machine
        self.block = block
        self.arguments: dict[Node | ir.Value, ir.Value] = {}
        self.work: Extent = 1
        self.workgroups: Extent = 1
        self.lane: Extent = 0
        self.width = 1
        self.mask: Scalar | None = None
        # In a chain: the rows at hand, and the memory and shift of what earlier stages gave.
        self.rows: Rows | None = None
        self.held: dict[Node, tuple[ir.Value, Extent]] = {}
        self._known: ChainMap[Any, Any] = ChainMap()
        self._memories: dict[Node, ir.Value] = {}

    # Arguments.

    def _argument(self, key: Node | ir.Value, type: ir.Type) -> ir.Value:
        if key not in self.arguments:
            self.arguments[key] = self.block.add_argument(type, ir.Location.unknown())
        return self.arguments[key]

    def memory(self, node: Node) -> ir.Value:
        """The flat buffer of a node that is in memory."""
        if node is self.group.overwritten and self.group.reads_in_place:
            node = self.group.root
        if node not in self._memories:
            binding = self._argument(node, ir.Type.parse("!stream.binding"))
            space = ir.Attribute.parse(name) if (name := self.machine.memory_space) else None
            element = _memory_type(node.element_type)
            type = ir.MemRefType.get([structured.DYNAMIC], element, memory_space=space)
            with ir.InsertionPoint.at_block_begin(self.block):
                operands = [binding, scalar.index(0).value, scalar.index(_ANY_LENGTH).value]
                self._memories[node] = create("stream.binding.subspan", [type], operands).result
        return self._memories[node]

    def scratch(self, count: int, element: ir.Type) -> ir.Value:
        with ir.InsertionPoint.at_block_begin(self.block):
            return memref.alloca(ir.MemRefType.get([count], element), [], [], alignment=64)

    def capture(self, number: ir.Value | float, type: ir.Type) -> Element:
        """A constant, or a scalar that the host has."""
        constant = constant_of(number) if isinstance(number, ir.Value) else number
        if isinstance(type, ir.IndexType) or type == ir.IntegerType.get_signless(64):
            return self.graph.integer(number) if constant is None else int(constant)
        return (
            Scalar(self._argument(number, type))
            if constant is None
            else scalar.constant(constant, type)
        )

    def leaf(self, leaf: Leaf) -> Scalar:
        source = leaf.source
        return to_index(
            source if isinstance(source, Scalar) else Scalar(self._argument(source, source.type))
        )

    def scalar(self, element: Element, type: ir.Type) -> Scalar:
        if isinstance(element, Scalar):
            return element
        return (
            self(element)
            if isinstance(type, ir.IndexType)
            else self(element).convert("index_cast", type)
        )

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
        self._known = self._known.new_child()
        yield
        self._known = self._known.parents

    def loop(
        self,
        start: Extent,
        end: Extent,
        body: Callable[..., Sequence[Scalar] | None],
        carried: Sequence[Scalar] = (),
        step: int = 1,
    ) -> list[Scalar]:
        """Call `body(i, *carried)` for each i in a range."""
        if isinstance(span := end - start, int) and span <= step:
            return list(body(start, *carried) or ()) if span > 0 else list(carried)
        limits = (self(start).value, self(end).value, self(step).value)
        operation = scf.ForOp(*limits, [x.value for x in carried])
        with ir.InsertionPoint(operation.body), self.scope():
            bounds = (extents.bounds(start)[0], extents.bounds(end)[1] - 1)
            counter = self.name(Scalar(operation.induction_variable), bounds)
            results = body(counter, *map(Scalar, operation.inner_iter_args))
            scf.yield_([x.value for x in results or ()])
        return [Scalar(result) for result in operation.results]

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

    def distribute(self, shape: Shape, work: Extent, body: Callable[..., None]) -> None:
        """Call `body(*indices)` over `shape`, on all threads. One call does `work` operations."""
        if (rows := self.rows) is None:
            self.work = extents.product(shape) * work
            self.machine.distribute(self, shape, body)
            return

        def nest(*indices: Extent) -> None:
            if len(indices) == len(shape):
                body(*indices)
            else:
                self.loop(0, shape[len(indices)], partial(nest, *indices))

        self.loop(rows.first, rows.end, partial(nest, *rows.outer))

    @staticmethod
    def workgroup(what: str, axis: int = 0) -> Scalar:
        """The `id` of this workgroup, or the `count` of them."""
        index = ir.IndexType.get()
        dimension = ir.IntegerAttr.get(index, axis)
        return Scalar(
            create(f"stream.dispatch.workgroup.{what}", [index], dimension=dimension).result
        )

    def seat(self) -> Scalar:
        """A number below `MOST_SEATS` that no workgroup which runs at the same time has."""
        number = self.workgroup("id")
        number.value.owner.attributes[SEAT] = ir.UnitAttr.get()
        return number

    def own_part(self, workspace: Node) -> tuple[ir.Value, Extent]:
        """The memory of a workspace, and where the part of this seat starts."""
        seat = self.name(self.seat(), extents.NONNEGATIVE)
        return self.memory(workspace), seat * workspace.shape[1]

    # Vectors.

    @contextmanager
    def lanes(self, width: int, active: Extent | None = None) -> Iterator[Extent]:
        """Work on `width` elements at once, of which the first `active` exist. Gives the lane."""
        outer = self.lane, self.width, self.mask
        with self.scope():
            if width > 1:
                steps = vector.step(ir.VectorType.get([width], ir.IndexType.get()))
                self.lane, self.width, self.mask = (
                    self.name(Scalar(steps), (0, width - 1)),
                    width,
                    None,
                )
                if active is not None and not provably(active >= width):
                    self.mask = Scalar(
                        vector.create_mask(
                            self.vector_of(ir.IntegerType.get_signless(1)), [self(active).value]
                        )
                    )
            yield self.lane if width > 1 else 0
        self.lane, self.width, self.mask = outer

    @contextmanager
    def masked(self, condition: Extent) -> Iterator[None]:
        """Switch off the lanes in which `condition` fails. They load zero."""
        outer = self.mask
        with self.scope():
            if not provably(condition):
                holds = self.truth(condition).broadcast(
                    self.vector_of(ir.IntegerType.get_signless(1))
                )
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

        if self.machine.has_cheap_masks and width > 1 and not isinstance(count % width, int):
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

    def _mask(self) -> ir.Value:
        everywhere = self.vector_of(ir.IntegerType.get_signless(1))
        return (scalar.constant(1, everywhere) if self.mask is None else self.mask).value

    def load(self, memory: ir.Value, offset: Extent) -> Scalar:
        if not is_varying(offset):
            return Scalar(memref.load(memory, [self(offset).value]))
        type = self.vector_of(memory.type.element_type)
        blank = scalar.constant(0, type).value
        if is_varying(first := offset - self.lane):
            return Scalar(
                vector.gather(
                    type, memory, [self(0).value], self(offset).value, self._mask(), blank
                )
            )
        if self.mask is None:
            return Scalar(vector.load(type, memory, [self(first).value]))
        return Scalar(vector.maskedload(type, memory, [self(first).value], self.mask.value, blank))

    def store(self, memory: ir.Value, offset: Extent, element: Scalar) -> None:
        if not is_varying(offset):
            # Along an axis of extent 1, the lane drops out of the offset: only the first exists.
            is_vector = isinstance(element.type, ir.VectorType)
            only = vector.extract(element.value, [], [0]) if is_vector else element.value
            memref.store(only, memory, [self(offset).value])
            return
        value = element.broadcast(self.vector_of(element.element)).value
        if is_varying(first := offset - self.lane):
            vector.ScatterOp(None, memory, [self(0).value], self(offset).value, self._mask(), value)
        elif self.mask is None:
            vector.store(value, memory, [self(first).value])
        else:
            vector.maskedstore(memory, [self(first).value], self.mask.value, value)

    def prefetch(self, node: Node, offset: Extent) -> None:
        """The offset may be out of range."""
        memref.prefetch(self.memory(node), [self(offset).value], False, 2, True)

    def load_whole(self, memory: ir.Value, offset: Extent, type: ir.Type) -> Scalar:
        return Scalar(vector.load(type, memory, [self(offset).value]))

    def store_whole(self, memory: ir.Value, offset: Extent, element: Scalar) -> None:
        """Store all lanes, also those that are switched off."""
        vector.store(element.value, memory, [self(offset).value])

    # Nodes.

    def element(self, node: Node, position: Position) -> Element:
        """Compute an element of a node that is fused, and read one of any other."""
        if node is self.group.anchor:
            return self._known[node]
        if (node, position) not in self._known:
            if isinstance(node, nodes.Pointwise) and (
                node in self.group.members or node is self.group.root
            ):
                found = node.compute(self, position)
            else:
                found = self.read(node, position.offset)
            self._known[node, position] = found
        return self._known[node, position]

    def know(self, node: Node, position: Position, element: Element) -> None:
        """Within this scope, take `element` and do not read it."""
        self._known[node, position] = element

    def _place(self, node: Node, offset: Extent) -> tuple[ir.Value, Extent]:
        memory, shift = self.held.get(node) or (self.memory(node), 0)
        return memory, offset + shift

    def read(self, node: Node, offset: Extent) -> Scalar:
        stored = self.load(*self._place(node, offset))
        return stored.differs(0) if node.element_type.width == 1 else stored

    def write(self, node: Node, offset: Extent, element: Element) -> None:
        value, stored = self.scalar(element, node.element_type), _memory_type(node.element_type)
        self.store(
            *self._place(node, offset),
            value if value.element == stored else value.convert("extui", stored),
        )

    def address(self, node: Node, position: Position) -> tuple[ir.Value, Extent]:
        """Where an element lies, through the views that are fused."""
        while isinstance(node, nodes.View) and node in self.group.members:
            position, node = node.locate(position), node.source
        return self._place(node, position.offset)

    def interpret(self, body: nodes.Body, position: Position, wanted: ir.Value = None) -> Element:
        return interpret(self, body, position, wanted)

    @property
    def written(self) -> Node:
        """The node whose elements the kernel computes."""
        root = self.group.root
        return root.part if isinstance(root, nodes.Update) else root

    def finish(self, position: Position, anchored: Scalar | None = None) -> None:
        """Compute and store the result at `position`: a place in the anchor, if there is one."""
        root, anchor = self.group.root, self.group.anchor
        with self.scope():
            if anchor is not None:
                self._known[anchor] = anchored
                position = position.reshaped(anchor.shape, self.written.shape)
            place = root.window.locate(position) if isinstance(root, nodes.Update) else position
            self.write(root, place.offset, self.element(self.written, position))
