"""Gets forward values to the backward region that uses them: through a stack, or afresh.

Rules use forward values freely. Only here is that made legal, so exactly what they used is saved.
"""

from iree.compiler import ir

from dialects_td import locations, structure
from dialects_td.declaration import Pure
from dialects_td.ops.builtin import CombineOp
from dialects_td.ops.movement import BroadcastOp, ReshapeOp, SliceOp, TransposeOp
from dialects_td.ops.mutation import ShareDataOp
from dialects_td.ops.shapes import PackOp
from dialects_td.ops.stacks import StackCreateOp, TuplePopOp, TuplePushOp
from dialects_td.registry import DECLARATIONS
from dialects_td.types import handle_type

# These cost next to nothing, and their operands are no larger than their results.
_REPEATABLE = frozenset(
    op.op_name for op in (BroadcastOp, CombineOp, PackOp, ReshapeOp, ShareDataOp, TransposeOp)
)


def save_forward_values(forward: ir.Block, reverse: ir.Block) -> None:
    needed = [value for value in structure.captures(reverse) if _is_in(value, forward)]
    saved, repeated = _split(forward, needed)
    restored: dict[ir.Value, ir.Value] = {}
    with locations.origin(forward.owner.operation), ir.InsertionPoint(reverse.operations[0]):
        if saved:
            inlet, outlet = _create_stack(forward)
            with ir.InsertionPoint(structure.terminator(forward)):
                TuplePushOp.create({"inlet": inlet, "inputs": saved}, {}, [])
            pop = TuplePopOp.create({"outlet": outlet}, {}, [value.type for value in saved])
            restored.update(zip(saved, pop.results, strict=True))
        for operation in repeated:
            restored.update(zip(operation.results, operation.clone().results, strict=True))
    structure.substitute(reverse, restored)


def _is_in(value: ir.Value, block: ir.Block) -> bool:
    return structure.defining_block(value) == block


def _split(block: ir.Block, needed: list[ir.Value]) -> tuple[list[ir.Value], list[ir.Operation]]:
    """The values to push, and the ops to run again, both in program order."""
    operations = structure.operations(block)
    steady: set[ir.Value] = set()

    def is_steady(value: ir.Value) -> bool:
        return value in steady or not _is_in(value, block)

    is_loop = len(block.arguments) > 0
    for operation in operations:
        declaration = DECLARATIONS[operation.name]
        is_simple = Pure in declaration.traits and not declaration.region_fields
        if (
            is_simple
            and (is_loop or not operation.operands)
            and all(map(is_steady, operation.operands))
        ):
            steady.update(operation.results)

    wanted, repeated = set(needed), []
    for operation in reversed(operations):
        if wanted.isdisjoint(operation.results):
            continue
        is_view = operation.name == SliceOp.op_name and is_steady(operation.operands[0])
        if operation.name in _REPEATABLE or is_view or operation.results[0] in steady:
            repeated.append(operation)
            wanted.difference_update(operation.results)
            wanted.update(operation.operands)
    defined = [*block.arguments, *(result for op in operations for result in op.results)]
    return [value for value in defined if value in wanted], repeated[::-1]


def _create_stack(block: ir.Block) -> tuple[ir.Value, ir.Value]:
    """One stack serves every run of the block, so it is made before the outermost region op."""
    outermost = block.owner.operation
    while outermost.parent.name != "func.func":
        outermost = outermost.parent.operation
    types = [handle_type(kind) for kind in ("stack", "inlet", "outlet")]
    with ir.InsertionPoint(outermost), locations.origin(outermost):
        _, inlet, outlet = StackCreateOp.create({}, {"is_balanced": True}, types).results
    return inlet, outlet
