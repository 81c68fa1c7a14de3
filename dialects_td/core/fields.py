"""The fields of a declaration: what its annotations say about operands, attributes and results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.attributes import ATTRIBUTE_KINDS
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
_NUMPY = (np.ndarray, np.generic)


def _unchanged(value: Any) -> Any:
    return value


class OperandKind(NamedTuple):
    description: str
    annotation: str  # The type of a builder's argument.
    constraint: tuple[type[Value], ...]  # What the operand may be in the IR.
    read: Callable[[Any], Any]  # Gives what rules see, or raises `TypeError`.
    emit: Callable[[Any], Any] = _unchanged  # Makes an operand of what rules see.
    convert: Callable[[Any], Any] = _unchanged  # What a builder does to its argument.
    is_variadic: bool = False
    is_setting: bool = False  # Such an operand never has a gradient.


def _instance_of(kind: Any) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value

    return read


def _members_of(kind: Any) -> Callable[[Any], Any]:
    read_member = _instance_of(kind)

    def read(values: Any) -> Any:
        members = values.members if isinstance(values, Vector) else values
        if not isinstance(members, (list, tuple)):
            raise TypeError
        return tuple(map(read_member, members))

    return read


def _to_tensor(value: Any) -> Any:
    return value if value is None or isinstance(value, Value) else as_tensor(value)


def _to_tensors(values: Any) -> Any:
    return list(map(_to_tensor, values)) if isinstance(values, (list, tuple)) else values


def _to_python(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [x if type(x) is int else _to_python(x) for x in value]
    return value.tolist() if isinstance(value, _NUMPY) else value


def _to_number(value: Any) -> Any:
    number = _to_python(value)
    return as_tensor(number) if isinstance(number, complex) else number


def _read_integers(value: Any) -> tuple[Extent, ...]:
    if isinstance(value, Tensor):
        if value.is_float:
            raise TypeError
        if value.contents is None:
            limit = MOST_TRACKED_ELEMENTS
            raise Unsupported(f"a list of integers needs a static length of at most {limit}")
        return tuple(value.contents.flat)
    if isinstance(value, (int, Symbolic)):
        return (value,)
    members = value.members if isinstance(value, Vector) else value
    return tuple(map(_read_integer, members))


def _read_integer(value: Any) -> Extent:
    if isinstance(value, (int, Symbolic)):
        return value
    if isinstance(value, Tensor) and (constant := value.constant) is not None:
        return int(constant)  # Paddle sometimes stores a constant axis as a float.
    if not isinstance(value, Tensor) or len(found := _read_integers(value)) != 1:
        raise TypeError
    return found[0]


def _read_number(value: Any) -> "float | Tensor":
    if isinstance(value, Tensor) and provably(value.size == 1):
        return value if (constant := value.constant) is None else constant
    if not isinstance(value, (int, float)):
        raise TypeError
    return value


def _emit_integer(extent: Extent) -> Tensor:
    return current().integer(extent)


def _emit_integers(numbers: Sequence[Extent]) -> Tensor:
    return current().integers(numbers)


def _emit_number(number: float) -> Tensor:
    dtype = dtypes.INT64 if isinstance(number, int) else dtypes.FLOAT64
    return pd.full(shape=(1,), value=number, dtype=dtype)


def _emit_vector(members: Sequence[Value]) -> Vector:
    return builtin.combine(members)


def _vector(description: str, annotation: str, member: Any) -> OperandKind:
    read = _members_of(member)
    return OperandKind(description, annotation, (Vector,), read, _emit_vector, _to_tensors)


def _variadic(description: str, annotation: str, member: type[Value]) -> OperandKind:
    read = _members_of(member)
    return OperandKind(
        description, annotation, (member,), read, convert=_to_tensors, is_variadic=True
    )


@cache
def _single(kind: type[Value]) -> OperandKind:
    name = kind.__name__.lower()
    description = f"an {name}" if name[0] in "aeiou" else f"a {name}"
    return OperandKind(
        "selected rows" if kind is SelectedRows else description,
        "TensorLike" if kind is Tensor else kind.__name__,
        (kind,),
        _instance_of(kind),
        convert=_to_tensor if kind is Tensor else _to_python,
    )


# Paddle passes many settings as operands. Rules see them as constants where they are known, and as
# symbolic or run-time values where they are not.
_setting = partial(OperandKind, convert=_to_python, is_setting=True)
Int: TypeAlias = Annotated[
    int | Symbolic, _setting("an integer", "IntLike", (Tensor,), _read_integer, _emit_integer)
]
Ints: TypeAlias = Annotated[
    tuple[int | Symbolic, ...],
    _setting("a list of integers", "IntsLike", (Tensor, Vector), _read_integers, _emit_integers),
]
Number: TypeAlias = Annotated[
    float | Tensor,
    OperandKind("a number", "NumberLike", (Tensor,), _read_number, _emit_number, _to_number),
]
Tensors: TypeAlias = Annotated[
    tuple[Tensor, ...], _vector("a vector of tensors", "Sequence[TensorLike]", Tensor)
]
Summands: TypeAlias = Annotated[
    tuple[Tensor | SelectedRows, ...],
    _vector(
        "a vector of tensors or selected rows",
        "Sequence[TensorLike | SelectedRows]",
        Tensor | SelectedRows,
    ),
]
Arrays: TypeAlias = Annotated[
    tuple[Array, ...], _vector("a vector of arrays", "Sequence[Array]", Array)
]
Variadic: TypeAlias = Annotated[
    tuple[Value, ...], _variadic("values", "Sequence[Value | TensorLike]", Value)
]
VariadicTensors: TypeAlias = Annotated[
    tuple[Tensor, ...], _variadic("tensors", "Sequence[TensorLike]", Tensor)
]
Result: TypeAlias = Annotated[T, "result"]
Results: TypeAlias = Annotated[tuple[Value, ...], "results"]
Region: TypeAlias = Annotated[ir.Block, "region"]


@dataclass(eq=False, slots=True)
class Field:
    name: str
    role: Literal["operand", "attribute", "result", "region"]
    description: str
    default: Any = REQUIRED
    is_optional: bool = False
    is_variadic: bool = False
    kind: Any = None
    choices: tuple[str, ...] = ()
    # `convert` and `accept` leave a value of exactly this type as it is, so callers may skip them.
    plain_type: type | None = None

    @property
    def annotation(self) -> str:
        """The type of a builder's argument or result, in the names of `arguments.py`."""
        if self.role == "result":
            return self.kind.constraint[0].__name__
        if self.choices:
            return f"Literal[{', '.join(map(repr, self.choices))}]"
        return "Integer | Integers" if self._is_axes() else self.kind.annotation

    def _is_axes(self) -> bool:
        """Whether a builder takes one integer for the list."""
        return self.name in ("axis", "axes") and self.kind is ATTRIBUTE_KINDS[tuple[int, ...]]

    def convert(self, given: Any) -> Any:
        """Turn a builder's numbers and NumPy arrays into what the field takes."""
        if self.role == "operand":
            return self.kind.convert(given)
        given = _to_python(given)
        return [given] if isinstance(given, int) and self._is_axes() else given

    def accept(self, given: Any) -> Any:
        """Check an operand or an attribute, and return it as rules see it."""
        if given is REQUIRED:
            raise IRError(f"the {self.role} {self.name} is missing")
        if given is None and self.is_optional:
            return None
        try:
            value = self.kind.read(given)
        except TypeError:
            raise IRError(f"{self.name} must be {self.description}, not {given!r}") from None
        if self.choices and value not in self.choices:
            raise Unsupported(f"{self.name} must be {' or '.join(self.choices)}, not {value!r}")
        return value


def parse_field(name: str, annotation: Any, default: Any) -> Field:
    is_optional = NoneType in get_args(annotation) and get_origin(annotation) in (Union, UnionType)
    if is_optional:
        annotation, default = get_args(annotation)[0], None
    marker = getattr(annotation, "__metadata__", [None])[0]
    if marker == "region":
        return Field(name, "region", "one block")
    if marker == "results":
        return Field(name, "result", "values", is_variadic=True, kind=_single(Value))
    if marker == "result":
        held = _single(annotation.__origin__)
        return Field(name, "result", held.description, kind=held)
    if isinstance(marker, OperandKind):
        variadic = marker.is_variadic
        return Field(name, "operand", marker.description, default, is_optional, variadic, marker)
    is_value = isinstance(annotation, type) and issubclass(annotation, Value)
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    kind = _single(annotation) if is_value else ATTRIBUTE_KINDS[str if choices else annotation]
    return Field(
        name,
        "operand" if is_value else "attribute",
        kind.description,
        default,
        is_optional,
        kind=kind,
        choices=choices,
        plain_type=annotation if is_value or annotation in (bool, float, str) else None,
    )
