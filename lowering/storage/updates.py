"""Makes slice updates and scatters cost the size of the part, and never touch a shared tensor.

Left alone, IREE copies a loop's whole tensor on each trip, yet overwrites an imported buffer, such
as the caller's array, if the update is its only user. So ownership is settled here. IREE then sees
either a copy that it cannot remove, or a buffer with no other user.
"""

from iree.compiler import ir

from dialects_td import structure
from dialects_td.ops.builtin import SetParameterOp
from lowering import scalar, structured
from lowering.scalar import Scalar
from lowering.storage import buffers, ownership
from lowering.storage.ownership import Use

_TARGET_OPERAND = {"tensor.insert_slice": 1, "iree_linalg_ext.scatter": 2}


def update_in_place(body: ir.Block) -> None:
    operations = structured.host_operations(body)
    updates = [(op, _TARGET_OPERAND[op.name]) for op in operations if op.name in _TARGET_OPERAND]
    takers = [use for use in updates if not _is_blank(use)]
    partners = {operation.result: _partner(operation) for operation, _ in takers}
    moves, copies = ownership.settle(takers, is_fresh=lambda op: op.name in _TARGET_OPERAND)
    # A parameter outlives the call, and so must not share the caller's memory.
    copies += [(op, 0) for op in operations if op.name == SetParameterOp.op_name]

    for i, (operation, position) in enumerate(moves + copies):
        value = operation.operands[position]
        partner = partners.get(operation.result) if operation.name in _TARGET_OPERAND else None
        with ir.InsertionPoint(operation), operation.location:
            if i < len(moves):
                owned = _after_readers(value, operation, partner)
            else:
                owned = _copy(value)
            operation.operands[position] = owned
            if partner is not None:
                for member in partner:
                    member.move_before(operation)
                partner[0].operands[0] = owned


def _is_blank(use: Use) -> bool:
    """A target that is made on the spot, such as a concatenation's. IREE handles those well."""
    operation, position = use
    source = structure.producer(operation.operands[position])
    if source is None or source.name != "tensor.empty" and source.block != operation.block:
        return False
    return source.name in ("tensor.empty", "linalg.fill")


def _partner(update: ir.Operation) -> tuple[ir.Operation, ir.Operation] | None:
    """For an update that adds to a slice: the read of that slice, and the sum. They fuse with it."""
    total = structure.producer(update.operands[0])
    if update.name != "tensor.insert_slice" or total is None or total.name != "linalg.generic":
        return None
    read = structure.producer(total.operands[0])
    if read is None or read.name != "tensor.extract_slice":
        return None
    windows = [[op.attributes[f"static_{name}"] for name in ("offsets", "sizes", "strides")] for op in (read, update)]
    maps = list(total.attributes["indexing_maps"])
    is_same_place = list(read.operands) == list(update.operands)[1:] and windows[0] == windows[1] and maps[0] == maps[-1]
    are_private = all(len(structure.users(op.result)) == 1 and op.block == update.block for op in (read, total))
    return (read, total) if is_same_place and are_private else None


def _copy(tensor: ir.Value) -> ir.Value:
    always = Scalar(buffers.hidden([scalar.constant(1, ir.IntegerType.get_signless(1)).value]))
    blank = structured.empty(structured.sizes_of(tensor), tensor.type.element_type)
    return structured.generic([(tensor, range(tensor.type.rank))], blank, lambda x: scalar.select(always, x, 0))


def _after_readers(
    tensor: ir.Value, taker: ir.Operation, partner: tuple[ir.Operation, ir.Operation] | None
) -> ir.Value:
    """`tensor` under a new name, once the kernels that read it have finished."""
    around = set(ownership.ancestors(taker, structure.defining_block(tensor)))
    blocks = {operation.block for operation in around}
    results = []
    for reader in dict.fromkeys(map(_host_operation, structure.users(tensor))):
        # The results of readers in other regions were waited for when they left those regions.
        if reader in around or reader.block not in blocks or reader in (partner or ()):
            continue
        for result in filter(buffers.is_tensor, reader.results):
            results.append(_detached(result) if reader.name == "tensor.extract_slice" else result)
    source = structure.producer(tensor)
    if not results and (taker.name not in _TARGET_OPERAND or (source and source.name in _TARGET_OPERAND and source.block == taker.block)):
        return tensor
    return buffers.from_view(buffers.hidden(list(map(buffers.to_view, [tensor, *results]))), tensor.type)


def _detached(part: ir.Value) -> ir.Value:
    """IREE may make a slice a view of its source."""
    uses = [(use.owner.operation, use.operand_number) for use in part.uses]
    with structure.after_definition(part):
        copy = _copy(part)
    for user, position in uses:
        user.operands[position] = copy
    return copy


def _host_operation(operation: ir.Operation) -> ir.Operation:
    """The op itself or, for a gather in the body of a linalg op, that op."""
    parent = operation.parent.operation
    return parent if parent.name.startswith("linalg.") else operation
