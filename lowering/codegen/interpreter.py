"""Emits the scalar body of a `linalg.generic` for one position, which may be a vector of them."""

import operator
from collections.abc import Callable
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import extents, structure
from pyir.lowering.codegen.builder import Element, KernelBuilder, is_extent_type
from pyir.lowering.codegen.nodes import Body, Node
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

_SYMBOLIC: dict[str, Any] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}
_MOST_TERMS = 8


class Interpreter:
    def __init__(
        self,
        kernel: KernelBuilder,
        read: Callable[[Node, Position], Element],
        body: Body,
        position: Position,
    ) -> None:
        self.kernel, self.read, self.body, self.position = kernel, read, body, position
        inputs = [read(*place) for place in body.places(position)]
        self.values = dict(zip(body.payload.arguments, inputs, strict=False))

    def result(self) -> Element:
        for operation in self.body.payload.operations:
            self.run(operation)
        return self.element(self.body.payload.result)

    def element(self, value: ir.Value) -> Element:
        if value in self.values:
            return self.values[value]
        return self.kernel.capture(self.body.captured[value], value.type)

    def scalar(self, value: ir.Value) -> Scalar:
        element = self.element(value)
        return element if isinstance(element, Scalar) else self.kernel.scalar(element, value.type)

    def run(self, operation: ir.Operation) -> None:
        if operation.name == "scf.if":
            self.values.update(zip(operation.results, self._branch(operation), strict=True))
        else:
            self.values[operation.result] = self._result(operation)

    def _result(self, operation: ir.Operation) -> Element:
        kernel, operands = self.kernel, list(operation.operands)
        if operation.name == "linalg.index":
            return self.position.indices[operation.attributes["dim"].value]
        if operation.name == "tensor.extract":
            source = self.body.gathered[operands[0]]
            elements = map(self.element, operands[1:])
            indices = tuple(kernel.name(x) if isinstance(x, Scalar) else x for x in elements)
            return self.read(source, Position.at(indices, source.shape))
        if (symbolic := self._symbolic(operation)) is not None:
            return symbolic
        scalars = list(map(self.scalar, operands))
        type = operation.result.type
        if (shape := next((x.type for x in scalars if x.is_vector), None)) is not None:
            type = scalar.with_element(shape, type)
            scalars = [x.broadcast(scalar.with_element(shape, x.element)) for x in scalars]
        return scalar.emit(operation.name, type, *scalars, **dict(operation.attributes.items()))

    def _symbolic(self, operation: ir.Operation) -> Any:
        if operation.name not in (*_SYMBOLIC, "arith.index_cast"):
            return None
        elements: list[Any] = list(map(self.element, operation.operands))
        if any(isinstance(x, Scalar) for x in elements):
            return None
        if operation.name == "arith.index_cast":
            return elements[0] if is_extent_type(operation.result.type) else None
        result = _SYMBOLIC[operation.name](*elements)
        terms = extents.terms(result)
        is_large = len(terms) > _MOST_TERMS or max(map(len, terms)) > _MOST_TERMS
        return self.kernel.name(result) if is_large else result

    def _branch(self, operation: ir.Operation) -> list[Any]:
        """A branch with ops runs if any lane takes it. Then each lane selects its results."""
        kernel, condition = self.kernel, self.scalar(operation.operands[0])

        def results_of(block: ir.Block) -> list[Scalar]:
            for inner in structure.operations(block)[:-1]:
                self.run(inner)
            results = map(self.scalar, structure.yielded(block))
            return [x.broadcast(kernel.vector_of(x.element)) for x in results]

        def merged(block: ir.Block, lanes: Scalar, others: list[Scalar]) -> list[Scalar]:
            def select() -> list[Scalar]:
                pairs = zip(results_of(block), others, strict=True)
                return [scalar.select(lanes, a, b) for a, b in pairs]

            is_taken = scalar.combine_lanes("ori", lanes) if lanes.is_vector else lanes
            return kernel.branch(is_taken, select, lambda: others)

        if_true, if_false = structure.blocks(operation)
        if len(if_false.operations) == 1:
            return merged(if_true, condition, results_of(if_false))
        zeros = [kernel.splat(0, kernel.vector_of(x.type)) for x in operation.results]
        return merged(if_true, condition, merged(if_false, ~condition, zeros))
