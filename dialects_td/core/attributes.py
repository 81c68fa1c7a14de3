"""How the Python types of a declaration's attributes are checked and stored in MLIR."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import DType


@dataclass(frozen=True)
class AttributeKind:
    """`normalise` raises `TypeError` for a value of another kind."""

    description: str
    normalise: Callable[[Any], Any]
    to_mlir: Callable[[Any], ir.Attribute]


def _instance(accepted: Any, convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def normalise(value: Any) -> Any:
        if not isinstance(value, accepted):
            raise TypeError
        return convert(value)

    return normalise


def _int64(number: Any) -> int:
    if not -(2**63) <= number < 2**63:
        raise TypeError
    return int(number)


def _sequence(element: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return _instance(list | tuple | range, lambda values: tuple(map(element, values)))


def _dtype(value: Any) -> DType:
    if isinstance(value, np.dtype) and value in dtypes.MLIR_NAMES:
        return value
    return dtypes.dtype_named(value if isinstance(value, str) else np.dtype(value).name)


def _number_to_mlir(number: float) -> ir.Attribute:
    if isinstance(number, int):
        return ir.IntegerAttr.get(dtypes.to_mlir(dtypes.INT64), number)
    return ir.FloatAttr.get_f64(number)


def _numbers_to_mlir(numbers: tuple[float, ...]) -> ir.Attribute:
    are_integers = all(isinstance(number, int) for number in numbers)
    return (ir.DenseI64ArrayAttr if are_integers else ir.DenseF64ArrayAttr).get(list(numbers))


_integer = _instance(Integral, _int64)
# An integer stays one, since a float cannot hold every int64.
_number = _instance(Real, lambda x: _int64(x) if isinstance(x, Integral) else float(x))

ATTRIBUTE_KINDS: dict[Any, AttributeKind] = {
    bool: AttributeKind("a bool", _instance(bool, bool), ir.BoolAttr.get),
    int: AttributeKind("an integer", _integer, _number_to_mlir),
    float: AttributeKind("a number", _number, _number_to_mlir),
    str: AttributeKind("a string", _instance(str, str), ir.StringAttr.get),
    DType: AttributeKind("a dtype", _dtype, lambda dtype: ir.TypeAttr.get(dtypes.to_mlir(dtype))),
    tuple[int, ...]: AttributeKind("a list of integers", _sequence(_integer), _numbers_to_mlir),
    tuple[float, ...]: AttributeKind("a list of numbers", _sequence(_number), _numbers_to_mlir),
}


def from_mlir(attribute: ir.Attribute) -> Any:
    """The Python value of an attribute, or the attribute itself if it has none."""
    if isinstance(attribute, ir.BoolAttr | ir.IntegerAttr | ir.FloatAttr | ir.StringAttr):
        return attribute.value
    if isinstance(attribute, ir.TypeAttr):
        return dtypes.from_mlir(attribute.value)
    if isinstance(attribute, ir.DenseI64ArrayAttr | ir.DenseI32ArrayAttr | ir.DenseF64ArrayAttr):
        return tuple(attribute)
    if isinstance(attribute, ir.ArrayAttr):
        return tuple(map(from_mlir, attribute))
    return attribute
