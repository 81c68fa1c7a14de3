"""Decides which nodes get a kernel and memory of their own, and which are computed where read."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import possibly, provably, provably_same
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.nodes import Node, Order

# A dispatch has room for 32 buffers.
MOST_TENSORS = 16
_MOST_NODES = 64


@dataclass(eq=False)
class Group:
    """The work of one kernel: `root`, and the nodes that are fused into it."""

    root: Node
    anchor: nodes.Anchor | None = None
    members: set[Node] = field(default_factory=set)
    inputs: set[Node] = field(default_factory=set)
    scalars: set[ir.Value] = field(default_factory=set)
    is_prepared: bool = False

    @property
    def main(self) -> Node:
        """The node whose loops the kernel runs."""
        return self.anchor or self.root

    @property
    def overwritten(self) -> Node | None:
        """The node in whose buffer the kernel writes."""
        target = self.root.target if isinstance(self.root, nodes.InPlace) else None
        return None if isinstance(target, nodes.Empty) else target

    @property
    def reads_in_place(self) -> bool:
        """Whether the kernel may read the overwritten node from the buffer that it writes."""
        return sum(source is self.overwritten for source, _ in self.root.reads()) == 1

    @property
    def cost(self) -> int:
        """Operations and memory accesses for one element."""
        computed = (
            node for node in [self.root, *self.members] if isinstance(node, nodes.Pointwise)
        )
        return sum(node.cost for node in computed) + 2 * (len(self.inputs) + 1)


@dataclass(frozen=True)
class _Demand:
    """A kernel reads a node. Equal paths reach the same element."""

    root: Node
    order: Order
    path: Hashable


def plan(graph: Graph) -> list[Group]:
    """The kernels, in program order. A reshape that is a root needs no kernel."""
    return _Planner(graph).groups()


class _Planner:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.demands: dict[Node, set[_Demand]] = defaultdict(set)
        self.by_root: dict[Node, Group] = {}
        self.scalars = cache(self._scalars)

    def groups(self) -> list[Group]:
        for node in reversed(self.graph.computed):
            demands = self.demands.pop(node, set())
            if node not in self.graph.needed_in_memory and self._can_fuse(node, demands):
                for demand in demands:
                    self._fuse(node, demand)
            elif demands or node in self.graph.needed_in_memory:
                self._add_root(node)
        return list(reversed(self.by_root.values()))

    def _add_root(self, node: Node) -> None:
        group = self.by_root[node] = Group(node, is_prepared=node in self.graph.prepared)
        group.anchor = node if isinstance(node, nodes.Anchor) else None
        self._read(
            node,
            _Demand(node, Order.DENSE if isinstance(node, nodes.Reshape) else Order.LINEAR, ()),
        )

    def _fuse(self, node: Node, demand: _Demand) -> None:
        group = self.by_root[demand.root]
        group.members.add(node)
        group.inputs.discard(node)
        if isinstance(node, nodes.Anchor):
            group.anchor = node
        self._read(node, demand)

    def _read(self, node: Node, demand: _Demand) -> None:
        self.by_root[demand.root].scalars |= self.scalars(node)
        for i, (source, order) in enumerate(node.reads()):
            path = demand.path if order == Order.LINEAR else (id(node), i, demand.path)
            self.demands[source].add(_Demand(demand.root, max(order, demand.order), path))
            self.by_root[demand.root].inputs.add(source)

    def _can_fuse(self, node: Node, demands: set[_Demand]) -> bool:
        if not demands or not all(self._allows(node, demand) for demand in demands):
            return False
        is_free = isinstance(node, nodes.Pointwise) and (node.cost == 0 or self._is_number(node))
        if is_free and len(demands) <= MOST_TENSORS:
            return True
        demand, *others = demands
        is_beside = self.graph.computed[node].block == self.graph.computed[demand.root].block
        return not others and is_beside and demand.order <= Order.ONCE

    def _is_number(self, node: Node, depth: int = 3) -> bool:
        """Whether the node is a little arithmetic on host scalars, which a kernel does once."""
        if (
            not isinstance(node, nodes.Pointwise)
            or possibly(node.size != 1)
            or node.cost > 4
            or not depth
        ):
            return False
        return all(self._is_number(source, depth - 1) for source, _ in node.reads())

    def _allows(self, node: Node, demand: _Demand) -> bool:
        group = self.by_root[demand.root]
        if demand.order == Order.DENSE or (node in self.graph.prepared and not group.is_prepared):
            return False
        if any(self.graph.is_overwritten(x, node, demand.root) for x, _ in node.reads()):
            return False
        if any(source is group.overwritten for source, _ in node.reads()):
            return demand.order == Order.LINEAR and _is_written_window(node, group.root)
        if len(group.scalars | self.scalars(node)) > self.graph.machine.most_scalars:
            return False
        if demand.order == Order.STRIDED and not isinstance(node, nodes.Transpose | nodes.Slice):
            return False
        if (
            len(group.members) >= _MOST_NODES
            or len(group.inputs) + len(node.reads()) > MOST_TENSORS
        ):
            return False
        if isinstance(node, nodes.Anchor):
            return (
                node.takes_epilogue
                and demand.order == Order.LINEAR
                and group.anchor is None
                and self._is_epilogue(group, node)
            )
        return isinstance(node, nodes.Pointwise)

    def _scalars(self, node: Node) -> set[ir.Value]:
        """The scalars that a kernel which computes the node may take from the host."""
        shapes = [node.shape, *(source.shape for source, _ in node.reads())]
        shapes += (getattr(node, name, ()) for name in ("starts", "steps", "low"))
        numbers: list[nodes.Number] = [n for shape in shapes for n in shape]
        if isinstance(node, nodes.Fill):
            numbers.append(node.number)
        elif isinstance(node, nodes.Map | nodes.Reduce):
            numbers += node.body.captured
        found = set()
        for number in map(self.graph.number, numbers):
            if isinstance(number, ir.Value):
                found.add(number)
            elif isinstance(number, extents.Symbolic):
                found.update(leaf.source for leaf in extents.leaves(number))
        return found

    def _is_epilogue(self, group: Group, anchor: Node) -> bool:
        """The anchor's vectors run along its last axis, and must do so in the root too."""
        if isinstance(group.root, nodes.Interleave):
            return False
        written = group.root.part if isinstance(group.root, nodes.Update) else group.root
        return provably(_last_long_extent(written.shape) == _last_long_extent(anchor.shape))


def _is_written_window(node: Node, root: Node) -> bool:
    """Each element of such a slice is read just before it is overwritten."""
    if not isinstance(node, nodes.Slice) or not isinstance(root, nodes.Update):
        return False
    return provably_same(
        (node.starts, node.steps, node.shape), (root.starts, root.steps, root.part.shape)
    )


def _last_long_extent(shape: extents.Shape) -> extents.Extent:
    return next((extent for extent in reversed(shape) if possibly(extent != 1)), 1)
