"""What the ops of a scheduled function do with memory."""

import math
from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import Size

TOO_MANY_BYTES = 1 << 60

CLONE = "flow.tensor.clone"
DISPATCH = "flow.dispatch"
_MAKERS = (CLONE, DISPATCH, "tensor.empty", "flow.tensor.empty", "tensor.from_elements")
VIEWS = ("flow.tensor.reshape", "tensor.cast")


def tied_position(operation: ir.Operation) -> int | None:
    """Which operand a dispatch overwrites, if any."""
    if operation.name != DISPATCH or (tied := operation.attributes["tied_operands"][0].value) < 0:
        return None
    return operation.attributes["operandSegmentSizes"][0] + tied


def shared_operand(operation: ir.Operation) -> ir.Value | None:
    """The operand in whose buffer the op's result lies, if any."""
    position = 0 if operation.name in VIEWS else tied_position(operation)
    return None if position is None else operation.operands[position]


def allocates(operation: ir.Operation) -> bool:
    return operation.name in _MAKERS and tied_position(operation) is None


def result_sizes(operation: ir.Operation) -> list[Size]:
    """The shape of the result of an op that lists its dynamic extents last."""
    shape = operation.result.type.shape
    dynamic = list(operation.operands)[len(operation.operands) - shape.count(structured.DYNAMIC) :]
    return [n if n >= 0 else dynamic.pop(0) for n in shape]


def kernel_name(dispatch: ir.Operation) -> str:
    return dispatch.attributes["entry_points"][0].value[0]


def byte_count(sizes: Sequence[int | Scalar], type: ir.Type) -> Scalar:
    """A count that would overflow is too large to allocate, and not small again."""
    known = item_size(type) * math.prod(size for size in sizes if isinstance(size, int))
    total = scalar.index(min(known, TOO_MANY_BYTES))
    for size in (size for size in sizes if isinstance(size, Scalar)):
        fits = size <= scalar.index(TOO_MANY_BYTES) // scalar.maximum(total, 1)
        total = scalar.select(fits, total * size, TOO_MANY_BYTES)
    return total


def item_size(type: ir.Type) -> int:
    """A bool takes a byte."""
    return max(type.element_type.width // 8, 1)


def is_argument(value: ir.Value) -> bool:
    """Whether the value is an argument of its block, in any shape."""
    while (source := structure.producer(value)) is not None:
        if source.name not in VIEWS:
            return False
        value = source.operands[0]
    return True
