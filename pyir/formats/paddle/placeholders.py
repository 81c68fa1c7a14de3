"""Infers a saved program's types, repairing the loop inits that Paddle gives another type."""

from iree.compiler import ir

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.analysis import Analysis, refine_types
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.values import Mismatch, Tensor
from pyir.dialects_td.primitives.control_flow import WhileOp
from pyir.dialects_td.primitives.creation import FullOp


def infer_types(module: ir.Module) -> None:
    target = IRBuilder()
    _RepairingAnalysis(target).run(module)
    refine_types(module, target.facts)


class _RepairingAnalysis(Analysis):
    def operation(self, operation: ir.Operation) -> None:
        """Only the loop is analysed again after a repair, since a detector needs dozens."""
        while True:
            try:
                return super().operation(operation)
            except Mismatch as mismatch:
                with self.target, ir.InsertionPoint(operation), locations.origin(operation):
                    is_own = mismatch.operation is None
                    if not (is_own and _repair(operation, mismatch, self.target)):
                        raise


def _repair(loop: ir.Operation, mismatch: Mismatch, target: IRBuilder) -> bool:
    """A variable that a loop assigns first, or that starts as a scalar, gets the body's rank."""
    position, (_, wanted) = mismatch.position, mismatch.sides
    if loop.name != WhileOp.op_name or not isinstance(wanted, Tensor):
        return False
    init = target.facts[loop.operands[position + 1]]
    if not isinstance(init, Tensor):
        return False
    source = structure.producer(init.ir)
    is_constant = source is not None and source.name == FullOp.op_name
    if not structure.is_used(loop.opview.body.arguments[position]) and is_constant:
        shape = [extent if isinstance(extent, int) else 1 for extent in wanted.shape]
        repaired = pd.full(shape, source.opview.value, wanted.dtype)  # type: ignore[union-attr]
    elif init.rank < wanted.rank and init.dtype == wanted.dtype:
        repaired = pd.unsqueeze(init, [0] * (wanted.rank - init.rank))
    else:
        return False
    loop.operands[position + 1] = repaired.ir
    return (repaired.dtype, repaired.rank) != (init.dtype, init.rank)
