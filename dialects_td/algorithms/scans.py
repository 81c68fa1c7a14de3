"""Prefix scans: the primitive, and its decomposition by Hillis and Steele's method."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.declaration import Cotangents
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    common_dtype,
    full,
    narrow,
    places_along,
    positions,
    reduce,
    reshape,
    same_shape,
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


def previous(x: Tensor, axis: int, reverse: bool, first: float) -> Tensor:
    """For each element, the one before it in a scan. The first gets `first`."""
    skipped = extents.minimum(x.shape[axis], 1)
    source, target = (skipped, 0) if reverse else (0, skipped)
    moved = narrow(x, axis, source, extents.maximum(x.shape[axis] - 1, 0))
    starts = with_axis((0,) * x.rank, axis, target)
    return prim.update_slice(full(x.shape, first, x.dtype), moved, starts, (1,) * x.rank)


def _checked(
    totals: Tensor, factors: Tensor, terms: Tensor | None, axis: int, reverse: bool
) -> Tensor:
    """`totals`, if each is the one before it times a factor, plus a term.

    A stretch may overflow or underflow though no prefix does. Then go one element at a time.
    """
    info, count, first = np.finfo(totals.dtype), totals.shape[axis], int(terms is None)
    wanted = previous(totals, axis, reverse, first) * factors
    size = abs(wanted).minimum(abs(totals))
    if terms is not None:
        wanted = wanted + terms
        size = size + where(pd.isinf(terms), 0, abs(terms))
    slack = size * float(info.eps) ** 0.4 + float(info.tiny)
    is_close = (abs(totals - wanted) <= slack) | totals.equals(wanted)
    is_right = is_close | (pd.isnan(totals) & pd.isnan(wanted))
    shape, rank = totals.shape, totals.rank

    def step(i: Extent, total: Tensor, totals: Tensor) -> list[Tensor]:
        place = count - 1 - i if reverse else i
        index = [full([1], place, dtypes.INT64)]  # IREE's own pipeline fails on slices here.
        total = total * prim.gather(factors, index, axis)
        total = total if terms is None else total + prim.gather(terms, index, axis)
        starts = with_axis((0,) * rank, axis, place)
        return [total, prim.update_slice(totals, total, starts, (1,) * rank)]

    def in_order() -> list[Tensor]:
        inits = (full(x, first, totals.dtype) for x in (with_axis(shape, axis, 1), shape))
        return for_loop(count, step, list(inits))[1:]

    return cond(reduce(is_right, "min", range(rank), keep=False), lambda: [totals], in_order)[0]


def _prefix_products(x: Tensor, axis: int, reverse: bool) -> Tensor:
    products = _scan_by(operator.mul, x, axis, reverse)
    return _checked(products, x, None, axis, reverse) if x.dtype.kind in "fc" else products


def _scan_by(
    function: Callable[[Tensor, Tensor], Tensor], x: Tensor, axis: int, reverse: bool
) -> Tensor:
    return scan(lambda a, b: [function(a[0], b[0])], [x], axis, reverse)[0]


def _log_add_exp(a: Tensor, b: Tensor) -> Tensor:
    high, low = where(a > b, a, b), where(a > b, b, a)
    gap = where(high.equals(low), 0, low - high)  # Equal infinities have no difference.
    return high + pd.log1p(pd.exp(gap))


_REFERENCES: dict[str, Callable[[Tensor, int, bool], Tensor]] = {
    "sum": partial(_scan_by, operator.add),
    "prod": _prefix_products,
    "max": partial(_scan_by, lambda a, b: where((b > a) | b.differs(b), b, a)),
    "min": partial(_scan_by, lambda a, b: where((b < a) | b.differs(b), b, a)),
    "logsumexp": partial(_scan_by, _log_add_exp),
}


class ScanFamily(HasKernel):
    x: Tensor
    axis: int
    reverse: bool
    out: Result[Tensor]

    def checked_result(self, takes_integers: bool) -> Tensor:
        x = self.x
        if x.dtype not in _DTYPES or not (takes_integers or x.is_float):
            raise IRError(f"this scan does not take {x.type}")
        if not 0 <= self.axis < x.rank:
            raise IRError(f"axis {self.axis} is not an axis of {x.type}")
        return Tensor(x.dtype, x.shape)

    def previous(self, x: Tensor, first: float) -> Tensor:
        return previous(x, self.axis, self.reverse, first)

    def sweep_back(self, dout: Tensor, factors: Tensor) -> Tensor:
        """The whole cotangent of each total, given its derivative by the one before it."""
        following = previous(factors, self.axis, not self.reverse, 0)
        return prim.recurrence(dout, following, self.axis, not self.reverse)


class RecurrenceOp(ScanFamily, name="recurrence"):
    """out[i] = x[i] + factors[i] * out[i - 1] along `axis`, from 0 on."""

    factors: Tensor

    def infer(self) -> Tensor:
        common_dtype(self.x, self.factors)
        same_shape(self.x.shape, self.factors.shape, "x and the factors")
        return self.checked_result(takes_integers=False)

    def decompose(self) -> Tensor:
        def compose(earlier: Sequence[Tensor], later: Sequence[Tensor]) -> list[Tensor]:
            return [later[0] + later[1] * earlier[0], later[1] * earlier[1]]

        factors = reshape(self.factors, self.infer().shape)
        totals, _ = scan(compose, [self.x, factors], self.axis, self.reverse)
        return _checked(totals, factors, self.x, self.axis, self.reverse)

    def vjp(self, dout: Tensor) -> Cotangents:
        whole = self.sweep_back(dout, self.factors)
        return {"x": lambda: whole, "factors": lambda: whole * self.previous(self.out, 0)}


class ScanOp(ScanFamily, name="scan"):
    """The total of each prefix along `axis`. `reverse` starts at the far end."""

    kind: ScanKind

    def infer(self) -> Tensor:
        return self.checked_result(takes_integers=self.kind != "logsumexp")

    def decompose(self) -> Tensor:
        return _REFERENCES[self.kind](self.x, self.axis, self.reverse)

    def vjp(self, dout: Tensor) -> Cotangents:
        match self.kind:
            case "sum":
                return {"x": lambda: self.rebuild(x=dout, reverse=not self.reverse)}
            case "prod":
                return {"x": lambda: self.sweep_back(dout, self.x) * self.previous(self.out, 1)}
            case "logsumexp":
                return {"x": lambda: self._through_log_sums(dout)}
        return {"x": lambda: self._through_extrema(dout)}

    def _through_log_sums(self, dout: Tensor) -> Tensor:
        """An element and the total before it share a cotangent, unless they are one infinity."""
        exists, _ = shifted(self.out, self.axis, -1 if self.reverse else 1)
        before = self.previous(self.out, 0)
        is_undefined = exists & self.x.equals(before) & pd.isinf(before)
        gap = where(exists, where(is_undefined, 0, self.x - before), math.inf)
        own, earlier = (where(is_undefined, 0, pd.sigmoid(x)) for x in (gap, -gap))
        # Many factors are near 1, and their rounding adds up. A second sweep restores that.
        lost = previous(where(gap < 0, (1 - earlier) - own, 0), self.axis, not self.reverse, 0)
        rough = previous(self.sweep_back(dout, earlier), self.axis, not self.reverse, 0)
        return self.sweep_back(dout + where(pd.isinf(rough), 0, rough) * lost, earlier) * own

    def _through_extrema(self, dout: Tensor) -> Tensor:
        x, axis = self.x, self.axis
        grid = [positions(extent, i, x.rank) for i, extent in enumerate(x.shape)]
        places = with_axis(grid, axis, last_records(x, self.out, axis, self.reverse))
        return prim.scatter(full(x.shape, 0, x.dtype), dout, places, True)


def prefixes(x: Tensor, axis: int, kind: ScanKind, reverse: bool = False) -> Tensor:
    """A scan of any dtype."""
    if x.is_complex:
        return _REFERENCES[kind](x, axis, reverse)
    wide = x if x.dtype in _DTYPES else x.astype(dtypes.FLOAT32 if x.is_float else dtypes.INT32)
    kind = "max" if kind == "sum" and x.dtype == dtypes.BOOL else kind
    return prim.scan(wide, axis, reverse, kind).astype(x.dtype)


def last_records(x: Tensor, extrema: Tensor, axis: int, reverse: bool = False) -> Tensor:
    """Where each of the running extrema of `x` last occurred. NaN wins."""
    places, start = places_along(x, axis), x.shape[axis] - 1 if reverse else 0
    records = where(x.equals(extrema) | x.differs(x), places, start)
    return prefixes(records, axis, "min" if reverse else "max", reverse)
