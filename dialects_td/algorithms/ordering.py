"""The positions of elements in their order: of all, of the first, or of the first few."""

import math

import numpy as np

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    narrow,
    positions,
    reduce,
    reshape,
    take_along,
    unsqueeze,
    where,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor

# How many elements `best_positions` takes together, when it cannot know the best number.
_USUAL_GROUP = 32
_SMALLEST_GROUP = 4


def sorting_order(x: Tensor, axis: int, descending: bool = False) -> Tensor:
    """The positions that sort `x` stably, with NaN as the largest value."""
    return prim.sorting_order(x.detach(), axis, descending)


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
    # The groups return to their own order, so that ties keep theirs.
    chosen = take_along(chosen, sorting_order(chosen.astype(dtypes.INT32), axis), axis)
    members = unsqueeze(chosen, axis + 1) * size + positions(size, axis + 1, x.rank + 1)
    members = reshape(members, with_axis(x.shape, axis, chosen.shape[axis] * size))
    order = sorting_order(take_along(x, members, axis), axis, descending)
    return take_along(members, narrow(order, axis, 0, k), axis)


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
