"""Copies a tensor where it is overwritten or given away while something else may still hold it."""

from collections import Counter

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize import buffers, dispatches, ownership
from pyir.lowering.core import structured


def insert_copies(body: ir.Block) -> None:
    operations = structured.host_operations(body)
    positions = ((operation, dispatches.tied_position(operation)) for operation in operations)
    updates = [(operation, position) for operation, position in positions if position is not None]
    spent = replaced_globals(body, operations)
    for use in ownership.needed_copies(updates, lambda op: is_fresh(op) or loads(op) in spent):
        copy_operand(*use)
    # What outlives the call must share no memory with an argument, a weight or another result.
    given_away: set[ir.Value] = set()
    for operation in operations:
        if operation.name in ("func.return", "util.global.store"):
            for position, value in enumerate(operation.operands):
                if not buffers.is_tensor(value):
                    continue
                source = _underlying(value)
                maker = structure.producer(source)
                if source in given_away or maker is None or not is_fresh(maker):
                    copy_operand(operation, position)
                given_away.add(source)


def loads(operation: ir.Operation) -> str | None:
    return operation.attributes["global"].value if operation.name == "util.global.load" else None


def replaced_globals(body: ir.Block, operations: list[ir.Operation]) -> set[str]:
    """Those that are read once, and then replaced on every path. The read may take the storage."""
    counts = Counter(map(loads, operations))
    read, replaced = set(), set()
    for operation in structure.operations(body):
        read.add(loads(operation))
        if operation.name == "util.global.store":
            name = operation.attributes["global"].value
            if name in read and counts[name] == 1:
                replaced.add(name)
    return replaced


def overwrites_parameter(operation: ir.Operation) -> bool:
    """From here on, a call that stopped would leave its parameters half changed."""
    if (position := dispatches.tied_position(operation)) is None:
        return False
    source = structure.producer(_underlying(operation.operands[position]))
    return source is not None and loads(source) is not None


def is_fresh(operation: ir.Operation) -> bool:
    return operation.name == dispatches.DISPATCH or dispatches.allocates(operation)


def _underlying(value: ir.Value) -> ir.Value:
    while (source := structure.producer(value)) is not None and source.name in dispatches.VIEWS:
        value = source.operands[0]
    return value


def copy_operand(user: ir.Operation, position: int) -> None:
    with ir.InsertionPoint(user), user.location:
        user.operands[position] = copy_of(user.operands[position])


def copy_of(value: ir.Value) -> ir.Value:
    dims = structured.dynamic(structured.sizes_of(value))
    return structured.create(dispatches.CLONE, [value.type], [value, *dims]).result
