"""Passes buffers, not tensors, into and out of `scf` regions.

IREE's analyses of lifetimes crash on some loops over tensors, and free a branch's result that a
list still holds. With buffers on every edge, they see only straight-line code.
"""

from iree.compiler import ir

from dialects_td import structure
from lowering import structured
from lowering.storage import buffers


def pass_buffers(body: ir.Block) -> None:
    for operation in structured.host_operations(body):
        if operation.name not in ("scf.if", "scf.while"):
            continue
        blocks = structure.blocks(operation)
        for block in blocks:
            for argument in block.arguments:
                _receive(argument)
        for sender in [operation, *map(structure.terminator, blocks)]:
            with ir.InsertionPoint(sender), operation.location:
                for i, operand in enumerate(sender.operands):
                    if buffers.is_tensor(operand):
                        sender.operands[i] = buffers.to_view(operand)
        for result in operation.results:
            _receive(result)


def _receive(value: ir.Value) -> None:
    if not buffers.is_tensor(value):
        return
    type, uses = value.type, [(use.owner.operation, use.operand_number) for use in value.uses]
    value.set_type(buffers.view_type())
    with structure.after_definition(value):
        tensor = buffers.from_view(value, type)
    for user, position in uses:
        user.operands[position] = tensor
