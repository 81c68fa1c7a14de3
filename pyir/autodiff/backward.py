"""The reverse sweep: one rewrite pattern for each op, and the sums of their cotangents."""

from collections.abc import Callable, Iterator
from typing import Any

from iree.compiler import ir, rewrite

from dialects_td import locations, structure
from dialects_td.builder import IRBuilder
from dialects_td.cotangents import Sparse, accumulate, zeros_like
from dialects_td.declaration import Op
from dialects_td.errors import Unsupported
from dialects_td.ops.stacks import StackCreateOp
from dialects_td.registry import cf
from dialects_td.rewriting import apply_patterns
from dialects_td.values import Tensor, Value
from pyir.autodiff.activity import Activity

# The rules of ops that pass values through regions or stacks. They work on the sums themselves.
STRUCTURAL_RULES: dict[type[Op], Callable[[Any, "Backward", "Sums"], None]] = {}


def shaped_like(primal: Value, cotangent: Value) -> Value:
    """A cotangent has its primal's extents, though inference alone may be unable to prove it."""
    if not isinstance(primal, Tensor):
        return cotangent
    alias = Tensor(primal.dtype, primal.shape)
    alias.ir = cotangent.ir
    return alias


class Sums:
    """The cotangent so far of each forward value. One that has none is zero."""

    def __init__(self) -> None:
        self._totals: dict[ir.Value, Value] = {}

    def get(self, primal: Value) -> Value | None:
        return self._totals.get(primal.ir)

    def dense(self, primal: Value) -> Value:
        total = self.get(primal)
        return zeros_like(primal) if total is None else total

    def set(self, primal: Value, total: Value | None) -> None:
        if total is not None:
            self._totals[primal.ir] = shaped_like(primal, total)

    def add(self, primal: Value, cotangent: Value | Sparse | None) -> None:
        if cotangent is not None:
            term = cotangent if isinstance(cotangent, Sparse) else shaped_like(primal, cotangent)
            self.set(primal, accumulate(primal, self.get(primal), term))


class Backward:
    def __init__(self, target: IRBuilder, activity: Activity) -> None:
        self.target = target
        self.activity = activity
        self.adjoint_stacks: dict[ir.Value, tuple[Value, ...]] = {}
        # Each forward region, inner ones first, with an op that marks the start of its reverse.
        self.reversed_regions: list[tuple[ir.Block, ir.Operation]] = []

    def reverse(self, block: ir.Block, sums: Sums) -> None:
        """Emit the backward pass of `block` at the insertion point.

        A `pd_grad` op stands in for each step, last forward op first, until its pattern expands it.
        """
        steps: dict[ir.Operation, ir.Operation] = {}
        operations = structure.operations(block)
        for operation in operations:
            if operation.name == StackCreateOp.op_name:
                if self.activity.has_adjoint(stack := operation.results[0]):
                    self.adjoint_stacks[stack] = cf.stack_create(operation.opview.is_balanced)
        for operation in filter(self.activity.must_reverse, reversed(operations)):
            step = ir.Operation.create(f"pd_grad.{operation.name}", loc=locations.origin(operation))
            steps[step.operation] = operation

        def expand(step: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
            self._reverse_op(self.target.read(steps.pop(step)), sums)
            rewriter.erase_op(step)
            return True

        reverse = ir.InsertionPoint.current.block
        apply_patterns(reverse.owner.operation, {step.name: expand for step in steps})
        if reverse != block:
            start = ir.Operation.create(
                "pd_grad.start", ip=ir.InsertionPoint.at_block_begin(reverse)
            )
            self.reversed_regions.append((block, start.operation))

    def _reverse_op(self, op: Op, sums: Sums) -> None:
        if type(op) in STRUCTURAL_RULES:
            STRUCTURAL_RULES[type(op)](op, self, sums)
            return
        if not op.defines("vjp"):
            raise Unsupported("a gradient passes through this op, which has no Vjp rule")
        cotangents = [sums.get(result) for result in op.results]
        if any(cotangent is not None for cotangent in cotangents):
            for operand, emit in _entries(op, cotangents):
                if operand in self.activity:
                    sums.add(operand, emit())


def _entries(op: Op, cotangents: list[Value | None]) -> Iterator[tuple[Value, Callable[[], Any]]]:
    for name, entry in op.vjp(*cotangents).items():
        operand = getattr(op, name)
        if callable(entry):
            yield from [(operand, entry)] if isinstance(operand, Value) else []
        else:
            yield from zip(operand, entry, strict=True)
