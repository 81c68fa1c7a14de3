"""Which values depend on the parameters alone, and so are computed once, when those are set."""

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.declaration import DECLARATIONS, Pure
from pyir.dialects_td.core.values import Value
from pyir.dialects_td.primitives.builtin import ParameterOp, SetParameterOp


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
