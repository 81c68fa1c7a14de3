"""Walking and reshaping MLIR's ops, blocks and regions.

An op's hash covers its operands and types, so a set of ops is valid only until one is changed.
Values and blocks hash by identity.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from iree.compiler import ir

from pyir.dialects_td.core.errors import IRError


def operations(block: ir.Block) -> list[ir.Operation]:
    return [view.operation for view in block.operations]


def blocks(operation: ir.Operation) -> list[ir.Block]:
    regions = operation.regions
    if not (count := len(regions)):
        return []
    return [block for i in range(count) for block in regions[i].blocks]


def walk(block: ir.Block) -> Iterator[ir.Operation]:
    """Every op in `block` at any depth, each before those that it holds."""
    for operation in operations(block):
        yield operation
        if len(operation.regions):
            for inner in blocks(operation):
                yield from walk(inner)


def op_names(block: ir.Block) -> set[str]:
    """The names of the ops in `block`, at any depth."""
    return {operation.name for operation in walk(block)}


def terminator(block: ir.Block) -> ir.Operation:
    return block.operations[-1].operation


def yielded(block: ir.Block) -> list[ir.Value]:
    return list(terminator(block).operands)


def producer(value: ir.Value) -> ir.Operation | None:
    """The op that defines `value`, or `None` for a block argument."""
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def defining_block(value: ir.Value) -> ir.Block:
    owner = value.owner
    return owner if isinstance(owner, ir.Block) else owner.operation.block


def users(value: ir.Value) -> list[ir.Operation]:
    return [use.owner.operation for use in value.uses]


def is_used(value: ir.Value) -> bool:
    return next(iter(value.uses), None) is not None


def captures(block: ir.Block) -> list[ir.Value]:
    """The values that `block` uses at any depth but does not define, in order of first use."""
    defined = set(block.arguments)
    found: dict[ir.Value, None] = {}
    for operation in walk(block):
        found.update((value, None) for value in operation.operands if value not in defined)
        defined.update(operation.results)
        for inner in blocks(operation):
            defined.update(inner.arguments)
    return list(found)


def inputs(operation: ir.Operation) -> list[ir.Value]:
    """The op's operands, and what its regions capture."""
    return [*operation.operands, *(x for block in blocks(operation) for x in captures(block))]


def after_definition(value: ir.Value) -> ir.InsertionPoint:
    operation = producer(value)
    if operation is None:
        return ir.InsertionPoint.at_block_begin(value.owner)
    return ir.InsertionPoint.after(operation)


def retype(value: ir.Value, type: ir.Type, restore: Callable[[ir.Value], ir.Value]) -> None:
    """Change the type of `value`. Its users get what `restore` then builds from it."""
    uses = [(use.owner, use.operand_number) for use in value.uses]
    value.set_type(type)
    with after_definition(value):
        restored = restore(value)
    for user, position in uses:
        user.operands[position] = restored


def clone(operation: ir.Operation, copies: dict[ir.Value, ir.Value]) -> ir.Operation:
    """Copy an op to the insertion point, to use `copies` of values. Its results join those."""
    copy = operation.clone().operation
    _substitute(copy, copies)
    for block in blocks(copy):
        substitute(block, copies)
    copies.update(zip(operation.results, copy.results, strict=True))
    return copy


def substitute(block: ir.Block, replacements: Mapping[ir.Value, ir.Value]) -> None:
    """Replace the uses of values inside `block` only."""
    for operation in walk(block):
        _substitute(operation, replacements)


def _substitute(user: ir.Operation, replacements: Mapping[ir.Value, ir.Value]) -> None:
    for i, operand in enumerate(user.operands):
        if operand in replacements:
            user.operands[i] = replacements[operand]


def values(block: ir.Block) -> Iterator[ir.Value]:
    """Every value that `block` defines, at any depth."""
    yield from block.arguments
    for operation in operations(block):
        yield from operation.results
        if len(operation.regions):
            for inner in blocks(operation):
                yield from values(inner)


def recreate(
    operation: ir.Operation,
    operands: Sequence[ir.Value],
    kept: Sequence[int] | None = None,
    added: Sequence[ir.Type] = (),
) -> ir.Operation:
    """Replace an op by one with other operands, the `kept` results and then `added` ones.

    The regions move to the new op. Results that are not kept must have no uses left.
    """
    results = list(operation.results)
    results = results if kept is None else [results[i] for i in kept]
    new = ir.Operation.create(
        operation.name,
        [*(result.type for result in results), *added],
        list(operands),
        dict(operation.attributes.items()),
        regions=len(operation.regions),
        loc=operation.location,
        ip=ir.InsertionPoint(operation),
    ).operation
    for block, region in zip(blocks(operation), new.regions, strict=True):
        block.append_to(region)
    for old, value in zip(results, new.results, strict=False):
        old.replace_all_uses_with(value)
    erase(operation)
    return new


def erase(operation: ir.Operation) -> None:
    """MLIR would erase an op that still has users, and crash later."""
    if any(map(is_used, operation.results)):
        raise IRError("cannot erase an op whose results are used", operation.name)
    operation.erase()


def code_of(operation: ir.Operation) -> str:
    """A text that is the same for two functions exactly if their names and their ops are."""
    return operation.get_asm(print_generic_op_form=True, use_local_scope=True, assume_verified=True)
