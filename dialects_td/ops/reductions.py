"""Reductions over axes."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from dialects_td import dtypes, extents
from dialects_td.builder import require
from dialects_td.declaration import Cotangents, CustomVjp, ForwardOnly, PrimOp
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.extents import Extent, Shape, provably
from dialects_td.fields import Ints, Result
from dialects_td.ops.elementwise import Unary, float_dtype
from dialects_td.registry import pd
from dialects_td.tensors import axis_of, broadcast_to, mean, reduce, reshape, where, widen
from dialects_td.values import Tensor, as_contents


class ReduceOp(PrimOp, name="reduce"):
    """Reduces `axes` to extent 1. The elements that tie for a max or a min share its gradient."""

    x: Tensor
    axes: tuple[int, ...]
    kind: Literal["sum", "prod", "max", "min"]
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
            return {"x": lambda: dout * self._product_of_others()}
        return {"x": lambda: shared(dout, x.equals(self.out) | x.differs(x), self.axes)}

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


def axes_of(listed: Sequence[Extent], x: Tensor, is_all: bool = False) -> list[int]:
    """No axis at all means every axis."""
    return list(range(x.rank)) if is_all or not listed else [axis_of(a, x.rank) for a in listed]


def kept_shape(x: Tensor, axes: Sequence[int]) -> Shape:
    return tuple(1 if axis in axes else extent for axis, extent in enumerate(x.shape))


def without_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    """Drop axes of extent 1."""
    return reshape(x, [extent for axis, extent in enumerate(x.shape) if axis not in axes])


def real(x: Tensor) -> Tensor:
    """`widen`, for an op whose results an integer dtype could not hold."""
    if not x.is_float:
        raise IRError(f"needs a tensor of floats, not {x.type}")
    return widen(x)


def require_elements(x: Tensor, axes: Sequence[int]) -> None:
    counts = (x.shape[axis] > 0 for axis in axes if axis < x.rank)
    require(extents.all_of(*counts), "cannot reduce an axis of extent 0, in the shape ", x.shape)


def shared(dout: Tensor, ties: Tensor, axes: Sequence[int]) -> Tensor:
    """`dout`, in equal shares for the elements that tie."""
    count = reduce(ties.astype(widen(dout).dtype), "sum", axes)
    return where(ties, (dout / count.maximum(1)).astype(dout.dtype), 0)


class Reduction(Unary):
    axis: Ints = ()
    keepdim: bool = False

    def reduce(self, x: Tensor, kind: str) -> Tensor:
        return reduce(x, kind, axes_of(self.axis, x), self.keepdim)


class SumOp(Reduction, name="sum"):
    """The sum. Bools and int32 are summed as int64, unless `dtype` says otherwise."""

    dtype: DType | None

    def decompose(self) -> Tensor:
        is_promoted = self.x.dtype in (dtypes.BOOL, dtypes.INT32)
        dtype = self.dtype or (dtypes.INT64 if is_promoted else self.x.dtype)
        return self.reduce(widen(self.x.astype(dtype)), "sum").astype(dtype)


class ProdOp(Reduction, name="prod"):
    """The product."""

    reduce_all: bool = False

    def decompose(self) -> Tensor:
        axes = axes_of(self.axis, self.x, self.reduce_all)
        return reduce(widen(self.x), "prod", axes, self.keepdim).astype(self.x.dtype)


class MaxOp(Reduction, name="max"):
    """The largest element."""

    def decompose(self) -> Tensor:
        require_elements(self.x, axes_of(self.axis, self.x))
        return self.reduce(self.x, "max")


class MinOp(Reduction, name="min"):
    """The smallest element."""

    def decompose(self) -> Tensor:
        require_elements(self.x, axes_of(self.axis, self.x))
        return self.reduce(self.x, "min")


class MeanOp(Unary, name="mean", traits=[CustomVjp]):
    """The average."""

    axis: Ints = ()
    keepdim: bool = False

    def decompose(self) -> Tensor:
        return mean(self.x, axes_of(self.axis, self.x), self.keepdim)


class MeanAllOp(Unary, name="mean_all"):
    """The average of all elements."""

    def decompose(self) -> Tensor:
        return mean(self.x, range(self.x.rank), keep=False)


class StaticReduction(Unary):
    axis: tuple[int, ...] = ()
    keepdim: bool = False


class NansumOp(StaticReduction, name="nansum"):
    """The sum of the elements that are not NaN."""

    dtype: DType | None

    def decompose(self) -> Tensor:
        return pd.sum(where(self.x.differs(self.x), 0, self.x), self.axis, self.keepdim, self.dtype)


class AmaxOp(StaticReduction, name="amax"):
    """`max`, over constant axes."""

    def decompose(self) -> Tensor:
        return pd.max(self.x, self.axis, self.keepdim)


class AminOp(StaticReduction, name="amin"):
    """`min`, over constant axes."""

    def decompose(self) -> Tensor:
        return pd.min(self.x, self.axis, self.keepdim)


class AllOp(StaticReduction, name="all", traits=[ForwardOnly]):
    """Whether every element is non-zero."""

    def decompose(self) -> Tensor:
        return reduce(self.x.astype(dtypes.BOOL), "min", axes_of(self.axis, self.x), self.keepdim)


class AnyOp(StaticReduction, name="any", traits=[ForwardOnly]):
    """Whether some element is non-zero."""

    def decompose(self) -> Tensor:
        return reduce(self.x.astype(dtypes.BOOL), "max", axes_of(self.axis, self.x), self.keepdim)


class LogsumexpOp(StaticReduction, name="logsumexp"):
    """log(sum(exp(x))), without overflow. Where that is minus infinity, no gradient passes."""

    reduce_all: bool = False

    def decompose(self) -> Tensor:
        dtype, axes = float_dtype(self.x), axes_of(self.axis, self.x, self.reduce_all)
        x = widen(self.x.astype(dtype))
        peak = reduce(x.detach(), "max", axes)
        total = reduce(pd.exp(x - where(pd.isfinite(peak), peak, 0)), "sum", axes)
        # Where all terms are 0, the peak is the result, and the logarithm's slope must stay finite.
        out = pd.log(total + peak.equals(-math.inf).astype(x.dtype)) + peak
        return (out if self.keepdim else without_axes(out, axes)).astype(dtype)
