"""Reductions over axes."""

import math

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import CustomVjp, ForwardOnly
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.fields import Ints
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    axes_of,
    mean,
    reduce,
    require_elements,
    where,
    widen,
    without_axes,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary, float_dtype


class Reduction(Unary):
    axis: Ints = ()
    keepdim: bool = False

    def reduce(self, x: Tensor, kind: ReductionKind) -> Tensor:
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
