"""How values flow through control flow and stacks, for liveness and for activity."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.values import Value
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp

Edge = tuple[Hashable, Hashable]
# These pass values on unchanged, through regions or stacks.
FORWARDING_OPS = frozenset(op.op_name for op in (IfOp, WhileOp, TuplePushOp, TuplePopOp))
# Marks a loop that reverses another.
BACKWARD = "pyir.backward"


def is_backward_loop(operation: ir.Operation) -> bool:
    return operation.name == WhileOp.op_name and BACKWARD in operation.attributes


def enclosing(value: ir.Value) -> Iterator[ir.Operation]:
    """The ops within which `value` is defined, from the innermost outwards."""
    operation = structure.defining_block(value).owner.operation
    while operation is not None:
        yield operation.operation
        operation = operation.parent


def builder_with(facts: dict[ir.Value, Value]) -> IRBuilder:
    """A new builder. One that has built later in a block would reuse what it made there."""
    builder = IRBuilder(lambda op: op.defines("decompose"), simplifies=True)
    builder.facts = facts
    return builder


def stack_of(operation: ir.Operation) -> ir.Value:
    """The stack whose inlet or outlet a push or a pop uses."""
    return operation.operands[0].owner.results[0]


def slot(operation: ir.Operation, position: int) -> Hashable:
    """A node for one position in the tuples of a stack."""
    return stack_of(operation), position


def passed_along(operation: ir.Operation) -> Iterator[Edge]:
    """For one of the `FORWARDING_OPS`: each value or slot, with one that it may become."""
    match operation.name:
        case IfOp.op_name:
            for block in structure.blocks(operation):
                yield from zip(structure.yielded(block), operation.results, strict=True)
        case WhileOp.op_name:
            (body,) = structure.blocks(operation)
            for sources in (list(operation.operands)[1:], structure.yielded(body)[1:]):
                yield from zip(sources, body.arguments, strict=True)
                yield from zip(sources, operation.results, strict=True)
        case TuplePushOp.op_name:
            for i, value in enumerate(list(operation.operands)[1:]):
                yield value, slot(operation, i)
        case TuplePopOp.op_name:
            for i, value in enumerate(operation.results):
                yield slot(operation, i), value


def reachable(starts: Iterable[Hashable], edges: Iterable[Edge]) -> set[Hashable]:
    successors = defaultdict(list)
    for source, target in edges:
        successors[source].append(target)
    found = set(starts)
    pending = list(found)
    while pending:
        for node in successors[pending.pop()]:
            if node not in found:
                found.add(node)
                pending.append(node)
    return found


def backwards(edges: Iterable[Edge]) -> list[Edge]:
    return [(target, source) for source, target in edges]
