"""Copies a tensor where it is overwritten or given away while something else may still hold it."""

from iree.compiler import ir

from dialects_td import structure
from lowering import structured
from lowering.storage import buffers, dispatches, ownership


def insert_copies(body: ir.Block) -> None:
    operations = structured.host_operations(body)
    positions = ((operation, dispatches.tied_position(operation)) for operation in operations)
    updates = [(operation, position) for operation, position in positions if position is not None]
    for use in ownership.needed_copies(updates, _is_fresh):
        _copy(*use)
    # What outlives the call must share no memory with an argument, a weight or another result.
    given_away: set[ir.Value] = set()
    for operation in operations:
        if operation.name in ("func.return", "util.global.store"):
            for position, value in enumerate(operation.operands):
                if not buffers.is_tensor(value):
                    continue
                source = _underlying(value)
                maker = structure.producer(source)
                if source in given_away or maker is None or not _is_fresh(maker):
                    _copy(operation, position)
                given_away.add(source)


def _is_fresh(operation: ir.Operation) -> bool:
    return operation.name == dispatches.DISPATCH or dispatches.allocates(operation)


def _underlying(value: ir.Value) -> ir.Value:
    while (source := structure.producer(value)) is not None and source.name in dispatches.VIEWS:
        value = source.operands[0]
    return value


def _copy(user: ir.Operation, position: int) -> None:
    value = user.operands[position]
    with ir.InsertionPoint(user), user.location:
        dims = structured.dynamic(structured.sizes_of(value))
        user.operands[position] = structured.create(
            dispatches.CLONE, [value.type], [value, *dims]
        ).result
