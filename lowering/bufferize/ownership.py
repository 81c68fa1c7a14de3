"""Decides which ops may take their operand's memory.

An op that *takes* a value overwrites it or moves it: afterwards the old value is gone. That is
allowed if the value is owned (nothing else refers to its memory) and this is its last use. A loop
or a branch passes the demand on to whatever gives it the value.
"""

from collections.abc import Callable, Container, Iterable

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.bufferize.aliasing import Use, readers
from pyir.lowering.core.structured import VIEWS, ancestors


def needed_copies(
    takers: Iterable[Use], is_fresh: Callable[[ir.Operation], bool], holders: Container[str] = ()
) -> list[Use]:
    """The uses that must get a copy. The ops in `holders` go on referring to their operands."""
    pending = list(takers)
    is_move: dict[Use, bool] = {}
    while pending:
        if (use := pending.pop()) in is_move:
            continue
        value = use[0].operands[use[1]]
        sources, source = _sources(value), structure.producer(value)
        is_owned = sources is not None or (source is not None and is_fresh(source))
        is_move[use] = is_owned and _is_last_use(value, use, holders)
        if sources and is_move[use]:
            pending += sources
    return [use for use in is_move if not is_move[use]]


def _sources(value: ir.Value) -> list[Use] | None:
    """The operands whose memory `value` is, if it comes through control flow or a reshape."""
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
        return [(structure.terminator(header), number + 1)]
    return [(operation, 0)] if operation.name in VIEWS else None


def _is_last_use(value: ir.Value, use: Use, holders: Container[str]) -> bool:
    block = structure.defining_block(value)
    if any(outer.name != "scf.if" for outer in ancestors(use[0], block)[1:]):
        return False  # A loop's next trip would need the value again.
    return not any(may_follow(x, use[0], block, x.name in holders) for x in readers(value, use))


def may_follow(
    reader: ir.Operation, taker: ir.Operation, block: ir.Block, is_lasting: bool = False
) -> bool:
    """Whether, in one run of `block`, the reader may still be reading when the taker starts."""
    # The two ops, or those around them, where their places in the program part.
    pairs = zip(ancestors(reader, block)[::-1], ancestors(taker, block)[::-1], strict=False)
    first, second = next(((a, b) for a, b in pairs if a != b), (reader, reader))
    if first.block != second.block:
        return False  # They are in different branches.
    return is_lasting or first == second or second.is_before_in_block(first)
