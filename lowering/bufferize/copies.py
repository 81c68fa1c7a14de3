"""Makes the copies after which each block of memory has one owner.

Whatever crosses the edge of a region, or leaves the function, is moved. Arguments, constants,
weights, and the views that pops and reads give, are only borrowed.
"""

from collections import Counter
from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import aliasing, ownership
from pyir.lowering.bufferize.aliasing import Use
from pyir.lowering.bufferize.mem import Memory
from pyir.lowering.core import structured
from pyir.lowering.core.structured import is_argument, is_tensor
from pyir.lowering.weights import prepare

LOAD, STORE, PUSH = "util.global.load", "util.global.store", "mem.push"
MOVERS = ("scf.while", "scf.yield", "scf.condition", "func.return", STORE)


def is_loan(operation: ir.Operation, memory: Memory) -> bool:
    """Whether the op stores a weight that the caller keeps, and that never changes."""
    is_fixed = operation.name == STORE and prepare.FIXED in operation.attributes
    return is_fixed and memory.keeps_weights and is_argument(operation.operands[0])


def insert_copies(body: ir.Block, memory: Memory) -> None:
    operations = structured.host_operations(body)
    for operation in operations:
        if _may_be_overwritten(operation, memory):
            _copy_result(operation.result)
    updated = _updated_in_place(body, operations)

    def is_fresh(operation: ir.Operation) -> bool:
        return aliasing.is_fresh(operation) or operation.results[0] in updated

    updates: list[Use] = []
    moves: list[Use] = []
    for operation in operations:
        if (position := aliasing.tied_position(operation)) is not None:
            updates.append((operation, position))
        elif operation.name in MOVERS and not is_loan(operation, memory):
            moves += ((operation, i) for i, x in enumerate(operation.operands) if is_tensor(x))
    if memory.pushes_references:  # A buffer that a stack refers to may move, but not change.
        _copy_operands(ownership.needed_copies(updates, is_fresh, [PUSH]))
    _copy_operands(ownership.needed_copies([*updates, *moves], is_fresh))


def _updated_in_place(body: ir.Block, operations: Sequence[ir.Operation]) -> set[ir.Value]:
    """The reads of parameters whose new values are made by overwriting parts of the old ones."""
    loads = Counter(op.attributes["global"].value for op in operations if op.name == LOAD)
    found = set()
    for store in (op for op in structure.operations(body) if op.name == STORE):
        name, source = store.attributes["global"].value, structure.producer(store.operands[0])
        while source is not None and (shared := aliasing.shared_operand(source)) is not None:
            source = structure.producer(shared)
        if source is None or source.name != LOAD:
            continue
        if source.attributes["global"].value == name and loads[name] == 1:
            found.add(source.result)
    return found


def _may_be_overwritten(lender: ir.Operation, memory: Memory) -> bool:
    """Whether the op gives a view whose memory may change while it is in use."""
    if lender.name == "mem.pop":
        return not (memory.pushes_references or "balanced" in lender.operands[0].owner.attributes)
    if lender.name != aliasing.READ:
        return False
    growable, readers = lender.operands[0], list(aliasing.readers(lender.result))
    if memory.pushes_references and any(reader.name == PUSH for reader in readers):
        return True
    block = structure.defining_block(growable)
    takers = (x for x in structure.users(growable) if x.name in MOVERS or aliasing.is_fresh(x))
    return any(ownership.may_follow(x, taker, block) for taker in takers for x in readers)


def _copy_operands(uses: Sequence[Use]) -> None:
    for user, position in uses:
        with ir.InsertionPoint(user), user.location:
            user.operands[position] = _copy_of(user.operands[position])


def _copy_result(value: ir.Value) -> None:
    uses = [(use.owner.operation, use.operand_number) for use in value.uses]
    with structure.after_definition(value), value.location:
        copy = _copy_of(value)
    for user, position in uses:
        user.operands[position] = copy


def _copy_of(value: ir.Value) -> ir.Value:
    extents = structured.dynamic(structured.sizes_of(value))
    return structured.create(aliasing.CLONE, [value.type], [value, *extents]).result
