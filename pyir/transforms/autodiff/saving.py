"""Gets forward values to the backward region that uses them: through a stack, or afresh.

Rules use forward values freely. Only here is that made legal, so exactly what they used is saved.
"""

from iree.compiler import ir

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.types import handle_type
from pyir.dialects_td.primitives.stacks import StackCreateOp, TuplePopOp, TuplePushOp
from pyir.transforms.autodiff.recomputing import choose_what_to_save


def save_forward_values(forward: ir.Block, reverse: ir.Block) -> None:
    saved, repeated = choose_what_to_save(forward, reverse)
    restored: dict[ir.Value, ir.Value] = {}
    with locations.origin(forward.owner.operation), ir.InsertionPoint(reverse.operations[0]):
        if saved:
            inlet, outlet = _create_stack(forward)
            with ir.InsertionPoint(structure.terminator(forward)):
                TuplePushOp.create({"inlet": inlet, "inputs": saved}, {}, [])
            pop = TuplePopOp.create({"outlet": outlet}, {}, [value.type for value in saved])
            restored.update(zip(saved, pop.results, strict=True))
        for operation in repeated:
            restored.update(zip(operation.results, operation.clone().results, strict=True))
    structure.substitute(reverse, restored)


def _create_stack(block: ir.Block) -> tuple[ir.Value, ir.Value]:
    """One stack serves every run of the block, so it is made before the outermost region op."""
    outermost = block.owner.operation
    while outermost.parent.name != "func.func":
        outermost = outermost.parent.operation
    types = [handle_type(kind) for kind in ("stack", "inlet", "outlet")]
    with ir.InsertionPoint(outermost), locations.origin(outermost):
        _, inlet, outlet = StackCreateOp.create({}, {"is_balanced": True}, types).results
    return inlet, outlet
