"""The signature and the docstring of an op's builder, derived from its fields."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, Signature
from keyword import iskeyword
from typing import Any

import numpy as np

from pyir.dialects_td.core.fields import REQUIRED, Field


class Source(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


# Python wants a default for every parameter that follows one with a default.
NO_DEFAULT = Source("<required>")


def signature(
    arguments: Sequence[Field], defaults: Mapping[str, Any], returns: str, takes_like: bool
) -> Signature:
    parameters: list[Parameter] = []
    missing: Any = Parameter.empty
    for field in arguments:
        default, annotation = defaults.get(field.name, field.default), field.annotation
        if default is REQUIRED:
            default = missing
        else:
            default = default.name if isinstance(default, np.dtype) else default
            annotation, missing = f"{annotation} | None", NO_DEFAULT
        name = f"{field.name}_" if iskeyword(field.name) else field.name
        parameters.append(_parameter(name, annotation, default))
    if takes_like:
        parameters.append(_parameter("like", "Sequence[Value]", (), is_positional=False))
    return Signature(parameters, return_annotation=Source(returns))


def _parameter(name: str, annotation: str, default: Any, is_positional: bool = True) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY
    return Parameter(name, kind, default=default, annotation=Source(annotation))


def result_annotation(results: Sequence[Field], unpacks_vectors: bool) -> str:
    if any(field.is_variadic for field in results):
        return "tuple[Any, ...]"
    # Only the rule knows the class of a `Result[Value]`.
    special = {"Value": "Any", "Vector": "list[Tensor]" if unpacks_vectors else "Vector"}
    types = [special.get(field.annotation, field.annotation) for field in results]
    return types[0] if len(types) == 1 else f"tuple[{', '.join(types) or '()'}]"


def docstring(summary: str, op_name: str, results: Sequence[Field]) -> str:
    names = ", ".join(field.name for field in results)
    returns = f", and returns ({names})" if len(results) > 1 else ""
    return f"{summary}\n\nBuilds `{op_name}`{returns}.".lstrip()
