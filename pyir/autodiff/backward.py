"""The reverse sweep: one rewrite pattern for each op, and the sums of their cotangents."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from iree.compiler import ir, rewrite

from dialects_td import locations, structure
from dialects_td.builder import IRBuilder
from dialects_td.cotangents import Sparse, accumulate, densify, zeros_like
from dialects_td.declaration import Op
from dialects_td.errors import IRError, Unsupported
from dialects_td.ops.stacks import StackCreateOp
from dialects_td.promotion import as_tensor
from dialects_td.registry import cf
from dialects_td.rewriting import apply_patterns
from dialects_td.tensors import reshape, same_shape
from dialects_td.values import Tensor, Value, is_differentiable
from pyir.autodiff.activity import Activity

# The user's rules. Each takes an op and the cotangents of its results, as `Op.vjp` does.
Rules = Mapping[type[Op], Callable[..., Any]]
# The rules of ops that pass values through regions or stacks. They work on the sums themselves.
STRUCTURAL_RULES: dict[type[Op], Callable[[Any, "Backward", "Sums"], None]] = {}


def shaped_like(primal: Value, cotangent: Value) -> Value:
    """A cotangent has its primal's extents, though inference alone may be unable to prove it."""
    if not isinstance(primal, Tensor) or not isinstance(cotangent, Tensor):
        return cotangent
    alias = Tensor(primal.dtype, primal.shape)
    alias.ir = cotangent.ir
    return alias


class Sums:
    """The cotangent so far of each forward value. One that has none is zero."""

    def __init__(self) -> None:
        self._totals: dict[ir.Value, Value] = {}

    def get(self, primal: Value) -> Value | None:
        total = self._totals.get(primal.ir)
        return None if total is None else densify(total)

    def dense(self, primal: Value) -> Value:
        total = self.get(primal)
        return zeros_like(primal) if total is None else total

    def set(self, primal: Value, total: Value | None) -> None:
        if total is not None:
            self._totals[primal.ir] = shaped_like(primal, total)

    def add(self, primal: Value, cotangent: Value | Sparse | None) -> None:
        if cotangent is not None:
            term = cotangent if isinstance(cotangent, Sparse) else shaped_like(primal, cotangent)
            self.set(primal, accumulate(primal, self._totals.get(primal.ir), term))


class Backward:
    def __init__(self, target: IRBuilder, activity: Activity, rules: Rules) -> None:
        self.target = target
        self.rules = rules
        self.activity = activity
        self.adjoint_stacks: dict[ir.Value, tuple[Value, ...]] = {}
        # Each forward region, inner ones first, with an op that marks the start of its reverse.
        self.reversed_regions: list[tuple[ir.Block, ir.Operation]] = []
        # The ops whose custom gradient was used. Higher orders differentiate what they compute.
        self.spent: list[ir.Operation] = []

    def reverse(self, block: ir.Block, sums: Sums) -> None:
        """Emit the backward pass of `block` at the insertion point.

        A `pd_grad` op stands in for each step, last forward op first, until its pattern expands it.
        """
        steps: dict[ir.Operation, ir.Operation] = {}
        operations = structure.operations(block)
        for operation in operations:
            is_stack = operation.name == StackCreateOp.op_name
            if is_stack and self.activity.has_adjoint(stack := operation.results[0]):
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
        rule = self.rules.get(type(op))
        if rule is None and type(op) in STRUCTURAL_RULES:
            STRUCTURAL_RULES[type(op)](op, self, sums)
            return
        if rule is None and not op.defines("vjp"):
            hint = f"give one in pyir.vjp(..., rules={{{op.op_name!r}: rule}})"
            raise Unsupported(f"a gradient passes through this op, which has no Vjp rule; {hint}")
        cotangents = [sums.get(result) for result in op.results]
        if all(cotangent is None for cotangent in cotangents):
            return
        if rule is not None:
            cotangents = [sums.dense(x) if is_differentiable(x) else None for x in op.results]
        answer = op.vjp(*cotangents) if rule is None else rule(op, *cotangents)
        is_trusted = rule is None and type(op).__module__.startswith("dialects_td.")
        for operand, entry in _entries(op, answer):
            if operand in self.activity:
                cotangent = entry() if callable(entry) else entry
                sums.add(operand, cotangent if is_trusted else checked(operand, cotangent))


def _entries(op: Op, answer: Any) -> Iterator[tuple[Value, Any]]:
    """A rule answers by operand name, or else in the order of the operands that are floats."""
    if not isinstance(answer, Mapping):
        operands = op.differentiable_operands()
        entries = answer if isinstance(answer, Sequence) else [answer]
        if len(entries) != len(operands):
            raise IRError(f"the Vjp rule gave {len(entries)} cotangents, not {len(operands)}")
        yield from zip(operands, entries, strict=True)
        return
    for name, entry in answer.items():
        if name not in op.fields or op.fields[name].role != "operand":
            raise IRError(f"the Vjp rule names {name!r}, which is not an operand")
        operand = getattr(op, name)
        if isinstance(entry, Sequence):
            yield from zip(operand, entry, strict=True)
        elif isinstance(operand, Value):
            yield operand, entry


def checked(primal: Value, cotangent: Any) -> Any:
    """A cotangent that a user's code gave, once it is known to fit its primal."""
    if not isinstance(primal, Tensor) or isinstance(cotangent, Sparse | None):
        return cotangent
    cotangent = as_tensor(cotangent)
    if cotangent.dtype != primal.dtype and not cotangent.is_weak:
        raise IRError(f"the cotangent of {primal.type} cannot be {cotangent.type}")
    same_shape(cotangent.shape, primal.shape, "a cotangent and its value")
    return reshape(cotangent.astype(primal.dtype), primal.shape)
