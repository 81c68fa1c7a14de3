"""How the Python types of a declaration's attributes are checked and stored in MLIR."""

import enum
from collections.abc import Callable
from numbers import Integral, Real
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import DType


class Storage(enum.Enum):
    """The MLIR attributes that hold a field."""

    Bool = enum.auto()
    I64 = enum.auto()
    F64 = enum.auto()
    String = enum.auto()
    Type = enum.auto()
    I64Array = enum.auto()
    F64Array = enum.auto()


class AttributeKind(NamedTuple):
    description: str
    annotation: str  # The type of a builder's argument.
    constraint: tuple[Storage, ...]
    read: Callable[[Any], Any]  # Gives what rules see, or raises `TypeError`.
    to_mlir: Callable[[Any], ir.Attribute]


def _bool(value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError
    return value


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str(value)


def _integer(value: Any) -> int:
    # The built-in type comes first, since a test for an abstract one is slow.
    if not (isinstance(value, (int, Integral)) and -(2**63) <= (number := int(value)) < 2**63):
        raise TypeError
    return number


def _number(value: Any) -> float:
    """An integer stays one, since a float cannot hold every int64."""
    if not isinstance(value, float) and isinstance(value, (int, Integral)):
        return _integer(value)
    if not isinstance(value, (float, Real)):
        raise TypeError
    return float(value)


def _sequence(element: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def read(values: Any) -> tuple[Any, ...]:
        if not isinstance(values, (tuple, list, range)):
            raise TypeError
        return tuple(map(element, values))

    return read


def _dtype(value: Any) -> DType:
    if isinstance(value, np.dtype) and value in dtypes.MLIR_NAMES:
        return value
    return dtypes.dtype_named(value if isinstance(value, str) else np.dtype(value).name)


def _dtype_to_mlir(dtype: DType) -> ir.Attribute:
    return ir.TypeAttr.get(dtypes.to_mlir(dtype))


def _number_to_mlir(number: float) -> ir.Attribute:
    if isinstance(number, int):
        return ir.IntegerAttr.get(dtypes.to_mlir(dtypes.INT64), number)
    return ir.FloatAttr.get_f64(number)


def _numbers_to_mlir(numbers: tuple[float, ...]) -> ir.Attribute:
    are_integers = all(isinstance(number, int) for number in numbers)
    return (ir.DenseI64ArrayAttr if are_integers else ir.DenseF64ArrayAttr).get(numbers)


ATTRIBUTE_KINDS: dict[Any, AttributeKind] = {
    bool: AttributeKind("a bool", "bool", (Storage.Bool,), _bool, ir.BoolAttr.get),
    int: AttributeKind("an integer", "Integer", (Storage.I64,), _integer, _number_to_mlir),
    float: AttributeKind("a number", "Real", (Storage.I64, Storage.F64), _number, _number_to_mlir),
    str: AttributeKind("a string", "str", (Storage.String,), _string, ir.StringAttr.get),
    DType: AttributeKind("a dtype", "DTypeLike", (Storage.Type,), _dtype, _dtype_to_mlir),
    tuple[int, ...]: AttributeKind(
        "a list of integers",
        "Integers",
        (Storage.I64Array,),
        _sequence(_integer),
        ir.DenseI64ArrayAttr.get,
    ),
    tuple[float, ...]: AttributeKind(
        "a list of numbers",
        "Reals",
        (Storage.I64Array, Storage.F64Array),
        _sequence(_number),
        _numbers_to_mlir,
    ),
}


def from_mlir(attribute: ir.Attribute) -> Any:
    """The Python value of an attribute, or the attribute itself if it has none."""
    read = _READERS.get(type(attribute))
    return attribute if read is None else read(attribute)


_READERS: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys(
        (ir.BoolAttr, ir.IntegerAttr, ir.FloatAttr, ir.StringAttr), attrgetter("value")
    ),
    **dict.fromkeys((ir.DenseI64ArrayAttr, ir.DenseI32ArrayAttr, ir.DenseF64ArrayAttr), tuple),
    ir.TypeAttr: lambda attribute: dtypes.from_mlir(attribute.value),
    ir.ArrayAttr: lambda attribute: tuple(map(from_mlir, attribute)),
}
