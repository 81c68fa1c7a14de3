"""Non-maximum suppression.

The boxes that pass the score threshold become one flat list, in which each belongs to a *group*: a
class in an image. A trip of a loop takes one box from every group, so the work follows the number
of candidates and of kept boxes, and no matrix of overlaps is ever built.
"""

from collections.abc import Callable

from pyir.dialects_td.algorithms.compaction import compress
from pyir.dialects_td.algorithms.ordering import sorting_order
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import full, positions, reduce, where
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop


def take(x: Tensor, index: Tensor) -> Tensor:
    return prim.gather(x, [index])


def _any(mask: Tensor) -> Tensor:
    return reduce(mask, "max", range(mask.rank), keep=False)


def _group_starts(groups: Tensor, group_count: Extent) -> Tensor:
    """For each entry of a list, the position of the first one in its group."""
    backwards = groups.size - 1 - positions(groups.size)
    blank = full([group_count], 0, dtypes.INT64)
    return take(prim.scatter(blank, backwards, [take(groups, backwards)]), groups)


def best_of_each(scores: Tensor, groups: Tensor, group_count: Extent, limit: int) -> Tensor:
    """The positions of each group's `limit` best scores, by group and then by falling score."""
    order = sorting_order(scores, 0, descending=True)
    order = take(order, sorting_order(take(groups, order), 0, descending=False))
    if limit < 0:
        return order
    ranks = positions(order.size) - _group_starts(take(groups, order), group_count)
    return compress(order, ranks < limit)


def greedy_nms(
    boxes: Tensor,
    groups: Tensor,
    group_count: Extent,
    measure: Callable[[Tensor, Tensor], Tensor],
    threshold: float,
    eta: float = 1.0,
    limit: int = -1,
) -> Tensor:
    """Which boxes to keep: up to `limit` in each group, which overlap no earlier kept one.

    While the threshold is above 0.5, each kept box multiplies it by `eta`.
    """
    count = groups.size

    def goes_on(trips: Tensor, is_open: Tensor, *_: Tensor) -> Tensor:
        return _any(is_open) if limit < 0 else _any(is_open) & (trips < limit)

    def keep_one(
        trips: Tensor, is_open: Tensor, is_kept: Tensor, worst: Tensor, bar: Tensor
    ) -> list[Tensor]:
        # The boxes that are settled form a spare group.
        leaders = _group_starts(where(is_open, groups, group_count), group_count + 1)
        is_leader = is_open & leaders.equals(positions(count))
        worst = worst.maximum(measure(boxes, take(boxes, leaders)))
        bar = where(bar > 0.5, bar * eta, bar) if eta < 1 else bar
        return [trips + 1, is_open & ~is_leader & (worst <= bar), is_kept | is_leader, worst, bar]

    masks = [full([count], flag, dtypes.BOOL) for flag in (True, False)]
    overlaps = [full([count], 0, boxes.dtype), scalar(threshold, boxes.dtype)]
    start = [scalar(0, dtypes.INT64), *masks, *overlaps]
    return while_loop(goes_on, keep_one, start)[2]


def matrix_nms(
    boxes: Tensor,
    groups: Tensor,
    group_count: Extent,
    measure: Callable[[Tensor, Tensor], Tensor],
    sigma: float | None,
) -> Tensor:
    """The factor by which each box's score decays: as a Gaussian, or without `sigma` linearly."""
    count, starts = groups.size, _group_starts(groups, group_count)
    ranks = positions(count) - starts

    def compare(rank: Tensor, worst: Tensor, decay: Tensor) -> list[Tensor]:
        """With the box of this rank, whose own worst overlap is final by now."""
        rival, is_behind = starts + rank, ranks > rank
        overlap, compensation = measure(boxes, take(boxes, rival)), take(worst, rival)
        if sigma is None:
            factor = (1 - overlap) / (1 - compensation)
        else:
            factor = pd.exp((compensation * compensation - overlap * overlap) * sigma)
        worst = where(is_behind & (overlap > worst), overlap, worst)
        return [rank + 1, worst, where(is_behind & (factor < decay), factor, decay)]

    start = [scalar(0, dtypes.INT64), *(full([count], n, boxes.dtype) for n in (0, 1))]
    return while_loop(lambda rank, *_: _any(ranks > rank), compare, start)[2]
