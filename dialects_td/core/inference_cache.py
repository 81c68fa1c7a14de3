"""Remembers what inference found, so that equal ops on equal facts are worked out once.

That serves a layer that a model repeats, and an op that one pass after another analyses. A key
holds all that a shape rule can see, so no change to a program can make an entry wrong.
"""

import struct
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core import context, values
from pyir.dialects_td.core.extents import Symbolic, leaves
from pyir.dialects_td.core.values import Tensor, Value, Vector

_RESULTS: dict[Hashable, list[Tensor]] = context.temporary_dict()
_INPUTS: dict[tuple[ir.Value, ir.Type], Tensor] = context.temporary_dict()

_EXACT = frozenset({int, Symbolic})  # These are their own keys.
_bits = struct.Struct("d").pack


def key_of(x: Any) -> Hashable:
    """Equal for operands or settings that rules cannot tell apart, which 0.0 and -0.0 are not."""
    kind = type(x)
    if kind is Tensor:
        contents = None if x.contents is None else key_of(tuple(x.contents.flat))
        return x.dtype, x.shape, x.is_weak, contents
    if kind is tuple:
        return x if _EXACT.issuperset(map(type, x)) else tuple(map(key_of, x))
    if kind is Vector:
        return Vector, key_of(x.members)
    if isinstance(x, float):
        return _bits(x)
    # The facts about arrays and stacks change, so nothing equals them.
    return object() if isinstance(x, Value) else x


def remembered(key: Hashable, infer: Callable[[Any], list[Value]], op: Any) -> list[Value]:
    """New values with the facts that `infer(op)` gives."""
    if (known := _RESULTS.get(key)) is not None:
        return [tensor.clone() for tensor in known]
    results = infer(op)
    tensors = [x for x in results if type(x) is Tensor]
    if len(tensors) == len(results) and not _read_themselves(tensors):
        _RESULTS[key] = [tensor.clone() for tensor in tensors]
    return results


def of_input(argument: ir.Value) -> Value:
    """The facts about an input. Each analysis gets the same open extents, so keys match."""
    if (known := _INPUTS.get((argument, argument.type))) is None:
        value = values.of_type(argument.type)
        if isinstance(value, Tensor):
            _INPUTS[argument, argument.type] = value.clone()
        return value
    tensor = known.clone()
    for leaf in _leaves(tensor):
        leaf.source = tensor
    return tensor


def _read_themselves(tensors: Sequence[Tensor]) -> bool:
    """Then the facts depend on the data, which two equal ops need not share."""
    return any(leaf.source is y for x in tensors for leaf in _leaves(x) for y in tensors)


def _leaves(x: Tensor) -> list[Any]:
    known = x.shape if x.contents is None or x.is_float else x.contents.flat
    return [leaf for extent in known if type(extent) is not int for leaf in leaves(extent)]
