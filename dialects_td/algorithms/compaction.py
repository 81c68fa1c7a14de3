"""Stream compaction: the places where a mask is true, by a prefix sum and a scatter."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    full,
    narrow,
    positions,
    reduce,
    where,
)
from pyir.dialects_td.core.values import Tensor


def count_of(mask: Tensor) -> extents.Extent:
    """How many elements are true, or the sum of counts."""
    total = reduce(mask.astype(dtypes.INT64), "sum", range(mask.rank), keep=False)
    return extents.maximum(total.extent, 0)


def true_positions(mask: Tensor) -> Tensor:
    """Where a list of bools is true, in rising order."""
    count = count_of(mask)
    # The false places all write to one spare slot at the end.
    slots = where(mask, pd.cumsum(mask.astype(dtypes.INT64)) - 1, count)
    found = prim.scatter(full([count + 1], 0, dtypes.INT64), positions(mask.size), [slots])
    return narrow(found, 0, 0, count)


def compress(x: Tensor, mask: Tensor) -> Tensor:
    """The rows of x for which `mask` is true."""
    return prim.gather(x, [true_positions(mask)])
