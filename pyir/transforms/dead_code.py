"""Removes the ops, carries and stack slots on which no output and no effect depends."""

from collections.abc import Hashable, Iterator
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.declaration import DECLARATIONS, Pure, Terminator
from pyir.dialects_td.primitives.control_flow import WhileOp
from pyir.dialects_td.primitives.stacks import HasElementsOp, StackCreateOp, TuplePopOp, TuplePushOp
from pyir.transforms.dataflow import (
    FORWARDING_OPS,
    Edge,
    backwards,
    passed_along,
    reachable,
    slot,
    stack_of,
)

_ROOT = "root"


def remove_dead_code(module: ir.Module) -> None:
    body = function.body_of(module)
    if _erase_unused(body):
        _remove_unreached(body)


def _erase_unused(body: ir.Block) -> bool:
    """That is all that straight-line code needs. Return whether there are regions or stacks too."""
    has_forwarding = False
    for operation in reversed(structure.operations(body)):
        declaration = DECLARATIONS.get(operation.name)
        if len(operation.regions) or declaration is StackCreateOp:
            has_forwarding = True
        elif declaration and Pure in declaration.traits:
            for result in operation.results:
                if structure.is_used(result):
                    break
            else:
                operation.erase()
    return has_forwarding


def _remove_unreached(body: ir.Block) -> None:
    """Find what is live as a graph, since values may keep each other alive around a loop."""
    edges = [edge for operation in structure.walk(body) for edge in _needs(operation, body)]
    # Ops and values are erased as the sweep goes, so every decision is taken first.
    live = reachable([_ROOT], edges)
    reached = (op for op in structure.walk(body) if op.block == body or op.parent.operation in live)
    plans = [(operation, _plan(operation, live)) for operation in reached]
    _sweep(plans)


def _needs(operation: ir.Operation, body: ir.Block) -> Iterator[Edge]:
    """Pairs in which the first, if it is live, keeps the second alive."""
    declaration = DECLARATIONS.get(operation.name)
    if declaration and Terminator in declaration.traits:
        return
    operands = list(operation.operands)
    if operation.block != body:
        yield operation, operation.parent.operation
    yield from ((result, operation) for result in operation.results)
    if operation.name in FORWARDING_OPS:
        yield from backwards(passed_along(operation))
        operands = operands[:1]
    yield from ((operation, operand) for operand in operands)

    if operation.name not in FORWARDING_OPS:
        for block in structure.blocks(operation):
            yield from ((operation, value) for value in structure.yielded(block))
    if declaration is WhileOp:
        (block,) = structure.blocks(operation)
        yield operation, structure.yielded(block)[0]
        yield from zip(block.arguments, operation.results, strict=True)
    elif declaration in (TuplePushOp, TuplePopOp):
        # All uses of a stack stay or go together. A pop from a user's stack may fail.
        create = stack_of(operation).owner
        yield create.operation, operation
        if declaration is TuplePopOp and not create.is_balanced:
            yield _ROOT, operation
    elif declaration is None or not (
        Pure in declaration.traits or declaration in (StackCreateOp, HasElementsOp)
    ):
        yield _ROOT, operation


def _plan(operation: ir.Operation, live: set[Hashable]) -> list[int] | bool:
    """Whether the op stays or, for one that passes values along, the positions that do."""
    if operation.name == "pd_cf.yield":
        owner = operation.parent.operation
        if owner.name not in FORWARDING_OPS:
            return True
        kept = [i for i, result in enumerate(owner.results) if result in live]
        return [0, *(i + 1 for i in kept)] if owner.name == WhileOp.op_name else kept
    if operation not in live or operation.name not in FORWARDING_OPS:
        return operation in live
    if operation.name in (TuplePushOp.op_name, TuplePopOp.op_name):
        count = len(operation.results) + len(operation.operands) - 1
        return [i for i in range(count) if slot(operation, i) in live]
    return [i for i, result in enumerate(operation.results) if result in live]


def _sweep(plans: list[tuple[ir.Operation, Any]]) -> None:
    """Going backwards, users go before what they use, and a region's ops before their owner."""
    for operation, plan in reversed(plans):
        if isinstance(plan, bool):
            if not plan:
                structure.erase(operation)
            continue
        operands, kept = list(operation.operands), plan
        match operation.name:
            case "pd_cf.yield":
                operands, kept = [operands[i] for i in plan], []
            case TuplePushOp.op_name:
                operands, kept = [operands[0], *(operands[i + 1] for i in plan)], []
            case WhileOp.op_name:
                (block,) = structure.blocks(operation)
                for i in sorted(set(range(len(block.arguments))) - set(plan), reverse=True):
                    block.erase_argument(i)
                operands = [operands[0], *(operands[i + 1] for i in plan)]
        if len(operands) < len(operation.operands) or len(kept) < len(operation.results):
            structure.recreate(operation, operands, kept)
