"""The reverse sweep: a gradient op for each op, which runs if that op has a cotangent."""

import itertools
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import locations, structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.gradient_ops import apply_rule, emit_gradient_op
from pyir.dialects_td.core.registry import cf
from pyir.dialects_td.core.values import (
    Array,
    Inlet,
    Outlet,
    Stack,
    Value,
    is_differentiable,
)
from pyir.dialects_td.primitives.builtin import UnpackOp
from pyir.dialects_td.primitives.control_flow import cond
from pyir.dialects_td.primitives.stacks import StackCreateOp
from pyir.transforms.autodiff.activity import Activity
from pyir.transforms.autodiff.presence import Flag, Presence, add_up_to
from pyir.transforms.autodiff.saving import pair_up
from pyir.transforms.autodiff.sums import Sums
from pyir.transforms.dataflow import FORWARDING_OPS

Handles = tuple[Stack, Inlet, Outlet]
# The user's rules. Each takes an op and the cotangents of its results, as `Op.vjp` does.
Rules = Mapping[type[Op], Callable[..., Any]]
# The rules of ops that pass values through regions or stacks. They work on the sums themselves.
STRUCTURAL_RULES: dict[type[Op], Callable[[Any, "Backward", Sums], None]] = {}


class Backward:
    def __init__(self, target: IRBuilder, activity: Activity, rules: Rules) -> None:
        self.target = target
        self.rules = rules
        self.activity = activity
        self.adjoint_stacks: dict[ir.Value, Handles] = {}
        self._pair_numbers = itertools.count()
        # The ops whose custom gradient was used. Higher orders differentiate what they compute.
        self.spent: list[ir.Operation] = []

    def reverse(self, block: ir.Block, sums: Sums) -> None:
        """Emit the backward pass of `block` at the insertion point."""
        operations = structure.operations(block)
        for operation in operations:
            is_stack = operation.name == StackCreateOp.op_name
            if is_stack and self.activity.has_adjoint(stack := operation.results[0]):
                self.adjoint_stacks[stack] = cf.stack_create(operation.opview.is_balanced)
        pending = deque(filter(self.activity.must_reverse, reversed(operations)))
        while pending:
            with locations.blame(pending[0]), locations.origin(pending[0]):
                self._reverse_next(pending, sums)
        if (reverse := ir.InsertionPoint.current.block) != block:
            pair_up(block.owner.operation, reverse.owner.operation, next(self._pair_numbers))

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
        is_forwarding = op.op_name in FORWARDING_OPS or isinstance(op, UnpackOp)
        return is_forwarding and type(op) not in self.rules

    def _reverse_op(self, op: Op, sums: Sums) -> None:
        rule = self.rules.get(type(op))
        if rule is None and type(op) in STRUCTURAL_RULES:
            STRUCTURAL_RULES[type(op)](op, self, sums)
            return
        if rule is None and not op.defines("vjp"):
            hint = f"give one in pyir.vjp(..., rules={{{op.op_name!r}: rule}})"
            raise Unsupported(f"a gradient passes through this op, which has no Vjp rule; {hint}")
        operands = op.differentiable_by_name()
        wanted = [name for name, operand in operands.items() if operand in self.activity]
        if rule is None:
            seeds = [sums.get(result) for result in op.results]
            answers = emit_gradient_op(self.target, op, seeds, wanted, sums.take)
        else:  # A function that was given to this call has no name in the IR.
            seeds = [sums.dense(x) if is_differentiable(x) else None for x in op.results]
            answers = None
        if answers is None:
            answers = dict(apply_rule(op, seeds, wanted, rule))
        for name, answer in answers.items():
            sums.add(operands[name], answer)
