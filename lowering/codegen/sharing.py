"""Finds the groups that can share a kernel, before any is generated.

Groups share one if they have the same nodes. The extents in which they differ become arguments of
the kernel, and the others stay constants. A kernel is generated from a copy of the nodes, which is
made along with their key, so it can depend on nothing that the key lacks.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Leaf, Shape, Symbolic, possibly, provably_same
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.fusion import Group
from pyir.lowering.codegen.graph import Graph
from pyir.lowering.codegen.kernel import MachineOp
from pyir.lowering.codegen.nodes import Node
from pyir.lowering.codegen.row_fusion import RowFusion

Work = Group | RowFusion
# Gives what must be equal in two extents for one argument to stand for both.
_Classify = Callable[[int], Hashable]

# A loop gains by a constant length if that is short, or leaves a part of a vector.
_LONG_LOOP, _MOST_LANES = 64, 16
_MOST_LOOPS = 4  # Each outer one takes a division.


class Call(NamedTuple):
    """What a kernel is generated from, and what one dispatch gives for each of its arguments."""

    template: Work
    arguments: dict[Any, Node | ir.Value | int]


def share_kernels(works: Iterable[Work], graph: Graph) -> dict[Work, Call]:
    return dict(_calls([_Copy(work, graph, _classifier(work, graph)) for work in works], graph))


def _calls(copies: Sequence["_Copy"], graph: Graph) -> Iterator[tuple[Work, Call]]:
    classes = defaultdict(list)
    for copy in copies:
        classes[tuple(copy.key)].append(copy)
    for members in classes.values():
        first, (general, leaves) = members[0], _generalise([x.extents for x in members])
        scalars = sum(isinstance(x, ir.Value) for x in first.operands) + len(leaves)
        if leaves and scalars > graph.machine.most_scalars:
            yield from _calls([_Copy(x.original, graph, _exactly) for x in members], graph)
            continue
        template = _Copy(first.original, graph, first.classify, iter(general)) if leaves else first
        for i, member in enumerate(members):
            arguments: dict[Any, Any] = {leaf.source: row[i] for row, leaf in leaves.items()}
            arguments.update(zip(template.operands.values(), member.operands, strict=True))
            yield member.original, Call(template.work, arguments)


def _generalise(lists: Sequence[Sequence[int]]) -> tuple[list[Extent], dict[Any, Leaf]]:
    """One list of extents that stands for all, and its leaves, by their value in each list.

    Extents that are in proportion share a leaf, so the kernel knows that, and their common factors.
    """
    general: list[Extent] = []
    leaves: dict[tuple[int, ...], Leaf] = {}
    for values in zip(*lists, strict=True):
        if len(set(values)) == 1:
            general.append(values[0])
            continue
        factor = math.gcd(*values)
        if (quotients := tuple(n // factor for n in values)) not in leaves:
            leaves[quotients] = Leaf(object(), (min(quotients), max(quotients)))
        general.append(factor * leaves[quotients].extent)
    return general, leaves


def _exactly(extent: int) -> Hashable:
    return extent


def _unless_one(extent: int) -> Hashable:
    """An axis of one element has no loop, and is broadcast."""
    return min(extent, 2)


def _by_summation(extent: int) -> Hashable:
    """A short sum needs no compensation."""
    return _unless_one(extent), extent > sums.RUN


def _classifier(work: Work, graph: Graph) -> _Classify:
    """An extent becomes an argument only where that costs a call no time."""
    if isinstance(work, RowFusion) or any(map(_regroups_axes, [work.root, *work.members])):
        return _exactly
    if work.is_prepared:
        return _unless_one
    is_in_control_flow = graph.computed[work.root].block != graph.body  # It may be tiny, and hot.
    if is_in_control_flow or not graph.machine.has_cheap_extents:
        return _exactly
    if isinstance(work.anchor, MachineOp):
        return _unless_one
    if not _has_long_vector_loop(work):
        return _exactly
    return _by_summation if work.anchor else _unless_one


def _has_long_vector_loop(group: Group) -> bool:
    """Whether the innermost loop is many whole vectors, beside which other loops cost nothing."""
    main = group.main
    if any(isinstance(x, nodes.Transpose | nodes.Scatter) for x in (group.root, *group.members)):
        return False
    loops = main.part.shape if isinstance(main, nodes.Update) else main.shape
    if isinstance(main, nodes.Reduce):
        loops = main.body.loops
        if len(loops) - 1 not in main.kept:
            return False
    last = loops[-1] if 0 < len(loops) <= _MOST_LOOPS else 0
    return isinstance(last, int) and last >= _LONG_LOOP and last % _MOST_LANES == 0


def _regroups_axes(node: Node) -> bool:
    """Arguments would not show which axes make up which, and each index would take a division."""
    if not isinstance(node, nodes.Reshape):
        return False
    old, new = (tuple(n for n in x.shape if possibly(n != 1)) for x in (node.source, node))
    return not provably_same(old, new)


@cache
def _fields(kind: Any) -> list[tuple[str, bool]]:
    """The name of each field, and whether it holds extents."""
    return [(field.name, field.type in (Shape, Extent)) for field in fields(kind)]


class _Copy:
    """A copy of one kernel's work, in which `replacements` stand for the constant extents."""

    def __init__(
        self,
        work: Work,
        graph: Graph,
        classify: _Classify,
        replacements: Iterator[Extent] | None = None,
    ) -> None:
        self.original, self.graph = work, graph
        self.classify, self.replacements = classify, replacements
        self.key: list[Hashable] = [classify, isinstance(work, Group) and work.is_prepared]
        self.extents: list[int] = []
        # The copy of each node and each host scalar, in the order of the walk.
        self.operands: dict[Node | ir.Value, Node | ir.Value] = {}
        self._numbers: dict[Node | ir.Value, int] = {}
        stages = work.stages if isinstance(work, RowFusion) else [work]
        self._computed = {node for stage in stages for node in (stage.root, *stage.members)}
        self.work: Work = self._copy(work)

    def _copy(self, x: Any, is_extent: bool = False) -> Any:
        if isinstance(x, ir.Value):
            x = self.graph.number(x)
        if is_extent and isinstance(x, int):
            self.key.append(self.classify(x))
            self.extents.append(x)
            return x if self.replacements is None else next(self.replacements)
        match x:
            case tuple() | list():
                self.key.append((tuple, len(x)))
                return type(x)([self._copy(item, is_extent) for item in x])
            case Node() | ir.Value():
                return self._operand(x)
            case dict():  # Its keys are values in a payload, whose own key has their order.
                return {key: self._copy(item) for key, item in x.items()}
            case nodes.Body() | nodes.Window() | RowFusion():
                return self._record(x)
            case Group():
                root, copies = self._copy(x.root), self.operands
                members, inputs = ({copies[y] for y in found} for found in (x.members, x.inputs))
                anchor: Any = x.anchor and copies[x.anchor]
                return Group(root, anchor, members, inputs)
            case Symbolic():
                self._describe(x)
            case _:
                self.key.append(x.hex() if isinstance(x, float) else x)  # -0.0 is not 0.0.
        return x

    def _record(self, x: Any) -> Any:
        kind: Any = type(x)
        self.key.append(kind)
        return kind(*(self._copy(getattr(x, name), is_extent) for name, is_extent in _fields(kind)))

    def _operand(self, x: Node | ir.Value) -> Node | ir.Value:
        self.key.append((Node, self._numbers.setdefault(x, len(self._numbers))))
        if x not in self.operands:
            self.operands[x] = x
            if not isinstance(x, Node):
                self.key.append(x.type)
            elif x in self._computed or isinstance(x, nodes.Empty):
                self.key.append(x in self._computed)
                self.operands[x] = self._record(x)
            else:
                self.operands[x] = self._record(Node(x.shape, x.element_type))
        return self.operands[x]

    def _describe(self, extent: Extent) -> None:
        terms = extents.terms(extent)
        self.key.append((Symbolic, *((len(atoms), factor) for atoms, factor in terms.items())))
        for atom in (atom for atoms in terms for atom in atoms):
            if isinstance(atom, extents.Application):
                self.key.append((atom.kind, len(atom.operands)))
                for operand in atom.operands:
                    self._describe(operand)
            elif isinstance(atom, Leaf):
                self.key.append(atom.bounds)
                self._operand(atom.source)
