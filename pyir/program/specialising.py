"""Narrower forms of a program: with inputs of fixed shapes, or with other outputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral

from iree.compiler import ir

from pyir.dialects_td.core import function, structure, types
from pyir.dialects_td.core.declaration import ALIAS
from pyir.dialects_td.core.errors import IRError
from pyir.errors import ArgumentError
from pyir.program.interface import input_specs
from pyir.transforms.cleanup import canonicalize
from pyir.transforms.dead_code import remove_dead_code
from pyir.transforms.ssa import to_ssa


def pin_shapes(module: ir.Module, shapes: Mapping[str, Sequence[int | None]]) -> None:
    """`None` leaves an extent as it is."""
    if unknown := shapes.keys() - set(function.input_names(module)):
        known = ", ".join(function.input_names(module))
        raise ArgumentError(f"{min(unknown)!r} is not an input; the program has {known}")
    arguments = function.body_of(module).arguments
    for spec, argument in zip(input_specs(module), arguments, strict=True):
        shape = tuple(shapes.get(spec.name, spec.shape))
        pairs = list(zip(shape, spec.shape, strict=False))
        fits = all(n is None or (_is_extent(n) and old in (n, None)) for n, old in pairs)
        if not fits or len(shape) != len(spec.shape):
            wanted = replace(spec, shape=shape).type
            raise ArgumentError(f"the input {spec.name!r} is {spec.type}, not {wanted}")
        type = types.tensor_type(spec.dtype, tuple(m if n is None else n for n, m in pairs))
        argument.set_type(types.with_metadata(type, types.metadata_of(argument.type)))
    canonicalize(module)


def _is_extent(number: object) -> bool:
    return isinstance(number, Integral) and 0 <= int(number) < 2**63


def select_outputs(module: ir.Module, names: Sequence[str], text: str) -> None:
    """`text` is the module as it prints, which names the values."""
    body = function.body_of(module)
    inputs, outputs = function.input_names(module), function.output_names(module)
    outer = (x for op in structure.operations(body) for x in op.results)
    known = dict(zip(_printed_names(text), outer, strict=True))
    known |= {name.removeprefix("%"): value for name, value in known.items()}
    for operation in structure.operations(body):
        for key in (ALIAS, "parameter_name"):
            if key in operation.attributes and len(operation.results):
                known[operation.attributes[key].value] = operation.results[0]
    known |= zip(inputs, body.arguments, strict=True)
    known |= zip(outputs, structure.yielded(body), strict=True)
    for name in names:
        if name not in known:
            raise IRError(
                f"no value outside control flow is named {name!r}; name an output"
                f" ({', '.join(outputs)}), or a value as `pyir opt` prints it"
            )
        if not isinstance(known[name].type, ir.RankedTensorType):
            raise IRError(f"an output must be a tensor, but {name!r} is {known[name].type}")
    structure.recreate(structure.terminator(body), [known[name] for name in names])
    function.set_names(module, inputs, names)
    to_ssa(module)
    remove_dead_code(module)


def _printed_names(text: str) -> list[str]:
    """Those of the results outside control flow, in order. Only MLIR's printer knows them."""
    names = []
    for name, count in re.findall(r"(?m)^    (%[^\s:]+)(?::(\d+))? = ", text):
        names += [f"{name}#{i}" for i in range(int(count))] if count else [name]
    return names
