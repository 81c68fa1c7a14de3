"""Lists of integers, and ragged lists: one flat list that counts cut into groups."""

from pyir.dialects_td.algorithms.compaction import compress, count_of
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import full, narrow, positions, reshape
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop


def integer_list(x: Tensor, name: str, length: Extent | None = None) -> Tensor:
    """A list or a column of integers, as a list of int64."""
    if x.dtype.kind not in "iu":
        raise IRError(f"{name} must hold integers, not {x.type}")
    count = x.shape[0] if x.rank else 1
    require(x.size == count, f"{name} must be a list or a column, not of the shape ", x.shape)
    if length is not None:
        count = same(count, length, f"{name} has the wrong length")
    return reshape(x, [count]).astype(dtypes.INT64)


def first_occurrences(x: Tensor) -> Tensor:
    """For each entry of a list of int64, the first position that holds the same number.

    Each round hashes the open entries into a table. The number that wins a slot is settled, with
    all its copies, so most are each time.
    """

    def settle(salt: Tensor, pending: Tensor, firsts: Tensor) -> list[Tensor]:
        numbers, size = prim.gather(x, [pending]), 2 * pending.size
        slots = ((prim.hash(numbers + salt) & (2**31 - 1)) * size) >> 31
        table = prim.scatter(full([size], 0, dtypes.INT64), pending, [slots])
        winners = prim.gather(table, [slots])
        losers = compress(pending, prim.gather(x, [winners]).differs(numbers))
        return [salt + 1, losers, prim.scatter(firsts, winners, [pending])]

    backwards = x.size - 1 - positions(x.size)  # The last write wins.
    start = [scalar(0, dtypes.INT64), backwards, full(x.shape, 0, dtypes.INT64)]
    return while_loop(lambda _, pending, __: scalar(pending.size, dtypes.INT64) > 0, settle, start)[
        2
    ]


def group_starts(counts: Tensor) -> Tensor:
    return pd.cumsum(counts) - counts


def group_numbers(counts: Tensor) -> Tensor:
    """The group of each entry: i, as often as `counts[i]` says."""
    total, ones = count_of(counts), full(counts.shape, 1, dtypes.INT64)
    ends = prim.scatter(full([total + 1], 0, dtypes.INT64), ones, [pd.cumsum(counts)], True)
    return pd.cumsum(narrow(ends, 0, 0, total))
