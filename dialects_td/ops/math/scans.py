"""Running sums, products and extrema."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Cotangents, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    flat,
    full,
    lines_of,
    narrow,
    places_along,
    positions,
    reduce,
    reshape,
    take_along,
    where,
    widen,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import cond, for_loop, while_loop
from pyir.dialects_td.primitives.elementwise import Unary, float_dtype

# Merges the items of an earlier stretch with those of the stretch that follows it.
Combine = Callable[[Sequence[Tensor], Sequence[Tensor]], Sequence[Tensor]]
# Given a tensor, an axis and whether to start at its far end, it gives the total of each prefix.
Prefixes = Callable[[Tensor, int, bool], Tensor]


def _shifted(x: Tensor, axis: int, distance: Tensor | int) -> tuple[Tensor, Tensor]:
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
        moved = [_shifted(x, axis, -distance if reverse else distance) for x in items]
        merged = combine([earlier for _, earlier in moved], items)
        triples = zip(moved, merged, items, strict=True)
        return [distance * 2, *(where(exists, new, old) for (exists, _), new, old in triples)]

    count = items[0].shape[axis]
    return while_loop(lambda d, *_: d < count, double, [scalar(1, dtypes.INT64), *items])[1:]


def _products(x: Tensor, axis: int, reverse: bool) -> Tensor:
    """A stretch may overflow or underflow though no prefix does. Then go one factor at a time."""
    products = _prefixes(operator.mul)(x, axis, reverse)
    if x.dtype.kind != "f":
        return products
    info, count = np.finfo(x.dtype), x.shape[axis]
    wanted = where(*_shifted(products, axis, -1 if reverse else 1), 1) * x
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


def _prefixes(function: Callable[[Tensor, Tensor], Tensor]) -> Prefixes:
    return lambda x, axis, reverse: scan(lambda a, b: [function(a[0], b[0])], [x], axis, reverse)[0]


def _running(
    prefixes: Prefixes,
    identity: float,
    op: "CumsumOp | CumprodOp | LogcumsumexpOp",
    axis: Extent,
    flatten: bool = False,
) -> Tensor:
    x, axis = lines_of(widen(op.x), axis, flatten)
    if op.exclusive:
        x = where(*_shifted(x, axis, -1 if op.reverse else 1), identity)
    totals = prefixes(x, axis, op.reverse)
    return reshape(totals, x.shape if flatten else op.x.shape).astype(op.x.dtype)


def _flattened(given: dict[str, Any], axis: str) -> dict[str, Any]:
    """Without an axis, an op that has no flag for it runs over all elements."""
    return given if axis in given else given | {"x": flat(given["x"]), axis: -1}


def _counted(given: dict[str, Any], widest: DType) -> dict[str, Any]:
    """Bools, and integers up to the width of `widest`, become int64."""
    x = given["x"]
    is_narrow = not x.is_float and x.dtype.itemsize <= widest.itemsize
    return given | {"x": x.astype(dtypes.INT64)} if is_narrow else given


class CumsumOp(Unary, name="cumsum"):
    """The running sum along `axis`, or else of all elements. `reverse` starts at the far end.

    The builder makes bools and narrow integers int64.
    """

    axis: Int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("axis", "flatten")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {"flatten": "axis" not in given} | given
        return given if cls.pure_twin else _counted(given, dtypes.INT32)

    def decompose(self) -> Tensor:
        return _running(_prefixes(operator.add), 0, self, self.axis, self.flatten)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(self.rebuild(x=dout, reverse=not self.reverse), self.x.shape)}


class CumprodOp(Unary, name="cumprod"):
    """The running product along `dim`, or else of all elements."""

    dim: int
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("dim",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if cls.pure_twin else _counted(_flattened(given, "dim"), np.dtype(np.int16))

    def decompose(self) -> Tensor:
        return _running(_products, 1, self, self.dim)


def _log_add_exp(a: Tensor, b: Tensor) -> Tensor:
    """Either order gives the same smooth function, so a tie needs no care."""
    high, low = where(a > b, a, b), where(a > b, b, a)
    is_undefined = high.equals(low) & pd.isinf(high)  # Equal infinities have no difference.
    gap = where(is_undefined, 0, low - high)
    return where(is_undefined, high.detach(), high + pd.log1p(pd.exp(gap)))


class LogcumsumexpOp(Unary, name="logcumsumexp"):
    """log(cumsum(exp(x))) along `axis`, or else of all elements, without overflow."""

    axis: int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("axis", "flatten")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"flatten": "axis" not in given} | given

    def decompose(self) -> Tensor:
        if not self.x.is_float:
            return self.rebuild(x=self.x.astype(float_dtype(self.x)))
        return _running(_prefixes(_log_add_exp), -math.inf, self, self.axis, self.flatten)


class RunningExtremum(Unary):
    axis: int = -1
    dtype: DType = dtypes.INT64
    indices: Result[Tensor]

    api_derived = ("axis",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _flattened(given, "axis")

    def extrema(self, is_as_good: Callable[[Tensor, Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        def better(earlier: Sequence[Tensor], later: Sequence[Tensor]) -> list[Tensor]:
            wins = is_as_good(later[0], earlier[0]) | later[0].differs(later[0])
            return [where(wins, new, old) for new, old in zip(later, earlier, strict=True)]

        x, axis = lines_of(self.x, self.axis)
        _, places = scan(better, [x.detach(), places_along(x, axis)], axis)
        out = reshape(take_along(x, places, axis), self.x.shape)
        return out, reshape(places, self.x.shape).astype(self.dtype)


class CummaxOp(RunningExtremum, name="cummax"):
    """The largest element so far, and where it last occurred. NaN wins."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.extrema(operator.ge)


class CumminOp(RunningExtremum, name="cummin"):
    """The smallest element so far, and where it last occurred. NaN wins."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.extrema(operator.le)


declare_in_place(CumsumOp)
declare_in_place(CumprodOp)
