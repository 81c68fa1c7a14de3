"""The order of elements: comparisons that place NaN, a sorting network, and selection."""

import math
from collections.abc import Callable

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    along,
    narrow,
    places_along,
    positions,
    reduce,
    reshape,
    take_along,
    unsqueeze,
    where,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop

# Whether the first keys come before the second, and whether they tie.
Compare = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]

# How many elements `best_positions` takes together, when it cannot know the best number.
_USUAL_GROUP = 32
_SMALLEST_GROUP = 4


def rising(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The order in which NaN is the largest value."""
    if not (a.is_float or b.is_float):
        return a < b, a.equals(b)
    a_is_nan, b_is_nan = a.differs(a), b.differs(b)
    return (a < b) | (b_is_nan & ~a_is_nan), a.equals(b) | (a_is_nan & b_is_nan)


def falling(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return rising(b, a)


def sorted_labels(keys: Tensor, labels: Tensor, axis: int, compare: Compare) -> Tensor:
    """`labels` in the order of their `keys`. Of keys that tie, the lower label is first.

    This is a bitonic network in which every comparison points the same way, so a partner past the
    end can be skipped and any length works.
    """
    count = keys.shape[axis]
    place = positions(count)

    def exchange(run: Tensor, mask: Tensor, keys: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
        partner = place ^ mask
        partner = where(partner < count, partner, place)
        other_keys, other_labels = (prim.gather(t, [partner], axis) for t in (keys, labels))
        is_before, is_tie = compare(other_keys, keys)
        is_ahead = where(is_tie, other_labels < labels, is_before)
        swaps = is_ahead.equals(along(place < partner, axis, keys.rank))
        # The masks for runs of 8 are 7, 2 and 1.
        next_mask = where(mask.equals(run - 1), run // 4, mask // 2)
        is_done = next_mask.equals(0)
        return (
            where(is_done, run * 2, run),
            where(is_done, run * 2 - 1, next_mask),
            where(swaps, other_keys, keys),
            where(swaps, other_labels, labels),
        )

    start = [scalar(2, dtypes.INT64), scalar(1, dtypes.INT64), keys.detach(), labels]
    return while_loop(lambda run, *_: run < 2 * count, exchange, start)[-1]


def sorting_order(x: Tensor, axis: int, descending: bool = False) -> Tensor:
    """The positions that sort `x` stably, with NaN as the largest value."""
    return sorted_labels(x, places_along(x, axis), axis, falling if descending else rising)


def first_position(x: Tensor, axis: int, kind: ReductionKind) -> Tensor:
    """Where the max or min first occurs along `axis`, which is kept. NaN wins."""
    is_hit = x.equals(reduce(x, kind, [axis])) | x.differs(x)
    return reduce(
        where(is_hit, positions(x.shape[axis], axis, x.rank), x.shape[axis]), "min", [axis]
    )


def best_positions(x: Tensor, axis: int, k: Extent, descending: bool) -> Tensor:
    """The first `k` entries of `sorting_order`.

    A long axis is cut into groups. The best k elements lie in the k groups with the best leaders,
    so only the leaders and those groups are sorted.
    """
    x, count = x.detach(), x.shape[axis]
    if provably(k == 1) and descending:
        return first_position(x, axis, "max")
    is_static = isinstance(count, int) and isinstance(k, int)
    size = math.isqrt(count // max(k, 1)) if is_static else _USUAL_GROUP
    if provably(k == count) or provably(k == 0) or size < _SMALLEST_GROUP:
        return narrow(sorting_order(x, axis, descending), axis, 0, k)

    groups, none = extents.ceil_divide(count, size), (0,) * x.rank
    x = prim.pad(x, none, with_axis(none, axis, groups * size - count), _last(x.dtype, descending))
    leaders = _leaders(reshape(x, with_axis(x.shape, axis, groups, size)), axis + 1, descending)
    chosen = narrow(sorting_order(leaders, axis, descending), axis, 0, extents.minimum(k, groups))
    members = unsqueeze(chosen, axis + 1) * size + positions(size, axis + 1, x.rank + 1)
    members = reshape(members, with_axis(x.shape, axis, chosen.shape[axis] * size))
    compare = falling if descending else rising
    return narrow(sorted_labels(take_along(x, members, axis), members, axis, compare), axis, 0, k)


def _last(dtype: DType, descending: bool) -> float:
    """The value that no other comes after."""
    if dtypes.is_float(dtype):
        return -math.inf if descending else math.nan
    if dtype == dtypes.BOOL:
        return int(not descending)
    return np.iinfo(dtype).min if descending else np.iinfo(dtype).max


def _leaders(x: Tensor, axis: int, descending: bool) -> Tensor:
    """The element of each line that sorts first."""
    if descending or not x.is_float:
        return reduce(x, "max" if descending else "min", [axis], keep=False)
    is_nan = x.differs(x)
    least = reduce(where(is_nan, math.inf, x), "min", [axis], keep=False)
    return where(reduce(is_nan, "min", [axis], keep=False), math.nan, least)
