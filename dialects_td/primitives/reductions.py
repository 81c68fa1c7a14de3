"""The reduction over axes."""

import math
from collections.abc import Sequence

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Cotangents, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape, provably
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    broadcast_to,
    conj,
    reduce,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, as_contents


class ReduceOp(PrimOp, name="reduce"):
    """Reduces `axes` to extent 1. The elements that tie for a max or a min share its gradient."""

    x: Tensor
    axes: tuple[int, ...]
    kind: ReductionKind
    out: Result[Tensor]

    def infer(self) -> Tensor:
        x = self.x
        if list(self.axes) != sorted(set(self.axes) & set(range(x.rank))):
            raise IRError(f"axes must be rising axes of {x.type}, not {list(self.axes)}")
        shape = kept_shape(x, self.axes)
        if self.kind in ("sum", "prod") and x.dtype == dtypes.INT64 and x.contents is not None:
            known = getattr(x.contents, self.kind)(self.axes, keepdims=True)
            return Tensor(x.dtype, shape, as_contents(known))
        return Tensor(x.dtype, shape)

    def simplify(self) -> Tensor | None:
        return self.x if all(provably(self.x.shape[axis] == 1) for axis in self.axes) else None

    def vjp(self, dout: Tensor) -> Cotangents:
        x = self.x
        if self.kind == "sum":
            return {"x": lambda: broadcast_to(dout, x.shape)}
        if self.kind == "prod":
            return {"x": lambda: dout * conj(self._product_of_others())}
        return {"x": lambda: split_among_ties(dout, x.equals(self.out) | x.differs(x), self.axes)}

    def _product_of_others(self) -> Tensor:
        """Divides by no zero. Exact to the second order, since two zeros are kept apart."""
        x, axes = self.x, self.axes
        is_zero = x.equals(0)
        safe = where(is_zero, 1, x)
        flags, zeros = is_zero.astype(x.dtype), where(is_zero, x, 0)
        other_zeros = reduce(flags, "sum", axes) - flags
        the_other_zero = reduce(zeros, "sum", axes) - zeros
        factor = where(other_zeros.equals(0), 1, where(other_zeros.equals(1), the_other_zero, 0))
        return reduce(safe, "prod", axes) / safe * factor


def identity_of(kind: str, dtype: DType) -> float:
    """What a reduction of no elements gives."""
    if kind in ("sum", "prod") or dtype == dtypes.BOOL:
        return int(kind in ("prod", "min"))
    if dtypes.is_float(dtype):
        return -math.inf if kind == "max" else math.inf
    return np.iinfo(dtype).min if kind == "max" else np.iinfo(dtype).max


def kept_shape(x: Tensor, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))


def split_among_ties(dout: Tensor, ties: Tensor, axes: Sequence[int]) -> Tensor:
    """`dout`, divided equally among the elements that tie."""
    count = reduce(ties.astype(widen(dout).dtype), "sum", axes)
    return where(ties, (dout / count.maximum(1)).astype(dout.dtype), 0)
