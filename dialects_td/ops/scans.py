"""Running sums, products and extrema."""

import math
import operator
from collections.abc import Callable, Sequence

from dialects_td import dtypes
from dialects_td.declaration import Cotangents, declare_in_place
from dialects_td.dtypes import DType
from dialects_td.extents import Extent
from dialects_td.fields import Int, Result
from dialects_td.ops.control_flow import while_loop
from dialects_td.ops.elementwise import Unary
from dialects_td.registry import pd, prim
from dialects_td.tensors import (
    along,
    lines_of,
    places_along,
    positions,
    reshape,
    take_along,
    where,
    widen,
)
from dialects_td.values import Tensor, scalar

# Merges the items of an earlier stretch with those of the stretch that follows it.
Combine = Callable[[Sequence[Tensor], Sequence[Tensor]], Sequence[Tensor]]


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


def _running(
    function: Callable[[Tensor, Tensor], Tensor],
    identity: float,
    op: "CumsumOp | CumprodOp | LogcumsumexpOp",
    axis: Extent,
    flatten: bool = False,
) -> Tensor:
    x, axis = lines_of(widen(op.x), axis, flatten)
    if op.exclusive:
        x = where(*_shifted(x, axis, -1 if op.reverse else 1), identity)
    (totals,) = scan(lambda a, b: [function(a[0], b[0])], [x], axis, op.reverse)
    return reshape(totals, x.shape if flatten else op.x.shape).astype(op.x.dtype)


class CumsumOp(Unary, name="cumsum"):
    """The running sum along `axis`, from the far end when `reverse` is set."""

    axis: Int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    def decompose(self) -> Tensor:
        return _running(operator.add, 0, self, self.axis, self.flatten)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(self.rebuild(x=dout, reverse=not self.reverse), self.x.shape)}


class CumprodOp(Unary, name="cumprod"):
    """The running product along `dim`."""

    dim: int
    exclusive: bool = False
    reverse: bool = False

    def decompose(self) -> Tensor:
        return _running(operator.mul, 1, self, self.dim)


def _log_add_exp(a: Tensor, b: Tensor) -> Tensor:
    gap = where(a.equals(b), 0, pd.abs(a - b))  # Equal infinities have no difference.
    return a.maximum(b) + pd.log1p(pd.exp(-gap))


class LogcumsumexpOp(Unary, name="logcumsumexp"):
    """log(cumsum(exp(x))), without overflow."""

    axis: int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    def decompose(self) -> Tensor:
        return _running(_log_add_exp, -math.inf, self, self.axis, self.flatten)


class RunningExtremum(Unary):
    axis: int = -1
    dtype: DType = dtypes.INT64
    indices: Result[Tensor]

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
