"""Which values depend on the parameters alone, and so are computed once, when those are set."""

from iree.compiler import ir

from dialects_td import function, structure
from dialects_td.declaration import Pure
from dialects_td.ops.builtin import ParameterOp, SetParameterOp
from dialects_td.registry import DECLARATIONS
from dialects_td.values import Value


class WeightsOnly:
    """Answers `value in weights_only`. Ask again only about values that still exist."""

    def __init__(self, module: ir.Module) -> None:
        operations = list(structure.walk(function.body_of(module)))
        setters = (op for op in operations if op.name == SetParameterOp.op_name)
        self._written = {op.opview.parameter_name for op in setters}
        self._found: set[ir.Value] = set()
        for operation in operations:
            if self._qualifies(operation) and all(x in self._found for x in operation.operands):
                self._found.update(operation.results)

    def _qualifies(self, operation: ir.Operation) -> bool:
        if operation.name == ParameterOp.op_name:
            return operation.opview.parameter_name not in self._written
        declaration = DECLARATIONS.get(operation.name)
        return (
            declaration is not None and Pure in declaration.traits and not declaration.region_fields
        )

    def __contains__(self, value: Value) -> bool:
        return value.ir in self._found
