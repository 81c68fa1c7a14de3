"""Reads the region and the indexing maps of a `linalg.generic`."""

from collections.abc import Hashable

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.codegen.nodes import Access, Payload
from pyir.lowering.core.structured import is_tensor

_FREE_OPS = ("linalg.index", "linalg.yield", "tensor.extract", "arith.index_cast", "arith.constant")


def weights_of(expression: ir.AffineExpr) -> dict[int, int]:
    """The weight of each loop in an index."""
    if isinstance(expression, ir.AffineDimExpr):
        return {expression.position: 1}
    if isinstance(expression, ir.AffineAddExpr):
        return weights_of(expression.lhs) | weights_of(expression.rhs)
    if isinstance(expression, ir.AffineMulExpr):
        return dict.fromkeys(weights_of(expression.lhs), expression.rhs.value)
    return {}


def read_payload(
    block: ir.Block, accesses: list[Access], loops: int, is_reduction: bool
) -> tuple[Payload, list[ir.Value]]:
    """The payload, and the scalars and tensors that it captures, in order of first use."""
    arguments = list(block.arguments)
    numbers = {argument: i for i, argument in enumerate(arguments)}
    key: list[Hashable] = [tuple(tuple(x.items()) for x in access) for access in accesses]
    captured, repeated, names, cost = [], set(), set(), 0
    for operation in structure.walk(block):
        name, operands, results = operation.name, list(operation.operands), list(operation.results)
        if name == "arith.constant" and is_tensor(results[0]):  # A table is an operand of kernels.
            operation.move_before(block.owner)
            continue
        for value in operands:
            if value not in numbers:
                numbers[value] = len(numbers)
                captured.append(value)
        for value in results:
            numbers[value] = len(numbers)
        types, attributes = tuple(x.type for x in results), tuple(operation.attributes.items())
        key.append((name, tuple(numbers[x] for x in operands), types, attributes))
        names.add(name)
        if name == "tensor.extract" and not _follows_loops(operands[1:], loops):
            repeated.add(operands[0])
        # Arithmetic on indices is mostly the same for all lanes, and leaves the inner loop.
        cost += name not in _FREE_OPS and not any(isinstance(x, ir.IndexType) for x in types)

    *operations, terminator = structure.operations(block)
    (result,) = terminator.operands
    if isinstance(result.type, ir.IntegerType) and not accesses and "tensor.extract" not in names:
        cost = 0
    if is_reduction:
        (result,) = (x for x in result.owner.operands if x != arguments[-1])
        operations = [op for op in operations if arguments[-1] not in list(op.operands)]
    details = accesses, repeated, "linalg.index" in names, cost
    return Payload(tuple(key), arguments, operations, result, *details), captured


def _follows_loops(indices: list[ir.Value], loops: int) -> bool:
    """Whether each index is its loop's, perhaps times a step: 1, or 0 for a rare broadcast."""

    def is_loop(index: ir.Value, loop: int, may_step: bool = True) -> bool:
        if (source := structure.producer(index)) is None:
            return False
        if source.name == "arith.muli" and may_step:
            return any(is_loop(factor, loop, False) for factor in source.operands)
        return source.name == "linalg.index" and source.attributes["dim"].value == loop

    return len(indices) == loops and all(is_loop(index, i) for i, index in enumerate(indices))
