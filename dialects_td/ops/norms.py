"""Norms, and measures of spread."""

import math

from dialects_td import extents
from dialects_td.declaration import Cotangents, CustomVjp, ForwardOnly, declare_in_place
from dialects_td.fields import Ints, Result
from dialects_td.ops.elementwise import Binary, Unary
from dialects_td.ops.reductions import axes_of, shared
from dialects_td.registry import pd
from dialects_td.tensors import (
    along,
    axis_of,
    flat,
    lines_of,
    mean,
    reduce,
    reshape,
    slices_as_rows,
    where,
    widen,
)
from dialects_td.values import Tensor, scalar


class VectorNorm(Unary):
    """A norm whose gradient at a zero vector is zero."""

    @property
    def settings(self) -> tuple[float, list[int], bool]:
        """The order, the axes, and whether they are kept."""
        raise NotImplementedError

    def decompose(self) -> Tensor:
        size, (order, axes, keep) = pd.abs(widen(self.x)), self.settings
        if math.isinf(order):
            norm = reduce(size, "max" if order > 0 else "min", axes, keep)
        elif order == 0:
            norm = reduce(size.differs(0).astype(size.dtype), "sum", axes, keep)
        elif order == 1:
            norm = reduce(size, "sum", axes, keep)
        elif order == 2:
            norm = pd.sqrt(reduce(size * size, "sum", axes, keep))
        else:
            norm = reduce(size**order, "sum", axes, keep) ** (1 / order)
        return norm.astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        x, (order, axes, _) = self.x, self.settings
        kept = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
        norm, dout = reshape(self.out, kept), reshape(dout, kept)
        if math.isinf(order):
            return {"x": lambda: pd.sign(x) * shared(dout, pd.abs(x).equals(norm), axes)}
        if order == 0:
            return {}
        ratio = x / where(norm.equals(0), 1, norm)
        if order == 2:
            return {"x": lambda: dout * ratio}
        return {
            "x": lambda: dout * pd.sign(x) * where(x.equals(0), 1, pd.abs(ratio)) ** (order - 1)
        }


class PNormOp(VectorNorm, name="p_norm", traits=[CustomVjp]):
    """The vector norm of order `porder`. Its gradient at a zero vector is zero."""

    porder: float = 2.0
    axis: int = -1
    epsilon: float = 1e-12
    keepdim: bool = False
    asvector: bool = False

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
        x = flat(widen(self.x))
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
        x = widen(self.x)
        length = pd.sqrt(reduce(x * x, "sum", [axis_of(self.axis, x.rank)]) + self.epsilon)
        return (x / length).astype(self.x.dtype), length.astype(self.x.dtype)


def _limited(x: Tensor, norm: Tensor, limit: float) -> Tensor:
    is_over = norm > limit
    return x * where(is_over, limit / where(is_over, norm, 1), 1)


class RenormOp(Unary, name="renorm"):
    """Scales down each slice along `axis` whose norm of order `p` is above `max_norm`."""

    p: float
    axis: int
    max_norm: float

    def decompose(self) -> Tensor:
        x, axis = lines_of(self.x, self.axis)
        norms = pd.p_norm(slices_as_rows(x, axis), self.p, 1)
        return reshape(_limited(x, along(norms, axis, x.rank), self.max_norm), self.x.shape)


class ClipByNormOp(Unary, name="clip_by_norm", traits=[ForwardOnly]):
    """Scales x down if its length is above `max_norm`."""

    max_norm: float

    def decompose(self) -> Tensor:
        return _limited(self.x, pd.p_norm(self.x, asvector=True), self.max_norm)


class Spread(Unary):
    axis: tuple[int, ...] = ()
    keepdim: bool = False
    unbiased: bool = True  # Paddle's front end has already turned this into `correction`.
    correction: float = 1.0

    def deviations(self) -> tuple[Tensor, list[int], Tensor]:
        """x less its mean, the axes, and the degrees of freedom."""
        x, axes = widen(self.x), axes_of(self.axis, self.x)
        count = extents.product(n for axis, n in enumerate(x.shape) if axis in axes)
        return x - mean(x, axes), axes, (scalar(count, x.dtype) - self.correction).maximum(0)


class VarOp(Spread, name="var", traits=[CustomVjp]):
    """The variance, with `correction` fewer degrees of freedom than elements."""

    def decompose(self) -> Tensor:
        centred, axes, freedom = self.deviations()
        return (reduce(centred * centred, "sum", axes, self.keepdim) / freedom).astype(self.x.dtype)


class StdOp(Spread, name="std"):
    """The root of the variance."""

    def decompose(self) -> Tensor:
        centred, axes, freedom = self.deviations()
        length = pd.frobenius_norm(centred, axes, self.keepdim)
        return (length / pd.sqrt(freedom)).astype(self.x.dtype)


declare_in_place(RenormOp)
declare_in_place(L1NormOp)
