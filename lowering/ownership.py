"""Decides which updates may happen in place, and copies where one may not.

An update *takes* its target: afterwards the old value is gone. That is allowed if the value is
owned (nothing else refers to its storage) and this is its last use. A loop or a branch that
updates a value passes the demand on to whatever gives it that value.
"""

from collections.abc import Callable, Iterable

from iree.compiler import ir

from dialects_td import structure

Use = tuple[ir.Operation, int]


def uses_to_copy(takers: Iterable[Use], is_fresh: Callable[[ir.Operation], bool]) -> list[Use]:
    """The operands to replace by copies, so that every one of `takers` owns what it gets."""
    pending, seen, copies = list(takers), set(), []
    while pending:
        if (use := pending.pop()) in seen:
            continue
        seen.add(use)
        operation, position = use
        value = operation.operands[position]
        sources = _sources(value)
        source = structure.producer(value)
        is_owned = sources is not None or (source is not None and is_fresh(source))
        if is_owned and _is_last_use(value, use):
            pending += sources or []
        else:
            copies.append(use)
    return copies


def _sources(value: ir.Value) -> list[Use] | None:
    """The operands whose storage `value` is, if it comes through control flow or a reshape."""
    owner = value.owner
    is_argument = isinstance(owner, ir.Block)
    operation = (owner.owner if is_argument else owner).operation
    number = ir.BlockArgument(value).arg_number if is_argument else ir.OpResult(value).result_number
    match operation.name:
        case "scf.if":
            return [(structure.terminator(block), number) for block in structure.blocks(operation)]
        case "scf.while":
            header, body = structure.blocks(operation)
            if is_argument and owner == header:
                return [(operation, number), (structure.terminator(body), number)]
            return [(structure.terminator(header), number + 1)]
        case "tensor.cast" | "tensor.collapse_shape" | "tensor.expand_shape" | "tensor.reshape":
            return [(operation, 0)]
    return None


def _is_last_use(value: ir.Value, use: Use) -> bool:
    user, position = use
    block = structure.defining_block(value)
    chain = _ancestors(user, block)
    if any(outer.name != "scf.if" for outer in chain[1:]):
        return False  # A loop's next trip would need the value again.
    for other in value.uses:
        reader = other.owner.operation
        if (reader, other.operand_number) == use or reader.name == "tensor.dim":
            continue
        if _keeps_alias(reader, other.operand_number) and not _are_exclusive(chain, _ancestors(reader, block)):
            return False
        if not _comes_first(_ancestors(reader, block), chain):
            return False
    return True


def _keeps_alias(reader: ir.Operation, position: int) -> bool:
    """Whether the storage lives on under another name after this use."""
    return reader.name.startswith(("scf.", "tensor.cast", "tensor.collapse", "tensor.expand", "tensor.reshape", "pd_cf.")) or (
        reader.name == "pd_prim.array_set" and position > 0
    )


def _ancestors(operation: ir.Operation, block: ir.Block) -> list[ir.Operation]:
    """The op, and those around it up to the one in `block`."""
    chain = [operation]
    while chain[-1].block != block:
        chain.append(chain[-1].parent.operation)
    return chain


def _parting(a: list[ir.Operation], b: list[ir.Operation]) -> tuple[ir.Operation, ir.Operation] | None:
    return next(((x, y) for x, y in zip(a[::-1], b[::-1], strict=False) if x != y), None)


def _are_exclusive(a: list[ir.Operation], b: list[ir.Operation]) -> bool:
    pair = _parting(a, b)
    return pair is not None and pair[0].block != pair[1].block


def _comes_first(a: list[ir.Operation], b: list[ir.Operation]) -> bool:
    pair = _parting(a, b)
    return pair is not None and (_are_exclusive(a, b) or pair[0].is_before_in_block(pair[1]))
