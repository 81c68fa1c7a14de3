"""What a Vjp rule may answer besides a dense cotangent, and how cotangents are summed.

No cotangent is `None`. That of an array is an array, with holes for the items that have none. That
of a tensor may be selected rows, and stays so while only others of that kind are added.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce, wraps
from typing import Any, TypeVar, cast

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import as_tensor
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import full, reshape, same_shape, widen
from pyir.dialects_td.core.values import Array, SelectedRows, Tensor, Value

# A long sum adds this many terms one after the other.
BLOCK = 32

Rule = TypeVar("Rule", bound=Callable[..., Any])


@dataclass(frozen=True)
class Sparse:
    """A cotangent that touches part of a value. `add_to` adds it to a sum, which may be wider."""

    add_to: Callable[[Any], Value]


@dataclass(frozen=True)
class Conditional:
    """A cotangent that a run may lack. It then holds zeros."""

    cotangent: Tensor
    is_present: Tensor


def holomorphic(rule: Rule) -> Rule:
    """Extend the Vjp rule of a real function to its analytic continuation.

    As in Paddle, the cotangent of x + iy is that of x plus i times that of y. So it is multiplied
    by the conjugate of the derivative.
    """

    @wraps(rule)
    def extended(op: Any, dout: Tensor, *others: None) -> Any:
        if not dout.is_complex:
            return rule(op, dout, *others)
        answers = rule(op, pd.conj(dout), *others)
        return {name: lambda x=answer: pd.conj(x()) for name, answer in answers.items()}

    return cast(Rule, extended)


def zeros_like(value: Value) -> Value:
    if isinstance(value, Array):
        return pd.create_array(dtype=value.dtype, like=[value])
    assert isinstance(value, Tensor)
    return full(value.shape, 0, value.dtype)


def shaped_like(primal: Value, cotangent: Value) -> Value:
    """A cotangent has its primal's extents, though inference alone may be unable to prove it."""
    if not isinstance(primal, Tensor) or not isinstance(cotangent, Tensor):
        return cotangent
    alias = Tensor(cotangent.dtype, primal.shape)
    alias.ir = cotangent.ir
    return alias


def checked(primal: Value, cotangent: Any) -> Any:
    """A cotangent that a user's code gave, once it is known to fit its primal."""
    if not isinstance(primal, Tensor) or isinstance(cotangent, Sparse | None):
        return cotangent
    cotangent = as_tensor(cotangent)
    adapts = cotangent.is_weak and (primal.is_complex or not cotangent.is_complex)
    if cotangent.dtype != primal.dtype and not adapts:
        raise IRError(f"the cotangent of {primal.type} cannot be {cotangent.type}")
    same_shape(cotangent.shape, primal.shape, "a cotangent and its value")
    return reshape(cotangent.astype(primal.dtype), primal.shape)


def sum_dtype(dtype: DType) -> DType:
    return dtypes.FLOAT32 if dtype.itemsize < 4 else dtype


def densify(cotangent: Value) -> Value:
    return prim.to_dense(cotangent) if isinstance(cotangent, SelectedRows) else cotangent


@dataclass(frozen=True)
class Total:
    """A sum so far. Blocks of terms are added in pairs, and half-precision ones in f32."""

    parts: tuple[Value, ...] = ()
    count: int = 0

    def plus(self, term: Value) -> "Total":
        parts = [*self.parts, term]
        merges, count = int(self.count % BLOCK > 0), self.count + 1
        while count % (2 * BLOCK) == 0:
            merges, count = merges + 1, count // 2
        for _ in range(merges):
            parts[-2:] = [_add(*parts[-2:])]
        return Total(tuple(parts), self.count + 1)

    def value(self) -> Value:
        return reduce(_add, self.parts[::-1])


def _add(a: Value, b: Value) -> Value:
    pair: list[Any] = [a, b]
    if isinstance(a, Array):
        return pd.add_n_array(pair)
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return widen(a) + widen(b)
    return pd.add_n(pair if pair[0].dtype == pair[1].dtype else list(map(_widened, pair)))


def _widened(x: Tensor | SelectedRows) -> Tensor | SelectedRows:
    if isinstance(x, Tensor):
        return widen(x)
    rows, values = prim.unpack_rows(x)
    return prim.selected_rows(rows, widen(values), x.shape[0])
