"""Prefix scans: the primitive, and its decomposition by Hillis and Steele's method."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Cotangents
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    full,
    narrow,
    places_along,
    positions,
    reduce,
    where,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import cond, for_loop, while_loop
from pyir.dialects_td.primitives.kernels import HasKernel

# Merges the items of an earlier stretch with those of the stretch that follows it.
Combine = Callable[[Sequence[Tensor], Sequence[Tensor]], Sequence[Tensor]]
ScanKind: TypeAlias = Literal["sum", "prod", "max", "min", "logsumexp"]

_DTYPES = (dtypes.FLOAT32, dtypes.FLOAT64, dtypes.INT32, dtypes.INT64)


def shifted(x: Tensor, axis: int, distance: Tensor | int) -> tuple[Tensor, Tensor]:
    """Where there is an element `distance` places before, and that element."""
    source = positions(x.shape[axis]) - distance
    exists = (source >= 0) & (source < x.shape[axis])
    return along(exists, axis, x.rank), prim.gather(x, [source], axis)


def scan(
    combine: Combine, items: Sequence[Tensor], axis: int, reverse: bool = False
) -> list[Tensor]:
    """Apply an associative `combine` to every prefix along `axis`.

    Each round doubles the length of the stretches, so that every element is worked on at once.
    """

    def double(distance: Tensor, *items: Tensor) -> list[Tensor]:
        moved = [shifted(x, axis, -distance if reverse else distance) for x in items]
        merged = combine([earlier for _, earlier in moved], items)
        triples = zip(moved, merged, items, strict=True)
        return [distance * 2, *(where(exists, new, old) for (exists, _), new, old in triples)]

    count = items[0].shape[axis]
    return while_loop(lambda d, *_: d < count, double, [scalar(1, dtypes.INT64), *items])[1:]


def _prefix_products(x: Tensor, axis: int, reverse: bool) -> Tensor:
    """A stretch may overflow or underflow though no prefix does. Then go one factor at a time."""
    products = _scan_by(operator.mul, x, axis, reverse)
    if x.dtype.kind not in "fc":
        return products
    info, count = np.finfo(x.dtype), x.shape[axis]
    wanted = where(*shifted(products, axis, -1 if reverse else 1), 1) * x
    slack = abs(wanted).minimum(abs(products)) * float(info.eps) ** 0.4 + float(info.tiny)
    is_close = (abs(products - wanted) <= slack) | products.equals(wanted)
    is_right = is_close | (pd.isnan(products) & pd.isnan(wanted))

    def step(i: Extent, product: Tensor, products: Tensor) -> list[Tensor]:
        place = count - 1 - i if reverse else i
        product = product * narrow(x, axis, place, 1)
        starts = with_axis((0,) * x.rank, axis, place)
        return [product, prim.update_slice(products, product, starts, (1,) * x.rank)]

    def in_order() -> list[Tensor]:
        ones = (full(shape, 1, x.dtype) for shape in (with_axis(x.shape, axis, 1), x.shape))
        return for_loop(count, step, list(ones))[1:]

    return cond(reduce(is_right, "min", range(x.rank), keep=False), lambda: [products], in_order)[0]


def _scan_by(
    function: Callable[[Tensor, Tensor], Tensor], x: Tensor, axis: int, reverse: bool
) -> Tensor:
    return scan(lambda a, b: [function(a[0], b[0])], [x], axis, reverse)[0]


def _log_add_exp(a: Tensor, b: Tensor) -> Tensor:
    """Either order gives the same smooth function, so a tie needs no care."""
    high, low = where(a > b, a, b), where(a > b, b, a)
    is_undefined = high.equals(low) & pd.isinf(high)  # Equal infinities have no difference.
    gap = where(is_undefined, 0, low - high)
    return where(is_undefined, high.detach(), high + pd.log1p(pd.exp(gap)))


_REFERENCES: dict[str, Callable[[Tensor, int, bool], Tensor]] = {
    "sum": partial(_scan_by, operator.add),
    "prod": _prefix_products,
    "max": partial(_scan_by, lambda a, b: where((b > a) | b.differs(b), b, a)),
    "min": partial(_scan_by, lambda a, b: where((b < a) | b.differs(b), b, a)),
    "logsumexp": partial(_scan_by, _log_add_exp),
}


class ScanOp(HasKernel, name="scan"):
    """The total of each prefix along `axis`. `reverse` starts at the far end."""

    x: Tensor
    axis: int
    kind: ScanKind
    reverse: bool = False
    out: Result[Tensor]

    def infer(self) -> Tensor:
        x = self.x
        if x.dtype not in _DTYPES or (self.kind == "logsumexp" and not x.is_float):
            raise IRError(f"there is no scan by {self.kind} of {x.type}")
        if not 0 <= self.axis < x.rank:
            raise IRError(f"axis {self.axis} is not an axis of {x.type}")
        return Tensor(x.dtype, x.shape)

    def decompose(self) -> Tensor:
        return _REFERENCES[self.kind](self.x, self.axis, self.reverse)

    @property
    def has_own_rule(self) -> bool:
        return self.kind not in ("prod", "logsumexp")

    def vjp(self, dout: Tensor) -> Cotangents:
        if self.kind == "sum":
            return {"x": lambda: self.rebuild(x=dout, reverse=not self.reverse)}

        def of_extrema() -> Tensor:
            x, axis = self.x, self.axis
            grid = [positions(extent, i, x.rank) for i, extent in enumerate(x.shape)]
            places = with_axis(grid, axis, last_records(x, self.out, axis, self.reverse))
            return prim.scatter(full(x.shape, 0, x.dtype), dout, places, True)

        return {"x": of_extrema}


def prefixes(x: Tensor, axis: int, kind: ScanKind, reverse: bool = False) -> Tensor:
    """A scan of any dtype."""
    if x.is_complex:
        return _REFERENCES[kind](x, axis, reverse)
    wide = x if x.dtype in _DTYPES else x.astype(dtypes.FLOAT32 if x.is_float else dtypes.INT32)
    kind = "max" if kind == "sum" and x.dtype == dtypes.BOOL else kind
    return prim.scan(wide, axis, kind, reverse).astype(x.dtype)


def last_records(x: Tensor, extrema: Tensor, axis: int, reverse: bool = False) -> Tensor:
    """Where each of the running extrema of `x` last occurred. NaN wins."""
    places, start = places_along(x, axis), x.shape[axis] - 1 if reverse else 0
    records = where(x.equals(extrema) | x.differs(x), places, start)
    return prefixes(records, axis, "min" if reverse else "max", reverse)
