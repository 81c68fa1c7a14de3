"""What a Vjp rule may answer besides a dense cotangent, and how cotangents are summed.

Zero is `None`. The cotangent of an array is an array whose missing items are zero. That of a tensor
may be selected rows, and stays so while only others of that kind are added.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dialects_td.registry import pd, prim
from dialects_td.tensors import full
from dialects_td.values import Array, SelectedRows, Tensor, Value


@dataclass(frozen=True)
class Sparse:
    """A cotangent that touches part of a value. `add_to` adds it to a running sum."""

    add_to: Callable[[Any], Value]


def zeros_like(value: Value) -> Value:
    if isinstance(value, Array):
        return pd.create_array(dtype=value.dtype, like=[value])
    assert isinstance(value, Tensor)
    return full(value.shape, 0, value.dtype)


def densify(cotangent: Value) -> Value:
    return prim.to_dense(cotangent) if isinstance(cotangent, SelectedRows) else cotangent


def accumulate(primal: Value, total: Value | None, cotangent: Value | Sparse) -> Value:
    """Add `cotangent` to `total`, the sum so far for `primal`."""
    if isinstance(cotangent, Sparse):
        return cotangent.add_to(zeros_like(primal) if total is None else densify(total))
    if total is None:
        return cotangent
    if isinstance(total, Array):
        return pd.add_n_array([total, cotangent])
    is_dense = isinstance(total, Tensor) and isinstance(cotangent, Tensor)
    return pd.add(total, cotangent) if is_dense else pd.add_n([total, cotangent])
