"""The fields of a declaration: what its annotations say about operands, attributes and results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.attributes import ATTRIBUTE_KINDS, AttributeKind
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Extent, Symbolic, provably
from pyir.dialects_td.core.promotion import as_tensor
from pyir.dialects_td.core.registry import builtin, pd
from pyir.dialects_td.core.values import (
    MOST_TRACKED_ELEMENTS,
    Array,
    SelectedRows,
    Tensor,
    Value,
    Vector,
)

T = TypeVar("T")
REQUIRED: Any = object()


@dataclass(frozen=True)
class OperandKind:
    """`read` gives what rules see, or raises `TypeError`. `emit` makes an operand of that."""

    description: str
    read: Callable[[Any], Any]
    emit: Callable[[Any], Any] = lambda value: value
    is_variadic: bool = False
    is_setting: bool = False  # Such an operand never has a gradient.
    convert: Callable[[Any], Any] = lambda value: value  # What a builder does to its argument.


def _instance_of(kind: Any) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value

    return read


def _members_of(kind: Any) -> Callable[[Any], Any]:
    def read(values: Any) -> Any:
        members = values.members if isinstance(values, Vector) else values
        return tuple(map(_instance_of(kind), _instance_of(list | tuple)(members)))

    return read


def _to_tensor(value: Any) -> Any:
    return value if value is None or isinstance(value, Value) else as_tensor(value)


def _to_tensors(values: Any) -> Any:
    return list(map(_to_tensor, values)) if isinstance(values, list | tuple) else values


def _to_python(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_to_python, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _setting(description: str, read: Any, emit: Any, has_gradient: bool = False) -> OperandKind:
    return OperandKind(description, read, emit, is_setting=not has_gradient, convert=_to_python)


def _read_integers(value: Any) -> tuple[Extent, ...]:
    if isinstance(value, Tensor):
        if value.is_float:
            raise TypeError
        if value.contents is None:
            limit = MOST_TRACKED_ELEMENTS
            raise Unsupported(f"a list of integers needs a static length of at most {limit}")
        return tuple(value.contents.flat)
    if isinstance(value, int | Symbolic):
        return (value,)
    members = value.members if isinstance(value, Vector) else value
    return tuple(map(_read_integer, members))


def _read_integer(value: Any) -> Extent:
    if isinstance(value, Tensor) and value.constant is not None:
        return int(value.constant)  # Paddle sometimes stores a constant axis as a float.
    if not isinstance(value, int | Symbolic | Tensor) or len(found := _read_integers(value)) != 1:
        raise TypeError
    return found[0]


def _read_number(value: Any) -> "float | Tensor":
    if isinstance(value, Tensor) and provably(value.size == 1):
        return value if value.constant is None else value.constant
    return _instance_of(int | float)(value)


def _emit_integer(extent: Extent) -> Tensor:
    return current().integer(extent)


def _emit_integers(numbers: Sequence[Extent]) -> Tensor:
    return current().integers(numbers)


def _emit_number(number: float) -> Tensor:
    dtype = dtypes.INT64 if isinstance(number, int) else dtypes.FLOAT64
    return pd.full(shape=(1,), value=number, dtype=dtype)


def _emit_vector(members: Sequence[Value]) -> Vector:
    return builtin.combine(members)


# Paddle passes many settings as operands. Rules see them as constants where they are known, and as
# symbolic or run-time values where they are not.
Int: TypeAlias = Annotated[int | Symbolic, _setting("an integer", _read_integer, _emit_integer)]
Ints: TypeAlias = Annotated[
    tuple[int | Symbolic, ...], _setting("a list of integers", _read_integers, _emit_integers)
]
Number: TypeAlias = Annotated[
    float | Tensor, _setting("a number", _read_number, _emit_number, has_gradient=True)
]
Tensors: TypeAlias = Annotated[
    tuple[Tensor, ...],
    OperandKind("a vector of tensors", _members_of(Tensor), _emit_vector, convert=_to_tensors),
]
Summands: TypeAlias = Annotated[
    tuple[Tensor | SelectedRows, ...],
    OperandKind(
        "a vector of tensors or selected rows",
        _members_of(Tensor | SelectedRows),
        _emit_vector,
        convert=_to_tensors,
    ),
]
Arrays: TypeAlias = Annotated[
    tuple[Array, ...], OperandKind("a vector of arrays", _members_of(Array), _emit_vector)
]
Variadic: TypeAlias = Annotated[
    tuple[Value, ...],
    OperandKind("values", _members_of(Value), is_variadic=True, convert=_to_tensors),
]
VariadicTensors: TypeAlias = Annotated[
    tuple[Tensor, ...], OperandKind("tensors", _members_of(Tensor), is_variadic=True)
]
Result: TypeAlias = Annotated[T, "result"]
Results: TypeAlias = Annotated[tuple[Value, ...], "results"]
Region: TypeAlias = Annotated[ir.Block, "region"]


@dataclass(frozen=True)
class Field:
    name: str
    role: Literal["operand", "attribute", "result", "region"]
    description: str
    default: Any = REQUIRED
    is_optional: bool = False
    is_variadic: bool = False
    kind: Any = None
    choices: tuple[str, ...] = ()

    def convert(self, given: Any) -> Any:
        """Turn a builder's numbers and NumPy arrays into what the field takes."""
        if self.role == "operand":
            return self.kind.convert(given)
        given = _to_python(given)
        is_list = self.kind is ATTRIBUTE_KINDS[tuple[int, ...]] and self.name in ("axis", "axes")
        return [given] if is_list and isinstance(given, int) else given

    def accept(self, given: Any) -> Any:
        """Check an operand or an attribute, and return it as rules see it."""
        if given is REQUIRED:
            raise IRError(f"the {self.role} {self.name} is missing")
        if given is None and self.is_optional:
            return None
        try:
            value = self.kind.read(given) if self.role == "operand" else self.kind.normalise(given)
        except TypeError:
            raise IRError(f"{self.name} must be {self.description}, not {given!r}") from None
        if self.choices and value not in self.choices:
            raise Unsupported(f"{self.name} must be {' or '.join(self.choices)}, not {value!r}")
        return value


def parse_field(name: str, annotation: Any, default: Any) -> Field:
    is_optional = get_origin(annotation) in (Union, UnionType) and NoneType in get_args(annotation)
    if is_optional:
        annotation, default = get_args(annotation)[0], None
    marker = annotation.__metadata__[0] if get_origin(annotation) is Annotated else None
    if marker == "region":
        return Field(name, "region", "one block")
    if marker == "results":
        return Field(name, "result", "values", is_variadic=True)
    if marker == "result":
        return Field(name, "result", _describe(get_args(annotation)[0]))
    if isinstance(annotation, type) and issubclass(annotation, Value):
        convert = _to_tensor if annotation is Tensor else _to_python
        marker = OperandKind(_describe(annotation), _instance_of(annotation), convert=convert)
    if isinstance(marker, OperandKind):
        variadic = marker.is_variadic
        return Field(name, "operand", marker.description, default, is_optional, variadic, marker)
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    kind: AttributeKind = ATTRIBUTE_KINDS[str if choices else annotation]
    return Field(name, "attribute", kind.description, default, is_optional, False, kind, choices)


def _describe(kind: type) -> str:
    if kind is SelectedRows:
        return "selected rows"
    name = kind.__name__.lower()
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"
