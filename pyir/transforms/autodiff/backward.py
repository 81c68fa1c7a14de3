"""The reverse sweep: a rewrite pattern for each op, whose work is done if it has a cotangent."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from iree.compiler import ir, rewrite

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.cotangents import Sparse
from pyir.dialects_td.core.declaration import External, Op
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.promotion import as_tensor
from pyir.dialects_td.core.registry import cf
from pyir.dialects_td.core.rewriting import apply_patterns
from pyir.dialects_td.core.tensors import reshape, same_shape
from pyir.dialects_td.core.values import Array, Tensor, Value, is_differentiable
from pyir.dialects_td.primitives.builtin import UnpackOp
from pyir.dialects_td.primitives.control_flow import cond
from pyir.dialects_td.primitives.stacks import StackCreateOp
from pyir.transforms.autodiff.activity import Activity
from pyir.transforms.autodiff.presence import Flag, Presence, add_up_to
from pyir.transforms.autodiff.sums import Sums
from pyir.transforms.dataflow import CONDUITS

# The user's rules. Each takes an op and the cotangents of its results, as `Op.vjp` does.
Rules = Mapping[type[Op], Callable[..., Any]]
# The rules of ops that pass values through regions or stacks. They work on the sums themselves.
STRUCTURAL_RULES: dict[type[Op], Callable[[Any, "Backward", Sums], None]] = {}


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
        pending = deque(filter(self.activity.must_reverse, reversed(operations)))
        for operation in pending:
            step = ir.Operation.create(f"pd_grad.{operation.name}", loc=locations.origin(operation))
            steps[step.operation] = operation

        def expand(step: ir.Operation, rewriter: rewrite.PatternRewriter) -> bool:
            operation = steps.pop(step)
            if pending and pending[0] is operation:  # Or else an earlier step took it along.
                self._reverse_next(pending, sums)
            rewriter.erase_op(step)
            return True

        reverse = ir.InsertionPoint.current.block
        apply_patterns(reverse.owner.operation, {step.name: expand for step in steps})
        if reverse != block:
            start = ir.Operation.create(
                "pd_grad.start", ip=ir.InsertionPoint.at_block_begin(reverse)
            )
            self.reversed_regions.append((block, start.operation))

    def _reverse_next(self, pending: deque[ir.Operation], sums: Sums) -> None:
        op = self.target.read(pending[0])
        presence = self._passes_on(op) or sums.presence(*op.results)
        if isinstance(presence, Flag):
            self._reverse_if(presence, pending, sums)
            return
        pending.popleft()
        if presence:
            self._reverse_op(op, sums)

    def _reverse_if(self, flag: Flag, pending: deque[ir.Operation], sums: Sums) -> None:
        """Reverse, in one branch, the run of ops that have a cotangent exactly if `flag` holds."""
        inner = Sums(sums)

        def run() -> list[Value]:
            while pending and not self._passes_on(op := self.target.read(pending[0])):
                parts: list[Presence] = [sums.presence(x) for x in op.results]
                parts += [isinstance(x, Array) or flag for x in op.results if x.ir in inner.reached]
                if any(parts) and not add_up_to(parts, flag):
                    break
                pending.popleft()
                if any(parts):
                    with locations.blame(op.operation), locations.origin(op.operation):
                        self._reverse_op(op, inner)
                for result in op.results:
                    inner.reached.pop(result.ir, None)
            return list(map(inner.running, inner.reached.values()))

        totals = cond(flag.holds, run, lambda: list(map(sums.running, inner.reached.values())))
        for primal, total in zip(inner.reached.values(), totals, strict=True):
            sums.set(primal, total, flag)

    def _passes_on(self, op: Op) -> bool:
        """Such an op hands flags on with the cotangents. It always runs, to keep stacks in step."""
        return (op.op_name in CONDUITS or isinstance(op, UnpackOp)) and type(op) not in self.rules

    def _reverse_op(self, op: Op, sums: Sums) -> None:
        rule = self.rules.get(type(op))
        if rule is None and type(op) in STRUCTURAL_RULES:
            STRUCTURAL_RULES[type(op)](op, self, sums)
            return
        if rule is None and not op.defines("vjp"):
            hint = f"give one in pyir.vjp(..., rules={{{op.op_name!r}: rule}})"
            raise Unsupported(f"a gradient passes through this op, which has no Vjp rule; {hint}")
        cotangents = [sums.get(result) for result in op.results]
        if rule is not None:
            cotangents = [sums.dense(x) if is_differentiable(x) else None for x in op.results]
        answer = op.vjp(*cotangents) if rule is None else rule(op, *cotangents)
        is_trusted = rule is None and External not in op.traits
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
