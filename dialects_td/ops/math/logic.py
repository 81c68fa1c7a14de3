"""Logic, and tests for closeness and for special values."""

import math

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.declaration import CustomVjp, ForwardOnly, declare_in_place
from pyir.dialects_td.core.extents import provably
from pyir.dialects_td.core.fields import Number
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import flat, full, narrow, reduce, where, widen
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import (
    Binary,
    Unary,
)


def _everywhere(holds: Tensor) -> Tensor:
    return reduce(holds, "min", range(holds.rank), keep=False)


class EqualAllOp(Binary, name="equal_all", traits=[ForwardOnly]):
    """Whether x and y have the same shape and the same elements."""

    def decompose(self) -> Tensor:
        x, y = self.x, self.y
        if x.rank != y.rank:
            return scalar(0, dtypes.BOOL)
        is_same_shape = extents.all_of(*map(extents.equal, x.shape, y.shape))
        count = extents.minimum(x.size, y.size)
        x, y = (narrow(flat(z), 0, 0, count) for z in (x, y))
        return _everywhere(x.equals(y)) & scalar(is_same_shape, dtypes.BOOL)


class Closeness(Binary, traits=[ForwardOnly]):
    rtol: Number = 1e-5
    atol: Number = 1e-8
    equal_nan: bool = False

    def is_close(self) -> Tensor:
        x, y = (widen(z) if z.is_float else z.astype(dtypes.FLOAT64) for z in (self.x, self.y))
        size = abs(y)
        allowed = scalar(self.atol, size.dtype) + scalar(self.rtol, size.dtype) * size
        is_close = x.equals(y) | ((abs(x - y) <= allowed) & pd.isfinite(y))
        return is_close | (pd.isnan(x) & pd.isnan(y)) if self.equal_nan else is_close


class IsCloseOp(Closeness, name="isclose"):
    """|x - y| <= atol + rtol * |y|. An infinity is close only to itself."""

    def decompose(self) -> Tensor:
        return self.is_close()


class AllCloseOp(Closeness, name="allclose"):
    """Whether `isclose` holds everywhere."""

    def decompose(self) -> Tensor:
        return _everywhere(self.is_close())


def _truth(x: Tensor) -> Tensor:
    return x.astype(dtypes.BOOL)


class LogicalAndOp(Binary, name="logical_and", traits=[ForwardOnly]):
    """Whether both are non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) & _truth(self.y)


class LogicalOrOp(Binary, name="logical_or", traits=[ForwardOnly]):
    """Whether either is non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) | _truth(self.y)


class LogicalXorOp(Binary, name="logical_xor", traits=[ForwardOnly]):
    """Whether exactly one is non-zero."""

    def decompose(self) -> Tensor:
        return _truth(self.x) ^ _truth(self.y)


class LogicalNotOp(Unary, name="logical_not", traits=[ForwardOnly]):
    """Whether x is zero."""

    def decompose(self) -> Tensor:
        return ~_truth(self.x)


class IsNanOp(Unary, name="isnan", traits=[ForwardOnly]):
    """Whether x is not a number."""

    def decompose(self) -> Tensor:
        return self.x.differs(self.x)


class IsInfOp(Unary, name="isinf", traits=[ForwardOnly]):
    """Whether x is infinite."""

    def decompose(self) -> Tensor:
        x = self.x
        if x.is_complex:
            return pd.isinf(pd.real(x)) | pd.isinf(pd.imag(x))
        return pd.abs(x).equals(math.inf) if x.is_float else full(x.shape, 0, dtypes.BOOL)


class IsFiniteOp(Unary, name="isfinite", traits=[ForwardOnly]):
    """Whether x is neither infinite nor NaN."""

    def decompose(self) -> Tensor:
        x = self.x
        if x.is_complex:
            return pd.isfinite(pd.real(x)) & pd.isfinite(pd.imag(x))
        return pd.abs(x) < math.inf if x.is_float else full(x.shape, 1, dtypes.BOOL)


class MaskedFillOp(Unary, name="masked_fill", traits=[CustomVjp]):
    """`value` where the mask holds, and x elsewhere."""

    mask: Tensor
    value: Tensor

    def decompose(self) -> Tensor:
        dtype = self.x.dtype
        value = (
            scalar(self.value, dtype)
            if provably(self.value.size == 1)
            else self.value.astype(dtype)
        )
        return where(_truth(self.mask), value, self.x)


for _pure in (LogicalAndOp, LogicalOrOp, LogicalXorOp, LogicalNotOp, MaskedFillOp):
    declare_in_place(_pure)
