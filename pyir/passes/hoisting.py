"""Moves the work that does not depend on a loop's carries out of the loop."""

from iree.compiler import ir

from dialects_td import function, structure
from dialects_td.analysis import analyse
from dialects_td.builder import Builder, IRBuilder
from dialects_td.declaration import Op, Pure
from dialects_td.extents import Extent
from dialects_td.messages import Message
from dialects_td.ops import arrays
from dialects_td.ops.control_flow import WhileOp


def hoist_invariants(module: ir.Module) -> None:
    """Move out of loops the ops that give the same on every trip, and cannot fail."""
    loops = [op for op in structure.walk(function.body_of(module)) if op.name == WhileOp.op_name]
    target = analyse(module, IRBuilder()) if loops else IRBuilder()
    for loop in reversed(loops):
        (body,) = structure.blocks(loop)
        for operation in structure.operations(body)[:-1]:
            is_steady = all(structure.defining_block(x) != body for x in operation.operands)
            if is_steady and not len(operation.regions) and _is_harmless(target.read(operation)):
                operation.move_before(loop)


class _Probe(Builder):
    has_checks = False

    def check(self, condition: Extent, message: Message) -> None:
        self.has_checks = True


def _is_harmless(op: Op) -> bool:
    """The loop may take no trip, and then its ops must not be seen to have run."""
    if Pure not in op.traits or not op.defines("infer") or type(op).__module__ == arrays.__name__:
        return False
    with _Probe() as probe:
        op.infer()
    return not probe.has_checks
