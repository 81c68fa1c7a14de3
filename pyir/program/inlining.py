"""A program as a part of a traced function."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from iree.compiler import ir
from numpy.typing import NDArray

from pyir.dialects_td.core import dtypes, function, structure, types, values
from pyir.dialects_td.core.analysis import Analysis
from pyir.dialects_td.core.builder import IRBuilder
from pyir.dialects_td.core.current import BUILDER
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import as_tensor, converted
from pyir.dialects_td.core.values import Tensor, Value
from pyir.errors import ArgumentError
from pyir.program.interface import input_specs


@runtime_checkable
class _Trace(Protocol):
    """A builder that makes a program, and collects its weights."""

    parameters: dict[str, NDArray[Any]]


def inline(
    module: ir.Module, parameters: Mapping[str, NDArray[Any]], arguments: Sequence[Any]
) -> list[Value]:
    """The program's parameters join those of the trace, under their own names."""
    if (target := BUILDER.get(None)) is None:
        raise ArgumentError("to run a program, call what pyir.compile(program) returns")
    body, specs = function.body_of(module), input_specs(module)
    if len(arguments) != len(specs):
        raise IRError(f"the program takes {len(specs)} arguments, not {len(arguments)}")
    given: list[Tensor] = []
    for spec, formal, x in zip(specs, body.arguments, map(as_tensor, arguments), strict=True):
        adapts = x.is_weak and (dtypes.is_float(spec.dtype) or not x.is_float)
        given.append(converted(x, spec.dtype) if adapts else x)
        if not types.are_compatible(given[-1].type, formal.type):
            raise IRError(f"the argument {spec.name!r} must be {spec.type}, not {x.type}")
    if not (isinstance(target, IRBuilder) and isinstance(target, _Trace)):
        return [values.of_type(result.type) for result in structure.yielded(body)]
    for name, array in parameters.items():
        if target.parameters.setdefault(name, array) is not array:
            raise IRError(f"two programs have different parameters named {name!r}")
    return Analysis(target).inline(body, given)
