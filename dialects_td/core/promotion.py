"""How numbers and NumPy arrays become tensors, and how operands find a common dtype.

A *weak* tensor stands for a Python number: it takes the dtype of what it meets.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Symbolic, bounds, is_predicate
from pyir.dialects_td.core.tensors import check
from pyir.dialects_td.core.values import Tensor, require_no_lost_part, scalar

_DEFAULTS = (dtypes.BOOL, dtypes.INT64, dtypes.FLOAT64)


def is_weak(x: Any) -> bool:
    if isinstance(x, Tensor):
        return x.is_weak
    return isinstance(x, (int, float, Symbolic)) or type(x) is complex


def _kind(x: Any) -> int:
    """The place of its dtype in `_DEFAULTS`."""
    if isinstance(x, Tensor):
        return 2 if x.is_float else int(x.dtype != dtypes.BOOL)
    return 2 if isinstance(x, (float, complex)) else int(not is_predicate(x))


def _is_complex(x: Any) -> bool:
    return x.is_complex if isinstance(x, Tensor) else isinstance(x, complex)


def promote(*operands: Any, to_float: bool = False, widens: bool = False) -> list[Tensor]:
    """Give the operands one dtype: the widest of the highest kind that is not weak.

    A weak complex number makes floats complex, at their precision.
    It is an error if that dtype does not hold a weak integer, unless it `widens` to int64.
    """
    if not to_float and _are_alike(operands):
        return list(operands)
    given = [x if is_weak(x) or isinstance(x, Tensor) else _constant(x) for x in operands]
    kind = 2 if to_float else max(map(_kind, given))
    strong = {x.dtype for x in given if not is_weak(x) and _kind(x) == kind}
    dtype = widest(strong) if strong else _DEFAULTS[kind]
    if kind == 2 and not dtypes.is_complex(dtype) and any(map(_is_complex, given)):
        dtype = dtypes.complex_of(widest({dtype, dtypes.FLOAT32}))
    if widens and not all(holds(dtype, x) for x in given):
        dtype = dtypes.INT64
    promoted = []
    for x in given:
        if not isinstance(x, Tensor) or x.dtype != dtype:
            x = converted(x, dtype)
            x.is_weak = not strong and dtype != dtypes.BOOL
        promoted.append(x)
    return promoted


def _are_alike(operands: Sequence[Any]) -> bool:
    """The usual case: tensors of one dtype, none of them weak."""
    for x in operands:
        if not isinstance(x, Tensor) or x.is_weak or x.dtype != operands[0].dtype:
            return False
    return True


def holds(dtype: DType, x: Any) -> bool:
    """False if x is a weak integer that may be outside the range of an integer `dtype`."""
    if dtype.kind not in "iu" or not is_weak(x) or _kind(x) != 1:
        return True
    if dtype == dtypes.INT64 and not isinstance(x, int):
        return True
    known = [x] if not isinstance(x, Tensor) else None if x.contents is None else x.contents.flat
    held = np.iinfo(dtype)
    return known is not None and all(
        held.min <= low and high <= held.max for low, high in map(bounds, known)
    )


def converted(x: Any, dtype: DType) -> Tensor:
    """A number or a tensor in `dtype`. A weak integer must fit, where a cast would wrap it."""
    if not holds(dtype, x):
        if isinstance(x, int):
            raise IRError(f"the number {x} does not fit {dtype}; convert the tensor with astype")
        x, held = as_tensor(x), np.iinfo(dtype)
        check((x >= held.min) & (x <= held.max), f"a Python number does not fit {dtype}")
    if isinstance(x, Tensor):
        require_no_lost_part(x, dtype)
        return x.astype(dtype)
    is_huge = isinstance(x, int) and not holds(dtypes.INT64, x)
    return scalar(float(x) if is_huge else x, dtype)


def as_tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else promote(x)[0]


def widest(choices: set[DType]) -> DType:
    if len(choices) == 1:
        return next(iter(choices))
    if all(dtypes.is_float(x) and x.itemsize == 2 for x in choices):
        return dtypes.FLOAT32  # Neither float16 nor bfloat16 holds the other.
    return np.result_type(*choices)


def _constant(x: Any) -> Tensor:
    if not isinstance(x, np.ndarray | np.generic | list | tuple):
        raise IRError(f"needs a tensor, a NumPy array or a number, not {x!r}")
    array = np.asarray(x)
    dtypes.dtype_named(array.dtype.name)
    return current().constant(array)
