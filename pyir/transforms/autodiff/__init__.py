"""Reverse-mode differentiation of whole programs."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.declaration import declaration_of
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.tensors import full, reshape, same_shape
from pyir.dialects_td.core.values import Tensor, is_differentiable, of_type
from pyir.dialects_td.primitives.builtin import ParameterOp
from pyir.transforms.autodiff.driver import Seed, append_gradients


def differentiate(
    module: ir.Module,
    wrt: Sequence[str] | None = None,
    seeded: Container[str] | None = None,
    rules: Mapping[str, Callable[..., Any]] | None = None,
    checkpoint: bool = False,
) -> None:
    """Append the backward pass, for the float inputs.

    `wrt` names other inputs and parameters. With `seeded`, only the cotangents that it names become
    inputs, and the others are ones.
    """
    _differentiate(module, wrt, seeded, rules or {}, checkpoint, expands=True)


def add_gradient_ops(
    module: ir.Module, wrt: Sequence[str] | None = None, checkpoint: bool = False
) -> None:
    """Append the backward pass as gradient ops: the first of the two steps of vjp."""
    _differentiate(module, wrt, None, {}, checkpoint, expands=False)


def _differentiate(
    module: ir.Module,
    wrt: Sequence[str] | None,
    seeded: Container[str] | None,
    rules: Mapping[str, Callable[..., Any]],
    checkpoint: bool,
    expands: bool,
) -> None:
    body = function.body_of(module)
    inputs, outputs = function.input_names(module), function.output_names(module)
    named = dict(zip(inputs, body.arguments, strict=True))
    parameter_types = {name: value.type for name, value in _parameters(body).items()}
    if wrt is None:
        wrt = [name for name, value in named.items() if is_differentiable(of_type(value.type))]

    seeds: dict[int, Seed] = {}
    for i, value in enumerate(structure.yielded(body)):
        if is_differentiable(of_type(value.type)):
            name = _gradient_name(outputs[i], inputs)
            if seeded is None or name in seeded:
                inputs.append(name)
                seeds[i] = partial(_add_cotangent_input, body, name)
            else:
                seeds[i] = _ones
    by_declaration = {declaration_of(name): rule for name, rule in rules.items()}
    sources = partial(_sources, body, wrt, named, parameter_types)
    append_gradients(module, sources, seeds, by_declaration, checkpoint, expands)
    for name in wrt:
        outputs.append(_gradient_name(name, outputs))
    function.set_names(module, inputs, outputs)


def _parameters(body: ir.Block) -> dict[str, ir.Value]:
    found = (op for op in structure.walk(body) if op.name == ParameterOp.op_name)
    return {op.opview.parameter_name: op.result for op in found}


def _sources(
    body: ir.Block, wrt: Sequence[str], named: dict[str, ir.Value], types: dict[str, ir.Type]
) -> list[ir.Value]:
    """The value for each name. A parameter gets one read, at the start, also if it is unused."""
    reads = [op for op in structure.walk(body) if op.name == ParameterOp.op_name]
    parameters = {}
    with ir.InsertionPoint(body.operations[0]):
        for name in (name for name in types if name in wrt):
            settings = {"parameter_name": name}
            parameters[name] = ParameterOp.create({}, settings, [types[name]]).result
    for read in reads:
        if read.opview.parameter_name in parameters:
            read.result.replace_all_uses_with(parameters[read.opview.parameter_name])

    for name in wrt:
        if name not in named and name not in parameters:
            known = ", ".join([*named, *list(types)[:8], *(["..."] if len(types) > 8 else [])])
            raise IRError(f"{name!r} is not an input or a parameter; the program has {known}")
        if not is_differentiable(of_type((value := (parameters | named)[name]).type)):
            raise IRError(f"cannot differentiate by {name!r}, which is {value.type}")
    named = parameters | named
    return [named[name] for name in wrt]


def _gradient_name(name: str, taken: Sequence[str]) -> str:
    candidates = (f"{name}_grad{n if n > 1 else ''}" for n in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def _ones(output: Any, target: IRBuilder) -> Tensor:
    return full(output.shape, 1, output.dtype)


def _add_cotangent_input(body: ir.Block, name: str, output: Any, target: IRBuilder) -> Tensor:
    cotangent = of_type(output.type)
    assert isinstance(cotangent, Tensor)
    target.bind([body.add_argument(output.type, ir.Location.current)], [cotangent])
    same_shape(cotangent.shape, output.shape, f"the cotangent {name} and its output")
    return reshape(cotangent, output.shape)
