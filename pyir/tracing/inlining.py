"""A program as a part of a traced function."""

from collections.abc import Sequence
from typing import Any

from pyir.dialects_td.core import dtypes, function, structure, types, values
from pyir.dialects_td.core.analysis import Analysis
from pyir.dialects_td.core.current import BUILDER
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import as_tensor, converted
from pyir.dialects_td.core.values import Tensor, Value
from pyir.errors import ArgumentError
from pyir.program import Program
from pyir.tracing.tracer import Tracer


def inline(program: Program, arguments: Sequence[Any]) -> list[Value]:
    """The program's parameters join those of the trace, under their own names."""
    if (target := BUILDER.get(None)) is None:
        raise ArgumentError("to run a program, call what pyir.compile(program) returns")
    body, specs = function.body_of(program.module), program.signature.inputs
    if len(arguments) != len(specs):
        raise IRError(f"the program takes {len(specs)} arguments, not {len(arguments)}")
    given: list[Tensor] = []
    for spec, formal, x in zip(specs, body.arguments, map(as_tensor, arguments), strict=True):
        adapts = x.is_weak and (dtypes.is_float(spec.dtype) or not x.is_float)
        given.append(converted(x, spec.dtype) if adapts else x)
        if not types.are_compatible(given[-1].type, formal.type):
            raise IRError(f"the argument {spec.name!r} must be {spec.type}, not {x.type}")
    if not isinstance(target, Tracer):
        return [values.of_type(result.type) for result in structure.yielded(body)]
    for name, array in program.parameters.items():
        if target.parameters.setdefault(name, array) is not array:
            raise IRError(f"two programs have different parameters named {name!r}")
    return Analysis(target).inline(body, given)
