"""Every op under Paddle's name, for traced functions, patterns and rules: `pd.relu(x)`.

Arguments are the op's operands and then its attributes, in order or by name. `pd.cf`, `pd.builtin`
and `pd.prim` hold the other dialects.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pyir.dialects_td.ops  # noqa: F401
from pyir.dialects_td.core import registry
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.promotion import as_tensor, promote
from pyir.dialects_td.core.registry import builtin, cf, prim
from pyir.dialects_td.core.values import Array, Tensor
from pyir.dialects_td.primitives.creation import FullOp
from pyir.tracing.control_flow import cond, fori_loop, while_loop

__all__ = ["builtin", "cf", "cond", "fori_loop", "prim", "while_loop"]

ShapeLike = Sequence[Extent | Tensor] | Extent


def __getattr__(name: str) -> Any:
    return getattr(registry.pd, name)


def __dir__() -> list[str]:
    own = (name for name, x in globals().items() if getattr(x, "__module__", "") == __name__)
    return sorted({*__all__, *own, *dir(registry.pd)})


def to_tensor(data: Any, dtype: Any = None) -> Tensor:
    tensor = as_tensor(data)
    return tensor.astype(tensor.dtype if dtype is None else dtype)


def full(shape: ShapeLike, value: Any, dtype: Any = None) -> Tensor:
    """The shape and the value may be known only at run time."""
    if dtype is None:
        dtype = "bool" if isinstance(value, bool) else "float32"
    shape = shape if isinstance(shape, Sequence) else [shape]
    if all(isinstance(n, int) for n in shape) and isinstance(value, int | float):
        return FullOp.build(shape, value, dtype)
    return registry.pd.full_with_tensor(as_tensor(value), shape, dtype)


def zeros(shape: ShapeLike, dtype: Any = "float32") -> Tensor:
    return full(shape, 0, dtype)


def ones(shape: ShapeLike, dtype: Any = "float32") -> Tensor:
    return full(shape, 1, dtype)


def zeros_like(x: Any, dtype: Any = None) -> Tensor:
    return registry.pd.full_like(x, 0, dtype)


def ones_like(x: Any, dtype: Any = None) -> Tensor:
    return registry.pd.full_like(x, 1, dtype)


def arange(start: Any, end: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
    limits = (0, start) if end is None else (start, end)
    return registry.pd.arange(*promote(*limits, step), dtype)


def detach(x: Any) -> Tensor:
    return registry.pd.share_data(x)


def create_array(dtype: Any = "float32", shape: Sequence[int | None] = ()) -> Array:
    """An empty array. A loop that reads it before it writes it needs the `shape` of its items."""
    like = Array(np.dtype(dtype), tuple(shape))
    return registry.pd.create_array(dtype, like=[like])


def array_write(array: Array, x: Any, i: Any = None) -> Array:
    """A new array, with x at `i` or else at the end."""
    index = registry.pd.array_length(array) if i is None else i
    return prim.array_write(array, x, index)
