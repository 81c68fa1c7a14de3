"""Reverse-mode differentiation of whole programs."""

from collections.abc import Container, Sequence

from iree.compiler import ir

from dialects_td import function, structure
from dialects_td.analysis import analyse
from dialects_td.builder import IRBuilder, inside
from dialects_td.errors import IRError
from dialects_td.ops.builtin import ParameterOp
from dialects_td.tensors import full, reshape, same_shape
from dialects_td.values import Tensor, is_differentiable, of_type
from pyir.autodiff.activity import Activity
from pyir.autodiff.backward import Backward, Sums
from pyir.autodiff.control_flow import count_trips
from pyir.autodiff.saving import save_forward_values
from pyir.boundary import in_mlir
from pyir.passes.cleanup import cleanup
from pyir.passes.decompose import decompose_for_vjp
from pyir.program import Program


def vjp(program: Program, wrt: Sequence[str] | str | None = None) -> Program:
    """The program that also computes gradients for the inputs and parameters named in `wrt`.

    It takes the inputs, then a cotangent for each float output. It returns the outputs, then a
    gradient for each name in `wrt`, which defaults to the float inputs.
    """
    backward = program.copy()
    with in_mlir():
        differentiate(backward.module, [wrt] if isinstance(wrt, str) else wrt)
    return backward


def differentiate(
    module: ir.Module, wrt: Sequence[str] | None = None, seeded: Container[str] | None = None
) -> None:
    """Append the backward pass, for the float inputs.

    `wrt` names other inputs and parameters. With `seeded`, only the cotangents that it names become
    inputs, and the others are ones.
    """
    body = function.body_of(module)
    inputs, outputs = function.input_names(module), function.output_names(module)
    parameter_types = {name: value.type for name, value in _parameters(body).items()}
    if wrt is None:
        pairs = zip(inputs, body.arguments, strict=True)
        wrt = [name for name, value in pairs if is_differentiable(of_type(value.type))]
    decompose_for_vjp(module)
    count_trips(module)
    sources = _sources(module, wrt, parameter_types)

    target = analyse(module, IRBuilder(simplifies=True))
    backward = Backward(target, Activity(body, sources, target))
    last, sums = structure.terminator(body), Sums()
    with target, inside(body):
        for name, value in zip(outputs, last.operands, strict=True):
            output, seed = target.facts[value], _gradient_name(name, inputs)
            if not isinstance(output, Tensor) or not output.is_float:
                continue
            if seeded is None or seed in seeded:
                inputs.append(seed)
                cotangent = _add_cotangent_input(body, seed, output, target)
            else:
                cotangent = full(output.shape, 1, output.dtype)
            if output in backward.activity:
                sums.add(output, cotangent)
        backward.reverse(body, sums)
        gradients = [sums.dense(target.facts[source]).ir for source in sources]
    structure.recreate(last, [*last.operands, *gradients])
    for name in wrt:
        outputs.append(_gradient_name(name, outputs))
    function.set_names(module, inputs, outputs)

    for forward, start in backward.reversed_regions:
        save_forward_values(forward, start.block)
        start.erase()
    cleanup(module)
    analyse(module, IRBuilder())


def _parameters(body: ir.Block) -> dict[str, ir.Value]:
    found = (op for op in structure.walk(body) if op.name == ParameterOp.op_name)
    return {op.opview.parameter_name: op.result for op in found}


def _sources(module: ir.Module, wrt: Sequence[str], types: dict[str, ir.Type]) -> list[ir.Value]:
    """The value for each name. A parameter gets one read, at the start, also if it is unused."""
    body = function.body_of(module)
    named = dict(zip(function.input_names(module), body.arguments, strict=True))
    reads = [op for op in structure.walk(body) if op.name == ParameterOp.op_name]
    parameters = {}
    with ir.InsertionPoint(body.operations[0]):
        for name in (name for name in types if name in wrt):
            with ir.Location.name(name):
                parameters[name] = ParameterOp.create(
                    {}, {"parameter_name": name}, [types[name]]
                ).result
    for read in reads:
        if read.opview.parameter_name in parameters:
            read.result.replace_all_uses_with(parameters[read.opview.parameter_name])

    for name in wrt:
        if name not in named and name not in parameters:
            known = ", ".join([*named, *list(types)[:8], *["..."] * (len(types) > 8)])
            raise IRError(f"{name!r} is not an input or a parameter; the program has {known}")
        if not is_differentiable(of_type((value := (parameters | named)[name]).type)):
            raise IRError(f"cannot differentiate by {name!r}, which is {value.type}")
    named = parameters | named
    return [named[name] for name in wrt]


def _gradient_name(name: str, taken: Sequence[str]) -> str:
    candidates = (f"{name}_grad{n if n > 1 else ''}" for n in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _add_cotangent_input(body: ir.Block, name: str, output: Tensor, target: IRBuilder) -> Tensor:
    cotangent = of_type(output.type)
    assert isinstance(cotangent, Tensor)
    target.bind([body.add_argument(output.type, ir.Location.name(name))], [cotangent])
    same_shape(cotangent.shape, output.shape, f"the cotangent {name} and its output")
    return reshape(cotangent, output.shape)
