"""Emits the scalar body of a `linalg.generic` for one position, which may be a vector of them."""

import operator
from typing import TYPE_CHECKING, Any

from iree.compiler import ir
from iree.compiler.dialects import vector

from pyir.dialects_td.core import extents, structure
from pyir.lowering.codegen.nodes import Body, Element
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

if TYPE_CHECKING:
    from pyir.lowering.codegen.kernel import Kernel

_SYMBOLIC: dict[str, Any] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}
_MOST_TERMS = 8


def interpret(kernel: "Kernel", body: Body, position: Position, wanted: ir.Value = None) -> Element:
    """Give the value that the body yields, or the one that is `wanted`."""
    interpreter = _Interpreter(kernel, body, position)
    interpreter.values.update(
        zip(body.block.arguments, body.arguments(kernel, position), strict=False)
    )
    operations = structure.operations(body.block)[:-1]
    if wanted is not None:  # The op that combines it with the running value is left out.
        operations = [op for op in operations if body.block.arguments[-1] not in list(op.operands)]
    for operation in operations:
        interpreter.run(operation)
    return interpreter.element(structure.yielded(body.block)[0] if wanted is None else wanted)


class _Interpreter:
    def __init__(self, kernel: "Kernel", body: Body, position: Position) -> None:
        self.kernel = kernel
        self.body = body
        self.position = position
        self.values: dict[ir.Value, Element] = {}

    def element(self, value: ir.Value) -> Element:
        return (
            self.values[value] if value in self.values else self.kernel.capture(value, value.type)
        )

    def scalar(self, value: ir.Value) -> Scalar:
        return self.kernel.scalar(self.element(value), value.type)

    def run(self, operation: ir.Operation) -> None:
        results = (
            self._branch(operation) if operation.name == "scf.if" else [self._result(operation)]
        )
        self.values.update(zip(operation.results, results, strict=True))

    def _result(self, operation: ir.Operation) -> Element:
        kernel, operands = self.kernel, list(operation.operands)
        if operation.name == "linalg.index":
            return self.position.indices[operation.attributes["dim"].value]
        if operation.name == "tensor.extract":
            source = self.body.gathered[operands[0]]
            elements = map(self.element, operands[1:])
            indices = tuple(kernel.name(x) if isinstance(x, Scalar) else x for x in elements)
            return kernel.element(source, Position.at(indices, source.shape))
        if (symbolic := self._symbolic(operation)) is not None:
            return symbolic
        scalars = list(map(self.scalar, operands))
        shape = next((x.type for x in scalars if isinstance(x.type, ir.VectorType)), None)
        values = [x.broadcast(scalar.with_element(shape, x.element)).value for x in scalars]
        type = scalar.with_element(shape, operation.result.type)
        return Scalar(
            ir.Operation.create(
                operation.name, [type], values, dict(operation.attributes.items())
            ).result
        )

    def _symbolic(self, operation: ir.Operation) -> Any:
        if operation.name not in (*_SYMBOLIC, "arith.index_cast"):
            return None
        elements: list[Any] = list(map(self.element, operation.operands))
        if any(isinstance(x, Scalar) for x in elements):
            return None
        if operation.name == "arith.index_cast":
            type = operation.result.type
            return elements[0] if isinstance(type, ir.IndexType) or type.width == 64 else None
        result = _SYMBOLIC[operation.name](*elements)
        terms = extents.terms(result)
        is_large = len(terms) > _MOST_TERMS or max(map(len, terms)) > _MOST_TERMS
        return self.kernel.name(result) if is_large else result

    def _branch(self, operation: ir.Operation) -> list[Any]:
        """The first branch is a slow path. It runs if any lane needs it."""
        kernel, condition = self.kernel, self.scalar(operation.operands[0])

        def results_of(block: ir.Block) -> list[Scalar]:
            for inner in structure.operations(block)[:-1]:
                self.run(inner)
            results = map(self.scalar, structure.yielded(block))
            return [x.broadcast(kernel.vector_of(x.element)) for x in results]

        slow, fast = structure.blocks(operation)
        usual, is_needed = results_of(fast), condition
        if isinstance(condition.type, ir.VectorType):
            is_needed = Scalar(
                vector.reduction(condition.element, vector.CombiningKind.OR, condition.value)
            )

        def merged() -> list[Scalar]:
            return [
                scalar.select(condition, a, b) for a, b in zip(results_of(slow), usual, strict=True)
            ]

        return kernel.branch(is_needed, merged, lambda: usual)
