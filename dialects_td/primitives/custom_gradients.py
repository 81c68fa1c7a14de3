"""Regions whose gradient is their author's, and not that of the ops inside."""

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.analysis import Analysis, RegionOp
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Region, Results, Variadic
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.values import Value


class PyLayerOp(PdOp, RegionOp, name="pylayer"):
    """Runs its region. Paddle saves no backward with it, so a gradient needs the user's rule."""

    inputs: Variadic
    backward_function_id: int = -1
    forward: Region
    outputs: Results

    def infer_regions(self, analysis: Analysis) -> list[Value]:
        count = len(self.forward.arguments)
        if count not in (0, len(self.inputs)):
            raise IRError("the forward region takes the inputs as arguments, or else has none")
        with Scope() as scope:
            results = analysis.block(self.forward, [x.copy() for x in self.inputs[:count]])
        return [value.copy(scope) for value in results]


class CustomVjpOp(PyLayerOp, name="custom_vjp", has_vjp=True):
    """Runs `forward`, which yields outputs and then residuals.

    `backward` takes a cotangent for each output, then the residuals, and yields a cotangent for
    each input.
    """

    dialect = prim

    residuals: int = 0
    backward: Region

    @property
    def output_count(self) -> int:
        return len(self.operation.results) - self.residuals

    def infer_regions(self, analysis: Analysis) -> list[Value]:
        results = super().infer_regions(analysis)
        if len(self.backward.arguments) != len(results) or self.residuals > len(results):
            raise IRError(f"the backward region must take {len(results)} arguments")
        with Scope():
            cotangents = analysis.block(self.backward, [x.join(x) for x in results])
        if len(cotangents) != len(self.inputs):
            raise IRError(f"the backward region must yield {len(self.inputs)} cotangents")
        for cotangent, primal in zip(cotangents, self.inputs, strict=True):
            primal.join(cotangent)
        return results


def keep_only_forward(operation: ir.Operation) -> None:
    """Replace one of these ops by the ops of its forward region."""
    forward = structure.blocks(operation)[0]
    for argument, operand in zip(forward.arguments, operation.operands, strict=False):
        argument.replace_all_uses_with(operand)
    *inner, last = structure.operations(forward)
    for op in inner:
        op.move_before(operation)
    for result, value in zip(operation.results, last.operands, strict=True):
        result.replace_all_uses_with(value)
    structure.erase(operation)
