"""Elements chosen by their rank or their frequency."""

from typing import Any, ClassVar, Literal

from pyir.dialects_td.algorithms.ordering import best_positions, first_position, sorting_order
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axes_of,
    flat,
    lines_of,
    mean,
    narrow,
    positions,
    reduce,
    require_elements,
    reshape,
    take_along,
    transpose,
    where,
    widen,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.reductions import kept_shape


class Chooser(Unary):
    indices: Result[Tensor]

    def chosen(self, x: Tensor, place: Tensor, axis: int, keep: bool) -> tuple[Tensor, Tensor]:
        """The results, given the lines of x and one position in each."""
        shape = place.shape if keep and self.x.rank else with_axis(place.shape, axis)
        return reshape(take_along(x, place, axis), shape), reshape(place, shape)


class KthvalueOp(Chooser, name="kthvalue"):
    """The k-th smallest element along `axis`, counted from 1, and its position."""

    k: int = 1
    axis: int = -1
    keepdim: bool = False

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = lines_of(self.x, self.axis)
        is_valid = extents.all_of(int(self.k >= 1), x.shape[axis] >= self.k)
        require(
            is_valid,
            "k must be from 1 to the extent of the axis, ",
            x.shape[axis],
            f", not {self.k}",
        )
        place = narrow(best_positions(x, axis, self.k, descending=False), axis, self.k - 1, 1)
        return self.chosen(x, place, axis, self.keepdim)


class ModeOp(Chooser, name="mode"):
    """The smallest of the most frequent elements along `axis`, and its last position."""

    axis: int = -1
    keepdim: bool = False

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = lines_of(self.x, self.axis)
        require_elements(x, [axis])
        order, place = sorting_order(x, axis), positions(x.shape[axis], axis, x.rank)
        ordered = take_along(x.detach(), order, axis)
        is_start = ordered.differs(prim.gather(ordered, [flat(place) - 1], axis))
        run_start, _ = pd.cummax(where(is_start, place, 0), axis)
        longest_end = first_position(place - run_start, axis, "max")
        return self.chosen(x, take_along(order, longest_end, axis), axis, self.keepdim)


class MedianOp(Unary, name="median"):
    """The middle element, and its position. Of two, `mode` takes the average or the lower."""

    axis: tuple[int, ...] = ()
    keepdim: bool = True
    mode: Literal["avg", "min"] = "avg"
    medians: Result[Tensor]

    api_defaults: ClassVar = {"keepdim": False}

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The average of two integers may be a fraction."""
        is_exact = given["x"].is_float or given.get("mode") == "min"
        return given if is_exact else given | {"x": given["x"].astype(dtypes.FLOAT32)}

    def middle(self, numbers: Tensor, count: Extent) -> tuple[Tensor, Tensor]:
        """The ranks of the two middle elements, in lines that have so many that are not NaN."""
        has_nan = numbers < count
        return where(has_nan, numbers, (count - 1) // 2), where(has_nan, numbers, count // 2)

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axes = self.x, sorted(set(axes_of(self.axis, self.x)) & set(range(self.x.rank)))
        require_elements(x, axes)
        others = [axis for axis in range(x.rank) if axis not in axes]
        rows, count = (extents.product(x.shape[a] for a in group) for group in (others, axes))
        lines = reshape(transpose(widen(x), others + axes), (rows, count))
        numbers = reduce(lines.equals(lines).astype(dtypes.INT64), "sum", [1])
        ranks = pd.concat(self.middle(numbers, count)[: 2 if self.mode == "avg" else 1], 1)
        places = take_along(sorting_order(lines, 1), ranks, 1)
        middle = take_along(lines, places, 1)
        out = mean(middle, [1])
        if x.is_float:
            out = where(pd.isinf(out), mean(middle * 0.5, [1]) * 2, out)  # The sum may overflow.
            if len(self.axis) != 1 or self.mode == "avg":
                out = _shared_with_equals(out, lines)
        shape = [*kept_shape(x, axes)] if self.keepdim else [x.shape[axis] for axis in others]
        places = reshape(where(ranks < 0, -1, places), [*shape, 2] if self.mode == "avg" else shape)
        return reshape(out, shape).astype(x.dtype), places


def _shared_with_equals(median: Tensor, lines: Tensor) -> Tensor:
    """As in Paddle, equal elements share the gradient, unless its API returns a position too."""
    ties = lines.equals(median)
    count = reduce(ties.astype(lines.dtype), "sum", [1])
    average = reduce(where(ties, lines, 0), "sum", [1]) / count.maximum(1)
    return prim.replace_data(where(count > 0, average, median), median)


class NanmedianOp(MedianOp, name="nanmedian"):
    """The median of the elements that are not NaN. Where there are none, the position is -1."""

    def middle(self, numbers: Tensor, count: Extent) -> tuple[Tensor, Tensor]:
        return (numbers - 1) // 2, where(numbers > 0, numbers // 2, -1)
