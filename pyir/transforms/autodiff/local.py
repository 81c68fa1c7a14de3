"""Differentiates a part of the program that is being built, right where it is built."""

from collections.abc import Callable, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure, values
from pyir.dialects_td.core.analysis import Analysis
from pyir.dialects_td.core.builder import IRBuilder, ir_of
from pyir.dialects_td.core.cotangents import checked, zeros_like
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import builtin, cf
from pyir.dialects_td.core.values import Handle, Tensor, Value, Vector, is_differentiable
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.dialects_td.primitives.stacks import TuplePopOp, TuplePushOp
from pyir.transforms.autodiff.control_flow import pop_cotangents
from pyir.transforms.autodiff.driver import append_gradients
from pyir.transforms.dataflow import stack_of

# It returns its outputs, and the cotangent of each or `None`.
Seeded = Callable[..., tuple[Sequence[Value], Sequence[Value | None]]]


def pullback(body: Seeded, primals: Sequence[Value]) -> tuple[list[Value], list[Value]]:
    """The outputs of `body(*primals)`, and the gradient of each primal.

    The body is built as a function of its own, differentiated like any program, and copied back.
    """
    target = current()
    arguments = [primal.join(primal) for primal in primals]
    if not isinstance(target, IRBuilder):
        return list(body(*arguments)[0]), list(map(zeros_like, primals))
    module = ir.Module.create()
    block = function.create_main(module)
    try:
        target.bind([block.add_argument(x.type, ir.Location.current) for x in primals], arguments)
        with target.forgetting(block):
            outputs, cotangents = body(*arguments)
            seeds = {i: x for i, x in enumerate(cotangents) if x is not None}
            ir.Operation.create("func.return", operands=[*map(ir_of, [*outputs, *seeds.values()])])
        captured = _close(block, target)

        def seed(position: int) -> Any:
            return lambda output, inner: inner.facts[structure.yielded(block)[position]]

        by_output = {i: seed(len(outputs) + n) for n, i in enumerate(seeds)}
        append_gradients(module, lambda: list(block.arguments)[: len(primals)], by_output, {})
        results = Analysis(target).inline(block, [*primals, *captured])
    finally:
        function.main_of(module).erase()  # It may still use values that will not outlive it.
    return results[: len(outputs)], results[len(outputs) + len(seeds) :]


def _close(block: ir.Block, target: IRBuilder) -> list[Value]:
    """Turn what the block takes from outside into arguments, but keep what is known about it."""
    captured: list[Value] = []
    inner = IRBuilder()

    def stand_in(value: Value) -> Value:
        if isinstance(value, Handle):
            raise IRError("a function that is differentiated cannot use a stack from outside")
        if isinstance(value, Vector):
            return builtin.combine(list(map(stand_in, value.members)))
        if isinstance(value, Tensor) and (constant := value.as_array()) is not None:
            return inner.constant(constant)
        captured.append(value)
        argument = values.of_type(value.type)
        inner.bind([block.add_argument(value.type, ir.Location.current)], [argument])
        return argument

    with inner, ir.InsertionPoint(block.operations[0]):
        found = {x: stand_in(target.facts[x]).ir for x in structure.captures(block)}
    structure.substitute(block, found)
    return captured


Groups = Sequence[Sequence[Any]]


def reverse_one_op(
    op: Op, inputs: Groups, out_grads: Groups, stop_gradients: Groups
) -> list[list[Value | None]]:
    """The cotangents of `inputs`. The arguments are those of `pyir.call_vjp`."""
    if [len(group) for group in inputs] != [len(group) for group in stop_gradients]:
        raise IRError("stop_gradients must have a flag for each input", op.op_name)
    seeds = [x for group in out_grads for x in group]
    pairs = zip(inputs, stop_gradients, strict=True)
    flags = {
        (i, j): is_differentiable(x) and not stops
        for i, pair in enumerate(pairs)
        for j, (x, stops) in enumerate(zip(*pair, strict=True))
    }
    wanted = [place for place, is_wanted in flags.items() if is_wanted]
    if isinstance(op, TuplePushOp | TuplePopOp):
        found = _stack_vjp(op, seeds)
    elif op.stops_gradient() or not wanted:
        found = {}
    else:
        found = dict(zip(wanted, _general_vjp(op, inputs, wanted, seeds), strict=True))
    return [
        [found.get((i, j)) if flags[i, j] else None for j in range(len(group))]
        for i, group in enumerate(inputs)
    ]


def _general_vjp(
    op: Op, inputs: Groups, wanted: Sequence[tuple[int, int]], seeds: Sequence[Any]
) -> list[Value]:
    target, operation = current(), op.operation
    assert isinstance(target, IRBuilder)
    if not op.has_vjp or isinstance(op, ParameterOp):
        raise IRError("has no Vjp rule", op.op_name)

    def body(*primals: Value) -> tuple[list[Value], list[Any]]:
        given = [list(group) for group in inputs]
        copies = {}
        for (i, j), primal in zip(wanted, primals, strict=True):
            copies[ir_of(given[i][j])], given[i][j] = primal.ir, primal
        operands = []
        present = (group for group in given if any(x is not None for x in group))
        for operand, group in zip(operation.operands, present, strict=False):
            is_vector = isinstance(target.facts[operand], Vector)
            operands.append(ir_of(builtin.combine(group) if is_vector else group[0]))
        captures = list(inputs[len(operation.operands) :])
        copy = structure.clone(
            operation, {x.ir: copies.get(x.ir, x.ir) for g in captures for x in g}
        )
        for i, operand in enumerate(operands):
            copy.operands[i] = operand
        Analysis(target).operation(copy)
        results: list[Value] = []
        for result in map(target.facts.__getitem__, copy.results):
            results += builtin.split(result) if isinstance(result, Vector) else [result]
        if len(seeds) > len(results):
            raise IRError(f"has {len(results)} results, but out_grads has {len(seeds)}", op.op_name)
        pairs = zip(results, seeds, strict=False)
        return results, [checked(x, seed) if is_differentiable(x) else None for x, seed in pairs]

    return pullback(body, [inputs[i][j] for i, j in wanted])[1]


def _stack_vjp(op: TuplePushOp | TuplePopOp, seeds: Sequence[Any]) -> dict[Any, Value]:
    """A pop pushes its cotangents on the adjoint stack, and a push pops them."""
    target, stack = current(), stack_of(op.operation)
    assert isinstance(target, IRBuilder)
    with structure.after_definition(stack):
        adjoint = target.once(("adjoint", stack), cf.stack_create)
    if isinstance(op, TuplePopOp):
        pairs = zip(op.outputs, seeds, strict=True)
        floats = [(x, seed) for x, seed in pairs if is_differentiable(x)]
        cf.tuple_push(
            adjoint[1], [zeros_like(x) if s is None else checked(x, s) for x, s in floats]
        )
        return {}
    pushed = {(i + 1, 0): x for i, x in enumerate(op.inputs) if is_differentiable(x)}
    return dict(zip(pushed, pop_cotangents(adjoint, list(pushed.values()), False), strict=True))
