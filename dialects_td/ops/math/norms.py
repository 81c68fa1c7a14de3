"""Norms, and measures of spread."""

import math
from typing import Any

from pyir.dialects_td.algorithms.scaling import inverse_root, scale_for, scaled
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.cusps import with_curvature
from pyir.dialects_td.core.declaration import (
    Cotangents,
    CustomVjp,
    ForwardOnly,
    PrimOp,
    declare_in_place,
)
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    along,
    axes_of,
    axis_of,
    flat,
    lines_of,
    mean,
    reduce,
    reshape,
    slices_as_rows,
    sum_like,
    where,
    widen,
    widen_floats,
    without_axes,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Binary, Unary
from pyir.dialects_td.primitives.reductions import kept_shape, split_among_ties


def _divisor(length: Tensor) -> Tensor:
    return where(length.equals(0), 1, length)


class HypotOp(PrimOp, name="hypot"):
    """sqrt(x * x + y * y), without overflow or underflow. Its gradient at zero is zero."""

    x: Tensor
    y: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x, y = widen_floats(self.x), widen_floats(self.y)
        scale = scale_for(x * x + y * y)
        length = pd.sqrt(pd.square(x * scale) + pd.square(y * scale)) / scale
        return where(pd.isinf(x) | pd.isinf(y), math.inf, length).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        def of(side: Tensor) -> Tensor:
            gradient = dout * (side / _divisor(self.out))
            return sum_like(with_curvature(gradient, side, dout, self.out, self.out.shape), side)

        return {"x": lambda: of(self.x), "y": lambda: of(self.y)}


def _p_norm(x: Tensor, order: float, axes: list[int]) -> Tensor:
    """The axes remain, with extent 1."""
    if order == 2:
        x, scale = scaled(x, axes)
        return pd.sqrt(reduce(x * x, "sum", axes)) / scale
    size = abs(x)
    if order in (0, 1):
        return reduce(size if order else size.differs(0).astype(x.dtype), "sum", axes)
    if abs(order) < 1:
        return reduce(size**order, "sum", axes) ** (1 / order)
    peak = reduce(size, "max" if order > 0 else "min", axes)
    if math.isinf(order):
        return peak
    unit = where((peak > 0) & (peak < math.inf), peak, 1)  # Then no power overflows.
    return reduce((size / unit) ** order, "sum", axes) ** (1 / order) * unit


class VectorNorm(Unary):
    """A norm whose gradient at a zero vector is zero."""

    @property
    def settings(self) -> tuple[float, list[int], bool]:
        """The order, the axes, and whether they are kept."""
        raise NotImplementedError

    def decompose(self) -> Tensor:
        x, (order, axes, keep) = self.x, self.settings
        if dtypes.is_complex(x.dtype):
            return self.rebuild(x=abs(x)).astype(x.dtype)
        norm = _p_norm(widen_floats(x), order, axes)
        return (norm if keep else without_axes(norm, axes)).astype(x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        x, (order, axes, _) = self.x, self.settings
        shape = kept_shape(x, axes)
        norm, weight = reshape(self.out, shape), reshape(dout, shape)
        if math.isinf(order):
            return {
                "x": lambda: pd.sign(x) * split_among_ties(weight, pd.abs(x).equals(norm), axes)
            }
        if order == 0:
            return {}
        if order == 1:
            return {"x": lambda: weight * pd.sign(x)}
        ratio = x / _divisor(norm)
        if order == 2:
            return {"x": lambda: with_curvature(weight * ratio, x, dout, self.out, shape)}
        is_flat = x.equals(0) | norm.equals(0)
        slope = pd.sign(x) * where(is_flat, 1, pd.abs(ratio)) ** (order - 1)
        return {"x": lambda: weight * where(is_flat, 0, slope)}


class PNormOp(VectorNorm, name="p_norm", traits=[CustomVjp]):
    """The vector norm of order `porder`, by default of all elements.

    Its gradient at a zero vector is zero. Paddle's `epsilon` guards that case, and is not needed.
    """

    porder: float = 2.0
    axis: int = -1
    epsilon: float = 1e-12
    keepdim: bool = False
    asvector: bool = False

    api_derived = ("axis", "asvector")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"asvector": "axis" not in given} | given

    @property
    def settings(self) -> tuple[float, list[int], bool]:
        return self.porder, axes_of([] if self.asvector else [self.axis], self.x), self.keepdim


class FrobeniusNormOp(VectorNorm, name="frobenius_norm"):
    """The root of the sum of squares over `axis`."""

    axis: Ints = ()
    keep_dim: bool = False
    reduce_all: bool = False

    @property
    def settings(self) -> tuple[float, list[int], bool]:
        return 2, axes_of(self.axis, self.x, self.reduce_all), self.keep_dim


class L1NormOp(VectorNorm, name="l1_norm"):
    """The sum of the magnitudes of all elements."""

    @property
    def settings(self) -> tuple[float, list[int], bool]:
        return 1, axes_of([], self.x), False


class SquaredL2NormOp(Unary, name="squared_l2_norm"):
    """The sum of the squares of all elements, as a list of one."""

    def decompose(self) -> Tensor:
        x = flat(widen_floats(self.x))
        return reduce(x * x, "sum", [0]).astype(self.x.dtype)


class DistOp(Binary, name="dist"):
    """The norm of order `p` of x - y."""

    p: float = 2.0

    def decompose(self) -> Tensor:
        return pd.p_norm(self.x - self.y, self.p, asvector=True)


class NormOp(Unary, name="norm"):
    """x divided by its length along `axis`, and that length. `epsilon` is added to its square."""

    axis: int = 1
    epsilon: float = 1e-10
    is_test: bool = False
    norm: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        axes = [axis_of(self.axis, self.x.rank)]
        x, scale = scaled(widen_floats(self.x), axes, self.epsilon)
        inverse = inverse_root(reduce(x * x, "sum", axes), scale, self.epsilon)
        return (x * inverse).astype(self.x.dtype), (1 / inverse / scale).astype(self.x.dtype)


def _limited(x: Tensor, norm: Tensor, limit: float) -> Tensor:
    """`limit / norm` may underflow where the result does not."""
    is_over = norm > limit
    return where(is_over, x / where(is_over, norm, 1) * limit, x)


class RenormOp(Unary, name="renorm"):
    """Scales down each slice along `axis` whose norm of order `p` is above `max_norm`."""

    p: float
    axis: int
    max_norm: float

    def decompose(self) -> Tensor:
        x, axis = lines_of(widen_floats(self.x), self.axis)
        norms = along(pd.p_norm(slices_as_rows(x, axis), self.p, 1), axis, x.rank)
        return reshape(_limited(x, norms, self.max_norm), self.x.shape).astype(self.x.dtype)


class ClipByNormOp(Unary, name="clip_by_norm", traits=[ForwardOnly]):
    """Scales x down if its length is above `max_norm`."""

    max_norm: float

    def decompose(self) -> Tensor:
        x = widen_floats(self.x)
        return _limited(x, pd.p_norm(x, asvector=True), self.max_norm).astype(self.x.dtype)


class Spread(Unary):
    axis: tuple[int, ...] = ()
    keepdim: bool = False
    unbiased: bool = True  # The builder, like Paddle's API, turns this into `correction`.
    correction: float = 1.0

    api_derived = ("unbiased",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "unbiased" not in given:
            return given
        if given.get("correction", 1) != 1:
            raise IRError("give unbiased or correction, but not both", cls.op_name)
        return given | {"correction": float(given["unbiased"])}

    @property
    def axes(self) -> list[int]:
        return axes_of(self.axis, self.x)

    def freedom(self) -> Tensor:
        count = extents.product(n for axis, n in enumerate(self.x.shape) if axis in self.axes)
        return (scalar(count, widen(self.x).dtype) - self.correction).maximum(0)

    def centred(self, x: Tensor) -> Tensor:
        """The second mean is the rounding error of the first. Equal numbers give exactly zero."""
        x = x - mean(x, self.axes)
        return x - mean(x, self.axes)

    def scaled_variance(self) -> tuple[Tensor, Tensor]:
        """The variance of x times a scale, and that scale."""
        x, scale = scaled(widen_floats(self.x), self.axes)
        return reduce(pd.square(self.centred(x)), "sum", self.axes) / self.freedom(), scale

    def result(self, kept: Tensor) -> Tensor:
        return (kept if self.keepdim else without_axes(kept, self.axes)).astype(self.x.dtype)

    def kept(self, like_result: Tensor) -> Tensor:
        return reshape(widen(like_result), kept_shape(self.x, self.axes))


class VarOp(Spread, name="var", traits=[CustomVjp]):
    """The variance, with `correction` fewer degrees of freedom than elements."""

    def decompose(self) -> Tensor:
        variance, scale = self.scaled_variance()
        return self.result(variance / scale / scale)

    def vjp(self, dout: Tensor) -> Cotangents:
        x, scale = scaled(widen(self.x), self.axes, epsilon=1)  # Nothing small is squared here.
        slope = self.centred(x) * (2 / self.freedom() / scale)
        return {"x": lambda: (self.kept(dout) * slope).astype(self.x.dtype)}


class StdOp(Spread, name="std"):
    """The root of the variance. Its gradient at equal numbers is zero."""

    def decompose(self) -> Tensor:
        variance, scale = self.scaled_variance()
        return self.result(pd.sqrt(variance) / scale)

    def vjp(self, dout: Tensor) -> Cotangents:
        x, scale = scaled(widen(self.x), self.axes, epsilon=1)
        centred, out, freedom = self.centred(x), self.kept(self.out), self.freedom()
        gradient = self.kept(dout) / freedom * (centred / _divisor(out * scale))
        curved = with_curvature(gradient, centred / scale / freedom, dout, self.out, out.shape)
        return {"x": lambda: curved.astype(self.x.dtype)}


declare_in_place(RenormOp)
declare_in_place(L1NormOp)
