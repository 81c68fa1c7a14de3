"""Computes the elements of a group's nodes, in the kernel that is being built."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from iree.compiler import ir

from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.builder import Element, KernelBuilder
from pyir.lowering.codegen.fusion import Group
from pyir.lowering.codegen.interpreter import Interpreter
from pyir.lowering.codegen.machine import Machine
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import structured
from pyir.lowering.core.scalar import Scalar

# Bindings are flat and unchecked, so their declared length only has to be large enough.
_ANY_LENGTH = 1 << 40


def _memory_type(element: ir.Type) -> ir.Type:
    """IREE keeps a bool in a byte."""
    return ir.IntegerType.get_signless(8) if element.width == 1 else element


class Rows(NamedTuple):
    """A thread's block in a row fusion: a place in the outer axes, and a range of the next one."""

    outer: Shape
    first: Extent
    end: Extent
    most: int


class Kernel(KernelBuilder):
    def __init__(self, group: Group, machine: Machine, block: ir.Block) -> None:
        super().__init__(block, machine.has_cheap_masks)
        self.group = group
        self.machine = machine
        # In a row fusion: the rows at hand, and the memory and shift of what earlier stages gave.
        self.rows: Rows | None = None
        self.held: dict[Node, tuple[ir.Value, Extent]] = {}
        self._memories: dict[Node, ir.Value] = {}

    def distribute(self, shape: Shape, work: Extent, body: Callable[..., None]) -> None:
        """Call `body(*indices)` over `shape`, on all threads. One call does `work` operations."""
        if (rows := self.rows) is None:
            self.machine.distribute(self, shape, work, body)
            return

        def nest(*indices: Extent) -> None:
            if len(indices) == len(shape):
                body(*indices)
            else:
                self.loop(0, shape[len(indices)], partial(nest, *indices))

        self.loop(rows.first, rows.end, partial(nest, *rows.outer))

    # Nodes in memory.

    def memory(self, node: Node) -> ir.Value:
        """The flat buffer of a node."""
        if node is self.group.overwritten and self.group.reads_in_place:
            node = self.group.root
        if node not in self._memories:
            binding = self.argument(node, ir.Type.parse("!stream.binding"))
            space = ir.Attribute.parse(name) if (name := self.machine.memory_space) else None
            element = _memory_type(node.element_type)
            type = ir.MemRefType.get([structured.DYNAMIC], element, memory_space=space)
            operands = [binding, self(0).value, self(_ANY_LENGTH).value]
            with self.entry:
                subspan = structured.create("stream.binding.subspan", [type], operands)
            self._memories[node] = subspan.result
        return self._memories[node]

    def own_part(self, workspace: Node) -> tuple[ir.Value, Extent]:
        """The memory of a workspace, and where the part of this thread starts."""
        return self.memory(workspace), self.thread_id() * workspace.shape[1]

    def prefetch(self, node: Node, offset: Extent) -> None:
        self.prefetch_at(self.memory(node), offset)

    def _place(self, node: Node, offset: Extent) -> tuple[ir.Value, Extent]:
        if node not in self.held:
            return self.memory(node), offset
        memory, shift = self.held[node]
        return memory, offset + shift

    def read(self, node: Node, offset: Extent) -> Scalar:
        stored = self.load(*self._place(node, offset))
        return stored.differs(0) if node.element_type.width == 1 else stored

    def write(self, node: Node, offset: Extent, element: Element) -> None:
        value, stored = self.scalar(element, node.element_type), _memory_type(node.element_type)
        if value.element != stored:
            value = value.convert("extui", stored)
        self.store(*self._place(node, offset), value)

    def address(self, node: Node, position: Position) -> tuple[ir.Value, Extent]:
        """Where an element lies, through the views that are fused."""
        while isinstance(node, nodes.View) and node in self.group.members:
            position, node = node.locate(position), node.source
        return self._place(node, position.offset)

    # Nodes that are fused.

    def element(self, node: Node, position: Position) -> Element:
        """Compute an element of a node that is fused, and read one of any other."""
        if node is self.group.anchor:
            return self.known[node]
        if (node, position) not in self.known:
            is_fused = node in self.group.members or node is self.group.root
            found = self._compute(node, position) if is_fused else self.read(node, position.offset)
            self.known[node, position] = found
        return self.known[node, position]

    def scalar_at(self, node: Node, position: Position) -> Scalar:
        return self.scalar(self.element(node, position), node.element_type)

    def _compute(self, node: Node, position: Position) -> Element:
        type = node.element_type
        match node:
            case nodes.Map():
                return self.interpret(node.body, position)
            case nodes.View():
                return self.element(node.source, node.locate(position))
            case nodes.Fill():
                return self.capture(node.number, type)
            case nodes.Convert():
                return node.convert(self.scalar_at(node.source, position))
        assert isinstance(node, nodes.PaddedView)
        inner, conditions = node.locate(position.indices)
        filler = self.scalar(self.capture(node.filler, type), type)
        return self.guarded(conditions, partial(self.scalar_at, node.source, inner), filler)

    def interpret(self, body: nodes.Body, position: Position) -> Element:
        return Interpreter(self, self.element, body, position).result()

    @property
    def written(self) -> Node:
        """The node whose elements the kernel computes."""
        root = self.group.root
        if isinstance(root, nodes.Interleave):
            return root.first
        return root.part if isinstance(root, nodes.Update) else root

    def finish(self, position: Position, anchored: Scalar | None = None) -> None:
        """Compute and store the result at `position`: a place in the anchor, if there is one."""
        root, anchor = self.group.root, self.group.anchor
        with self.scope():
            if isinstance(root, nodes.Interleave):
                first, second = (self.scalar_at(x, position) for x in (root.first, root.second))
                self.store_pairs(self.memory(root), 2 * position.offset, first, second)
                return
            if anchor is not None:
                self.known[anchor] = anchored
                position = position.reshaped(anchor.shape, self.written.shape)
            place = root.window.locate(position) if isinstance(root, nodes.Update) else position
            self.write(root, place.offset, self.element(self.written, position))


@dataclass(eq=False)
class MachineOp(nodes.Anchor):
    """An anchor of one kind of machine, which generates its own kernel.

    Nodes that differ only in their extents may share that kernel, so whatever is decided from the
    extents must be in a field. Unless it says otherwise, it reads each node in a field from memory.
    """

    kind: ClassVar[str]  # It names the kernel.

    def emit(self, kernel: Kernel) -> None:
        raise NotImplementedError

    def reads(self) -> list[tuple[Node, nodes.Order]]:
        return [(x, nodes.Order.DENSE) for x in vars(self).values() if isinstance(x, Node)]
