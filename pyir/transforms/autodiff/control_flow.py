"""The Vjp rules of the ops that hold regions, and of stacks and vectors."""

from collections.abc import Callable, Hashable, Sequence
from itertools import zip_longest
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import dtypes, function, locations, structure
from pyir.dialects_td.core.analysis import Analysis
from pyir.dialects_td.core.cotangents import checked, zeros_like
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import cf
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.types import tensor_type
from pyir.dialects_td.core.values import Array, Tensor, Value, Vector, is_differentiable
from pyir.dialects_td.primitives.arithmetic import AddOp
from pyir.dialects_td.primitives.builtin import UnpackOp
from pyir.dialects_td.primitives.control_flow import IfOp, WhileOp, cond, loop
from pyir.dialects_td.primitives.creation import FullOp
from pyir.dialects_td.primitives.custom_gradients import CustomVjpOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp
from pyir.transforms.autodiff.backward import STRUCTURAL_RULES, Backward, Handles
from pyir.transforms.autodiff.certainty import always_runs
from pyir.transforms.autodiff.checkpoints import replayed
from pyir.transforms.autodiff.presence import Presence, as_bool, flag_of
from pyir.transforms.autodiff.sums import Sums
from pyir.transforms.dataflow import BACKWARD, slot, stack_of


def count_trips(module: ir.Module) -> None:
    """Give each loop a last result that counts its trips. Unused counters are swept later."""
    type = tensor_type(dtypes.INT64, ())

    def constant(number: int) -> ir.Value:
        return FullOp.create(
            {}, {"shape": (), "value": number, "dtype": dtypes.INT64}, [type]
        ).result

    loops = [op for op in structure.walk(function.body_of(module)) if op.name == WhileOp.op_name]
    for operation in reversed(loops):
        body = operation.opview.body
        last = structure.terminator(body)
        with locations.origin(operation):
            with ir.InsertionPoint(last):
                trips = {"x": body.add_argument(type, operation.location), "y": constant(1)}
                structure.recreate(last, [*last.operands, AddOp.create(trips, {}, [type]).result])
            with ir.InsertionPoint(operation):
                structure.recreate(operation, [*operation.operands, constant(0)], added=[type])


def _active_captures(backward: Backward, *blocks: ir.Block) -> list[Value]:
    found: dict[ir.Value, Value] = {}
    for ir_value in (value for block in blocks for value in structure.captures(block)):
        value = backward.target.facts[ir_value]
        for member in value.members if isinstance(value, Vector) else [value]:
            if member in backward.activity:
                found[member.ir] = member
    return list(found.values())


def _yielded(backward: Backward, block: ir.Block) -> list[Value]:
    return [backward.target.facts[value] for value in structure.yielded(block)]


def reverse_if(op: IfOp, backward: Backward, sums: Sums) -> None:
    """Take the same branch again. The running sums pass through it, to be updated in place."""
    captured = _active_captures(backward, op.true_block, op.false_block)
    presences: list[list[Presence]] = []

    def reversed_branch(block: ir.Block) -> Callable[[], list[Value]]:
        def emit() -> list[Value]:
            inner = Sums(sums)
            for value, result in zip(_yielded(backward, block), op.outputs, strict=True):
                if value in backward.activity:
                    inner.add(value, sums.get(result), sums.presence(result))
            backward.reverse(block, inner)
            presences.append(list(map(inner.presence, captured)))
            return [*map(inner.running, captured), *map(as_bool, presences[-1])]

        return emit

    results = cond(op.cond, reversed_branch(op.true_block), reversed_branch(op.false_block))
    totals, flags = results[: len(captured)], results[len(captured) :]
    # Values that are present together share a flag, and so one branch for their backward work.
    shared: dict[Hashable, Presence] = {}
    for value, total, holds, a, b in zip(captured, totals, flags, *presences, strict=True):
        sums.set(value, total, a if a is b else shared.setdefault((a, b), flag_of(holds)))


def reverse_while(op: WhileOp, backward: Backward, sums: Sums) -> None:
    """Run as many trips backwards.

    The loop carries the cotangents of the carries and the running sums of captured values. It has
    a flag for each of the sums, and for each of the cotangents that may be absent.
    """
    op = replayed(op, backward, sums)
    arguments = [backward.target.facts[value] for value in op.body.arguments]
    following = _yielded(backward, op.body)[1:]
    active = [
        i
        for i, (argument, result) in enumerate(zip(arguments, op.outputs, strict=True))
        if argument in backward.activity or result in backward.activity
    ]
    doubtful = [i for i in active if backward.activity.may_lack_cotangent(arguments[i].ir)]
    captured = _active_captures(backward, op.body)
    inner = Sums()

    def taken_apart(carries: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The number, cotangent and presence of each carry; each captured value, sum and flag."""
        rest = iter(carries)
        cotangents = [next(rest) for _ in active]
        totals = [next(rest) for _ in captured]
        flags = {i: flag_of(next(rest)) for i in doubtful}
        return (
            [(i, x, flags.get(i, True)) for i, x in zip(active, cotangents, strict=True)],
            list(zip(captured, totals, rest, strict=True)),
        )

    def trip(remaining: Tensor, *carries: Value) -> list[Value]:
        cotangents, totals = taken_apart(carries)
        for value, total, _ in totals:
            inner.set(value, total, False)
        for i, cotangent, presence in cotangents:
            if following[i] in backward.activity:
                inner.add(following[i], cotangent, presence)
        backward.reverse(op.body, inner)
        return [
            remaining > 1,
            remaining - 1,
            *(inner.dense(arguments[i]) for i in active),
            *map(inner.running, captured),
            *(as_bool(inner.presence(arguments[i])) for i in doubtful),
            *(holds | as_bool(inner.presence(value)) for value, _, holds in totals),
        ]

    trips = op.outputs[-1]
    assert isinstance(trips, Tensor)
    inits = [
        trips,
        *(sums.dense(op.outputs[i]) for i in active),
        *map(sums.running, captured),
        *(as_bool(sums.presence(op.outputs[i])) for i in doubtful),
        *(as_bool(False) for _ in captured),
    ]
    has_run = trips > 0
    primals = [trips, *(arguments[i] for i in active), *captured]
    scope = backward.target.scopes[op.body]
    carries = [_carry(init, primal, scope) for init, primal in zip_longest(inits, primals)]
    count, *results = loop(has_run, inits, carries, trip)
    count.ir.owner.attributes[BACKWARD] = ir.UnitAttr.get()

    cotangents, totals = taken_apart(results)
    shared: dict[Presence, Presence] = {
        False: False,
        True: always_runs(op.operation, backward.target) or flag_of(has_run),
    }
    for value, total, holds in totals:
        sums.set(value, total, shared.setdefault(inner.presence(value), flag_of(holds)))
    for i, cotangent, presence in cotangents:
        if op.inputs[i] in backward.activity:
            sums.add(op.inputs[i], cotangent, presence)


def _carry(init: Any, primal: Value | None, body: Scope) -> Value:
    """The facts about a carry of a backward loop: those of its primal that hold on every trip."""
    if isinstance(primal, Array):  # Its sum may start empty, and then says nothing about items.
        return primal.copy(body)
    like = Tensor(init.dtype, primal.shape) if isinstance(primal, Tensor) else init
    return like.join(like, body)


def _active_slots(
    op: TuplePushOp | TuplePopOp, members: tuple[Value, ...], backward: Backward
) -> tuple[dict[int, Value], list[int]]:
    """The members that have a place on the adjoint stack, and which of them also have a flag."""
    activity = backward.activity
    active = {
        i: x
        for i, x in enumerate(members)
        if activity.has_slot(op.operation, i) and is_differentiable(x)
    }
    return active, [i for i in active if activity.may_lack_cotangent(slot(op.operation, i))]


def reverse_pop(op: TuplePopOp, backward: Backward, sums: Sums) -> None:
    _, inlet, _ = backward.adjoint_stacks[stack_of(op.operation)]
    popped, doubtful = _active_slots(op, op.outputs, backward)
    flags = [as_bool(sums.presence(popped[i])) for i in doubtful]
    cf.tuple_push(inlet, [*map(sums.dense, popped.values()), *flags])


def pop_cotangents(adjoint: Handles, pushed: Sequence[Value], is_balanced: bool) -> list[Value]:
    """A tuple that was never popped finds the adjoint stack empty, and gets zeros."""
    stack, _, outlet = adjoint

    def pop() -> list[Value]:
        return list(cf.tuple_pop(outlet, like=pushed))

    if is_balanced:
        return pop()
    return cond(cf.has_elements(stack), pop, lambda: list(map(zeros_like, pushed)))


def reverse_push(op: TuplePushOp, backward: Backward, sums: Sums) -> None:
    stack, (pushed, doubtful) = stack_of(op.operation), _active_slots(op, op.inputs, backward)
    like = [*pushed.values(), *(Tensor(dtypes.BOOL, ()) for _ in doubtful)]
    popped: list[Any] = pop_cotangents(
        backward.adjoint_stacks[stack], like, stack.owner.is_balanced
    )
    flags = dict(zip(doubtful, map(flag_of, popped[len(pushed) :]), strict=True))
    for (i, value), cotangent in zip(pushed.items(), popped, strict=False):
        if value in backward.activity:
            sums.add(value, cotangent, flags.get(i, True))


def reverse_unpack(op: UnpackOp, backward: Backward, sums: Sums) -> None:
    sums.add(op.input, Vector(list(map(sums.dense, op.outputs))), sums.presence(*op.outputs))


def reverse_custom(op: CustomVjpOp, backward: Backward, sums: Sums) -> None:
    if _active_captures(backward, op.forward):
        raise IRError("the function closes over a value that needs a gradient; make it an argument")
    outputs, residuals = op.outputs[: op.output_count], op.outputs[op.output_count :]
    arguments = [*map(sums.dense, outputs), *residuals]
    cotangents = Analysis(backward.target).inline(op.backward, arguments)
    for value, cotangent in zip(op.inputs, cotangents, strict=True):
        if value in backward.activity:
            sums.add(value, checked(value, cotangent))
    backward.spent.append(op.operation)


STRUCTURAL_RULES.update(
    {
        IfOp: reverse_if,
        WhileOp: reverse_while,
        TuplePopOp: reverse_pop,
        TuplePushOp: reverse_push,
        UnpackOp: reverse_unpack,
        CustomVjpOp: reverse_custom,
    }
)
