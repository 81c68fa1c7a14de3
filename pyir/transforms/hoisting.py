"""Moves the work that does not depend on a loop's carries out of the loop."""

from collections.abc import Iterator

from iree.compiler import ir

from pyir.dialects_td.core import function, locations, structure
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import Builder, IRBuilder
from pyir.dialects_td.core.declaration import NotSpeculatable, Op, Pure
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.messages import Message
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp, YieldOp
from pyir.transforms.dataflow import enclosing, is_backward_loop

# A result is modest with so many elements, or with so many times those of an operand.
_MODEST_SIZE, _MODEST_GROWTH = 2**20, 16


def hoist_invariants(module: ir.Module) -> None:
    """Move out of loops the ops that give the same on every trip, and cannot fail."""
    loops = [op for op in structure.walk(function.body_of(module)) if op.name == WhileOp.op_name]
    target = analyse(module, IRBuilder()) if loops else IRBuilder()
    for loop in reversed(loops):
        (body,) = structure.blocks(loop)
        # Much of a backward loop may be in a branch that asks whether there is a cotangent.
        reached = _through_branches(body) if is_backward_loop(loop) else structure.operations(body)
        for operation in list(reached):
            if _can_hoist(operation, loop, target) and _is_modest(target.read(operation)):
                operation.move_before(loop)
        # A large result could exhaust the memory, so it is made only if the loop takes a trip.
        is_entered = False
        for operation in structure.operations(body):
            if _can_hoist(operation, loop, target):
                if not is_entered:
                    _put_in_branch(loop, target)
                operation.move_before(loop)
                is_entered = True


def _through_branches(block: ir.Block) -> Iterator[ir.Operation]:
    for operation in structure.operations(block):
        yield operation
        if operation.name == IfOp.op_name:
            for branch in structure.blocks(operation):
                yield from _through_branches(branch)


def _can_hoist(operation: ir.Operation, loop: ir.Operation, target: IRBuilder) -> bool:
    if len(operation.regions) or operation.name == YieldOp.op_name:
        return False
    is_invariant = all(loop not in enclosing(x) for x in operation.operands)
    return is_invariant and _is_speculatable(target.read(operation))


def _is_modest(op: Op) -> bool:
    operands = [x for x in op.given.values() if isinstance(x, Tensor)]
    operands += [x for group in op.given.values() if isinstance(group, tuple) for x in group]
    size = sum(x.size for x in operands if isinstance(x, Tensor))
    limit = _MODEST_SIZE + _MODEST_GROWTH * size
    return all(provably(x.size <= limit) for x in op.results if isinstance(x, Tensor))


def _put_in_branch(loop: ir.Operation, target: IRBuilder) -> None:
    condition, *inits = loop.operands
    with ir.InsertionPoint(loop), locations.origin(loop):
        branch = IfOp.create({"cond": condition}, {}, [result.type for result in loop.results])
        for old, new in zip(loop.results, branch.results, strict=True):
            old.replace_all_uses_with(new)
            target.facts[new] = target.facts[old]
        for region, results in zip(branch.regions, (loop.results, inits), strict=True):
            with ir.InsertionPoint(region.blocks.append()):
                YieldOp.create({"inputs": list(results)}, {}, [])
    loop.move_before(structure.terminator(structure.blocks(branch)[0]))


class _CheckFinder(Builder):
    has_checks = False

    def check(self, condition: Extent, message: Message) -> None:
        self.has_checks = True


def _is_speculatable(op: Op) -> bool:
    """The loop may take no trip, and then its ops must not be seen to have run."""
    if Pure not in op.traits or NotSpeculatable in op.traits or not op.defines("infer"):
        return False
    with _CheckFinder() as finder:
        op.infer()
    return not finder.has_checks
