"""Which ops of a scheduled function make a new tensor, and which share their operand's memory."""

from collections.abc import Iterator

from iree.compiler import ir

from pyir.lowering.core.host_calls import HOST_CALL
from pyir.lowering.core.structured import VIEWS, is_tensor

CLONE, DISPATCH = "flow.tensor.clone", "flow.dispatch"
READ = "mem.read"
_UPDATES = ("mem.reserve", "mem.write")
EMPTIES = ("tensor.empty", "flow.tensor.empty", "mem.growable")
_MAKERS = (CLONE, DISPATCH, HOST_CALL, "tensor.from_elements", *EMPTIES)

Use = tuple[ir.Operation, int]


def tied_position(operation: ir.Operation) -> int | None:
    """Which operand the op overwrites, if any."""
    name = operation.name
    if name != DISPATCH or (tied := operation.attributes["tied_operands"][0].value) < 0:
        return 0 if name in _UPDATES else None
    return operation.attributes["operandSegmentSizes"][0] + tied


def shared_operand(operation: ir.Operation) -> ir.Value | None:
    """The operand in whose buffer the op's result lies, if any."""
    position = 0 if operation.name in (*VIEWS, READ) else tied_position(operation)
    return None if position is None else operation.operands[position]


def allocates(operation: ir.Operation) -> bool:
    return operation.name in _MAKERS and tied_position(operation) is None


def is_fresh(operation: ir.Operation) -> bool:
    """Whether nothing else refers to the memory of the op's result."""
    return operation.name in _MAKERS or operation.name in _UPDATES


def result_extents(result: ir.Value) -> list[ir.Value]:
    """For a result of an op that lists the open extents of its results last."""
    operands, number = list(result.owner.operands), ir.OpResult(result).result_number
    onwards = filter(is_tensor, list(result.owner.results)[number:])
    counts = [sum(n < 0 for n in x.type.shape) for x in onwards]
    return operands[len(operands) - sum(counts) :][: counts[0]]


def readers(value: ir.Value, besides: Use | None = None) -> Iterator[ir.Operation]:
    """The ops that read the elements of `value`, also through reshapes."""
    for use in value.uses:
        user = use.owner.operation
        if (user, use.operand_number) != besides and user.name != "tensor.dim":
            yield from readers(user.result) if user.name in VIEWS else [user]
