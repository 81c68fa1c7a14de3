"""Which values need a cotangent: those on a differentiable path from `wrt` to an output."""

import itertools
from collections.abc import Hashable, Iterator, Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.core.values import Value, Vector, is_differentiable
from pyir.dialects_td.primitives.builtin import CombineOp, UnpackOp
from pyir.dialects_td.primitives.custom_gradients import PyLayerOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp
from pyir.transforms.autodiff.certainty import find_doubtful
from pyir.transforms.dataflow import (
    FORWARDING_OPS,
    Edge,
    backwards,
    passed_along,
    reachable,
    slot,
    stack_of,
)


class Activity:
    def __init__(
        self,
        body: ir.Block,
        wrt: Sequence[ir.Value],
        outputs: Sequence[ir.Value],
        target: IRBuilder,
    ) -> None:
        operations = list(structure.walk(body))
        edges = [edge for operation in operations for edge in _edges(operation, target)]
        self._nodes = reachable(wrt, edges) & reachable(outputs, backwards(edges))
        self._stacks = {node[0] for node in self._nodes if isinstance(node, tuple)}
        self._doubtful: set[Hashable] = set()
        if any(operation.name in FORWARDING_OPS for operation in operations):
            self._doubtful = find_doubtful(body, outputs, edges, target)

        self._operations: set[ir.Operation] = set()
        for operation in reversed(operations):
            is_stack_op = operation.name in (TuplePushOp.op_name, TuplePopOp.op_name)
            if (is_stack_op and stack_of(operation) in self._stacks) or (
                len(operation.operands) and any(x in self._nodes for x in operation.results)
            ):
                self._operations.add(operation)
            if operation in self._operations:
                self._operations.add(operation.parent.operation)

    def __contains__(self, value: Value) -> bool:
        return value.ir in self._nodes

    def extend_to_copy(self, original: ir.Operation, copy: ir.Operation) -> None:
        """Make what is in the copy of a loop as active as it is in the original."""
        (old,), (new,) = structure.blocks(original), structure.blocks(copy)
        olds = [*original.results, *structure.values(old)]
        news = [*copy.results, *structure.values(new)]
        for nodes in (self._nodes, self._doubtful):
            nodes.update([b for a, b in zip(olds, news, strict=True) if a in nodes])
        twins = zip(structure.walk(old), structure.walk(new), strict=True)
        self._operations.update([b for a, b in twins if a in self._operations])

    def must_reverse(self, operation: ir.Operation) -> bool:
        return operation in self._operations

    def may_lack_cotangent(self, node: Hashable) -> bool:
        """For the argument of a loop, or a slot."""
        return node in self._doubtful

    def has_adjoint(self, stack: ir.Value) -> bool:
        return stack in self._stacks

    def has_slot(self, operation: ir.Operation, position: int) -> bool:
        return slot(operation, position) in self._nodes


def _edges(operation: ir.Operation, target: IRBuilder) -> Iterator[Edge]:
    def can_carry(node: Hashable) -> bool:
        return isinstance(node, tuple) or is_differentiable(target.facts[node])

    if operation.name in FORWARDING_OPS:
        yield from (edge for edge in passed_along(operation) if all(map(can_carry, edge)))
        return
    declaration = DECLARATIONS.get(operation.name)
    if declaration is None or declaration is CombineOp or declaration.stops_gradient():
        return
    if results := list(filter(can_carry, operation.results)):
        operands = []
        for value in map(target.facts.__getitem__, operation.operands):
            # A vector has a cotangent only on the way to the op that unpacks it.
            members = [value]
            if isinstance(value, Vector) and declaration is not UnpackOp:
                members = list(value.members)
            operands += [member.ir for member in members if is_differentiable(member)]
        if issubclass(declaration, PyLayerOp) and len(operation.opview.forward.arguments):
            operands += filter(can_carry, structure.captures(operation.opview.forward))
        yield from itertools.product(operands, results)
