"""The Vjp rules of the ops that hold regions, and of stacks and vectors."""

from collections.abc import Callable, Sequence

from iree.compiler import ir

from dialects_td import dtypes, function, locations, structure
from dialects_td.analysis import Analysis
from dialects_td.cotangents import zeros_like
from dialects_td.errors import IRError
from dialects_td.ops.arithmetic import AddOp
from dialects_td.ops.builtin import UnpackOp
from dialects_td.ops.control_flow import IfOp, WhileOp, cond, loop
from dialects_td.ops.creation import FullOp
from dialects_td.ops.custom_gradients import CustomVjpOp
from dialects_td.ops.stacks import TuplePopOp, TuplePushOp
from dialects_td.registry import cf
from dialects_td.types import tensor_type
from dialects_td.values import Tensor, Value, Vector, is_differentiable
from pyir.autodiff.backward import STRUCTURAL_RULES, Backward, Sums, checked
from pyir.autodiff.checkpoints import replayed
from pyir.passes.dataflow import stack_of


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

    def reversed_branch(block: ir.Block) -> Callable[[], list[Value]]:
        def emit() -> list[Value]:
            inner = Sums()
            for value in captured:
                inner.set(value, sums.get(value))
            for value, result in zip(_yielded(backward, block), op.outputs, strict=True):
                if value in backward.activity:
                    inner.add(value, sums.get(result))
            backward.reverse(block, inner)
            return [inner.dense(value) for value in captured]

        return emit

    totals = cond(op.cond, reversed_branch(op.true_block), reversed_branch(op.false_block))
    for value, total in zip(captured, totals, strict=True):
        sums.set(value, total)


def reverse_while(op: WhileOp, backward: Backward, sums: Sums) -> None:
    """Run as many trips backwards, carrying cotangents and the running sums of captured values."""
    op = replayed(op, backward, sums)
    arguments = [backward.target.facts[value] for value in op.body.arguments]
    following = _yielded(backward, op.body)[1:]
    active = [
        i
        for i, (argument, result) in enumerate(zip(arguments, op.outputs, strict=True))
        if argument in backward.activity or result in backward.activity
    ]
    captured = _active_captures(backward, op.body)

    def trip(remaining: Tensor, *carries: Value) -> list[Value]:
        inner = Sums()
        for value, total in zip(captured, carries[len(active) :], strict=True):
            inner.set(value, total)
        for i, cotangent in zip(active, carries, strict=False):
            if following[i] in backward.activity:
                inner.add(following[i], cotangent)
        backward.reverse(op.body, inner)
        totals = [inner.dense(value) for value in [*(arguments[i] for i in active), *captured]]
        return [remaining > 1, remaining - 1, *totals]

    trips = op.outputs[-1]
    assert isinstance(trips, Tensor)
    primals = [*(op.outputs[i] for i in active), *captured]
    inits = [trips, *map(sums.dense, primals)]
    condition = trips > 0
    carries = [value.join(value, arguments[0].serial - 1) for value in [trips, *primals]]
    _, *totals = loop(condition, inits, carries, trip)
    for value, total in zip(captured, totals[len(active) :], strict=True):
        sums.set(value, total)
    for i, total in zip(active, totals, strict=False):
        if op.inputs[i] in backward.activity:
            sums.add(op.inputs[i], total)


def _active_slots(
    op: TuplePushOp | TuplePopOp, members: tuple[Value, ...], backward: Backward
) -> list[Value]:
    slots = enumerate(members)
    return [
        x for i, x in slots if backward.activity.has_slot(op.operation, i) and is_differentiable(x)
    ]


def reverse_pop(op: TuplePopOp, backward: Backward, sums: Sums) -> None:
    _, inlet, _ = backward.adjoint_stacks[stack_of(op.operation)]
    cf.tuple_push(inlet, [sums.dense(value) for value in _active_slots(op, op.outputs, backward)])


def pop_cotangents(
    adjoint: Sequence[Value], pushed: Sequence[Value], is_balanced: bool
) -> list[Value]:
    """A tuple that was never popped finds the adjoint stack empty, and gets zeros."""
    stack, _, outlet = adjoint

    def pop() -> list[Value]:
        return cf.tuple_pop(outlet, like=pushed)

    if is_balanced:
        return pop()
    return cond(cf.has_elements(stack), pop, lambda: list(map(zeros_like, pushed)))


def reverse_push(op: TuplePushOp, backward: Backward, sums: Sums) -> None:
    stack, pushed = stack_of(op.operation), _active_slots(op, op.inputs, backward)
    cotangents = pop_cotangents(backward.adjoint_stacks[stack], pushed, stack.owner.is_balanced)
    for value, cotangent in zip(pushed, cotangents, strict=True):
        if value in backward.activity:
            sums.add(value, cotangent)


def reverse_unpack(op: UnpackOp, backward: Backward, sums: Sums) -> None:
    sums.set(op.input, Vector([sums.dense(value) for value in op.outputs]))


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
