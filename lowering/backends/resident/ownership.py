"""Makes the copies that resident code needs. It counts no references: each block has one owner.

Whatever crosses the edge of a region, or leaves the function, is moved. A pop or a read of an array
only borrows its tensor.
"""

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.ops.containers.arrays import AssignArrayOp
from pyir.dialects_td.primitives.arrays import ArrayReadOp, ArraySetOp, CreateArrayOp
from pyir.dialects_td.primitives.stacks import TuplePopOp
from pyir.lowering.bufferize import copies, dispatches, ownership
from pyir.lowering.bufferize.buffers import is_tensor
from pyir.lowering.core import structured
from pyir.lowering.weights import prepare

MOVERS = ("scf.while", "scf.yield", "scf.condition", "func.return", "util.global.store")


def is_array(value: ir.Value) -> bool:
    return isinstance(value.type, ir.OpaqueType) and value.type.data == "array"


def is_stored(value: ir.Value) -> bool:
    return is_tensor(value) or is_array(value)


def is_loan(store: ir.Operation) -> bool:
    """The runtime keeps the arguments of `@prepare`, so those that never change need no copy."""
    return prepare.FIXED in store.attributes and dispatches.is_argument(store.operands[0])


def insert_copies(body: ir.Block) -> None:
    for operation in structured.host_operations(body):
        for result in filter(is_tensor, operation.results):
            if _may_be_overwritten(operation, result):
                _copy_result(result)
    takers: list[ownership.Use] = []
    for operation in structured.host_operations(body):
        if operation.name in MOVERS and not is_loan(operation):
            takers += ((operation, i) for i, x in enumerate(operation.operands) if is_stored(x))
        elif operation.name in ownership.ARRAY_UPDATES:
            takers.append((operation, 0))
        elif (position := dispatches.tied_position(operation)) is not None:
            takers.append((operation, position))
    updated = _updated_in_place(body)
    for user, position in ownership.needed_copies(
        takers, lambda op: _is_fresh(op) or op.results[0] in updated, holders=()
    ):
        if is_tensor(value := user.operands[position]):
            copies.copy_operand(user, position)
        else:
            with ir.InsertionPoint(user):
                user.operands[position] = AssignArrayOp.create(
                    {"x": value}, {}, [value.type]
                ).result


def _updated_in_place(body: ir.Block) -> set[ir.Value]:
    """The reads of parameters whose new values are made by overwriting parts of the old ones."""
    found = set()
    spent = copies.replaced_globals(body, structured.host_operations(body))
    for store in (op for op in structure.operations(body) if op.name == "util.global.store"):
        name, source = store.attributes["global"].value, structure.producer(store.operands[0])
        while source is not None and (shared := dispatches.shared_operand(source)) is not None:
            source = structure.producer(shared)
        if source is not None and name in spent and copies.loads(source) == name:
            found.add(source.result)
    return found


def _is_fresh(operation: ir.Operation) -> bool:
    arrays = (*ownership.ARRAY_UPDATES, CreateArrayOp.op_name)
    return operation.name in arrays or copies.is_fresh(operation)


def _may_be_overwritten(lender: ir.Operation, borrowed: ir.Value) -> bool:
    """A backward pass is done with what it popped before anything is pushed there again."""
    if lender.name == TuplePopOp.op_name:
        return not lender.operands[0].owner.is_balanced
    if lender.name != ArrayReadOp.op_name:
        return False
    waiting = {
        ownership.ancestors(reader, lender.block)[-1] for reader in ownership.readers(borrowed)
    }
    later = (op for op in structure.operations(lender.block) if lender.is_before_in_block(op))
    for operation in later:
        if not waiting:
            break
        inner = (op for block in structure.blocks(operation) for op in structure.walk(block))
        if any(op.name == ArraySetOp.op_name for op in (operation, *inner)):
            return True
        waiting.discard(operation)
    return False


def _copy_result(value: ir.Value) -> None:
    uses = [(use.owner.operation, use.operand_number) for use in value.uses]
    with structure.after_definition(value):
        copy = copies.copy_of(value)
    for user, position in uses:
        user.operands[position] = copy
