"""Decides which updates may happen in place.

An update *takes* its target: afterwards the old value is gone. That is allowed if the value is
owned (nothing else refers to its storage) and this is its last use. A loop or a branch that updates
a value passes the demand on to whatever gives it that value.
"""

from collections.abc import Callable, Container, Iterable, Iterator

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.primitives.arrays import ArraySetOp, ArrayTruncateOp
from pyir.dialects_td.primitives.stacks import TuplePushOp
from pyir.lowering.bufferize.dispatches import VIEWS

Use = tuple[ir.Operation, int]
Chain = list[ir.Operation]

ARRAY_UPDATES = (ArraySetOp.op_name, ArrayTruncateOp.op_name)
# Where buffers are counted references, these ops go on referring to their operands.
HOLDERS = ("scf.while", "scf.yield", "scf.condition", "hal.tensor.export", TuplePushOp.op_name)


def needed_copies(
    takers: Iterable[Use],
    is_fresh: Callable[[ir.Operation], bool],
    holders: Container[str] = HOLDERS,
) -> list[Use]:
    """The uses that must get a copy, so that every taker owns its target."""
    pending = list(takers)
    is_move: dict[Use, bool] = {}
    while pending:
        if (use := pending.pop()) in is_move:
            continue
        value = use[0].operands[use[1]]
        sources, source = _sources(value), structure.producer(value)
        is_owned = sources is not None or (source is not None and is_fresh(source))
        is_move[use] = is_owned and _is_last_use(value, use, holders)
        pending += sources if sources and is_move[use] else []
    return [use for use in is_move if not is_move[use]]


def _sources(value: ir.Value) -> list[Use] | None:
    """The operands whose storage `value` is, if it comes through control flow or a reshape."""
    owner = value.owner
    is_argument = isinstance(owner, ir.Block)
    operation = (owner.owner if is_argument else owner).operation
    number = ir.BlockArgument(value).arg_number if is_argument else ir.OpResult(value).result_number
    if operation.name == "scf.if":
        return [(structure.terminator(block), number) for block in structure.blocks(operation)]
    if operation.name == "scf.while":
        header, body = structure.blocks(operation)
        if is_argument and owner == header:
            return [(operation, number), (structure.terminator(body), number)]
        condition = structure.terminator(header)
        return [(condition, number + 1)]
    return [(operation, 0)] if operation.name in VIEWS else None


def readers(value: ir.Value, besides: Use | None = None) -> Iterator[ir.Operation]:
    """The ops that read the elements of `value`, also through reshapes."""
    for use in value.uses:
        user = use.owner.operation
        if (user, use.operand_number) != besides and user.name != "tensor.dim":
            yield from readers(user.result) if user.name in VIEWS else [user]


def _is_last_use(value: ir.Value, use: Use, holders: Container[str]) -> bool:
    block = structure.defining_block(value)
    chain = ancestors(use[0], block)
    if any(outer.name != "scf.if" for outer in chain[1:]):
        return False  # A loop's next trip would need the value again.
    for reader in readers(value, use):
        # The two ops, or those around them, where their places in the program part.
        pairs = zip(ancestors(reader, block)[::-1], chain[::-1], strict=False)
        first, second = next(((a, b) for a, b in pairs if a != b), (reader, reader))
        if first.block != second.block:
            continue  # They are in different branches.
        if reader.name in holders or first == second or second.is_before_in_block(first):
            return False
    return True


def ancestors(operation: ir.Operation, block: ir.Block) -> Chain:
    """The op, and those around it up to the one in `block`."""
    chain = [operation]
    while chain[-1].block != block:
        chain.append(chain[-1].parent.operation)
    return chain
