"""The stable sort: as a network over whole tensors, and as a merge sort in a machine's kernels.

For positions, the merge sort takes *words*. A word holds 32 bits of a key and then its position,
so no two are equal. It is read as a float64, whose minimum is one instruction on every processor.
"""

from collections.abc import Callable

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    axis_of,
    inverse,
    places_along,
    positions,
    reduce,
    take_along,
    transpose,
    where,
    widen,
    with_axis,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import cond, while_loop
from pyir.dialects_td.primitives.kernels import HasKernel, HasStages

# Whether the first keys come before the second, and whether they tie.
Compare = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]

RUN = 2048  # Two buffers of so many words fit the first cache.
_POSITIONS = 1 << 30
_DIGIT_BITS = 32
_LEAST_NORMAL = 1 << 52  # The bits of that float64.
_LARGEST_EXACT = 1 << 53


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


class SortsRuns(HasKernel, traits=[ForwardOnly]):
    """Sorts each run along the last axis of float32 or float64 with no NaN and one kind of zero."""

    x: Tensor
    out: Result[Tensor]

    def infer(self) -> Tensor:
        if self.x.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64) or not self.x.rank:
            raise IRError(f"needs float32 or float64 with an axis, not {self.x.type}")
        return Tensor(self.x.dtype, self.x.shape)

    def in_runs_of(self, length: Extent) -> Tensor:
        axis = self.x.rank - 1
        order = prim.sorting_order(self.x, axis)
        order = take_along(order, prim.sorting_order(order // length, axis), axis)
        return take_along(self.x, order, axis)


class SortRunsOp(SortsRuns, name="sort_runs"):
    """x with each run of 2,048 elements of its last axis sorted."""

    def decompose(self) -> Tensor:
        return self.in_runs_of(RUN)


class MergeRunsOp(SortsRuns, name="merge_runs"):
    """Joins the sorted runs of `run` elements along the last axis, two by two."""

    run: Int

    def decompose(self) -> Tensor:
        return self.in_runs_of(2 * self.run)


class SortingOrderOp(HasKernel, HasStages, name="sorting_order", traits=[ForwardOnly]):
    """The positions that sort x stably along `axis`, with NaN as the largest value."""

    x: Tensor
    axis: int = -1
    descending: bool = False
    out: Result[Tensor]

    stages = (SortRunsOp, MergeRunsOp)

    def infer(self) -> Tensor:
        axis_of(self.axis, self.x.rank)
        return Tensor(dtypes.INT64, self.x.shape)

    def decompose(self) -> Tensor:
        x, axis = self.x, axis_of(self.axis, self.x.rank)
        return sorted_labels(x, places_along(x, axis), axis, falling if self.descending else rising)

    def in_stages(self) -> Tensor:
        x, axis = self.x, axis_of(self.axis, self.x.rank)
        count = x.shape[axis]
        if provably(count <= 1) or provably(x.size == 0):
            return places_along(x, axis)
        require(count <= _POSITIONS, f"a sort takes {_POSITIONS} elements at most, not ", count)
        axes = (*with_axis(range(x.rank), axis), axis)
        keys = _as_integers(transpose(x, axes))
        keys = ~keys if self.descending else keys
        if keys.dtype == dtypes.INT64:
            return transpose(_order_by_digits(keys), inverse(axes))
        digits = keys.astype(dtypes.INT64) - np.iinfo(dtypes.INT32).min
        return transpose(_order_by_digit(digits), inverse(axes))


def sorted_values(x: Tensor, axis: int, descending: bool) -> Tensor:
    """x in its sorting order, which the kernels mostly need not find."""
    if provably(x.shape[axis] <= 1) or provably(x.size == 0):
        return x

    def as_floats() -> list[Tensor]:
        axes = (*with_axis(range(x.rank), axis), axis)
        is_single = x.dtype.itemsize < 4 or x.dtype == dtypes.FLOAT32
        keys = transpose(x, axes).astype(dtypes.FLOAT32 if is_single else dtypes.FLOAT64)
        keys = -_merge_sort(-keys) if descending else _merge_sort(keys)
        return [transpose(keys.astype(x.dtype), inverse(axes))]

    def by_order() -> list[Tensor]:
        return [take_along(x, prim.sorting_order(x, axis, descending), axis)]

    # These could tie, as floats, with elements whose bits differ.
    if x.is_float:
        is_odd = ~((x < 0) | (1 / x >= 0))  # NaN and -0.0.
    elif x.dtype == dtypes.INT64:
        is_odd = (x < -_LARGEST_EXACT) | (x > _LARGEST_EXACT)
    else:
        return as_floats()[0]
    return cond(reduce(is_odd, "max", range(x.rank), keep=False), by_order, as_floats)[0]


def _merge_sort(x: Tensor) -> Tensor:
    count, x = x.shape[-1], prim.sort_runs(x)
    if provably(count <= RUN):
        return x
    return while_loop(
        lambda run, _: run < count,
        lambda run, x: [run * 2, prim.merge_runs(x, run.extent)],
        [scalar(RUN, dtypes.INT64), x],
    )[1]


def _as_integers(x: Tensor) -> Tensor:
    """int32 or int64 keys in the order of x. The two zeros tie, and so do all NaNs."""
    if not x.is_float:
        return x if x.dtype == dtypes.INT64 else x.astype(dtypes.INT32)
    bits = prim.bitcast(widen(x), dtypes.INT64 if x.dtype.itemsize == 8 else dtypes.INT32)
    most = int(np.iinfo(bits.dtype).max)
    return where(x.differs(x), most, where(bits < 0, -(bits & most), bits))


def _order_by_digit(digits: Tensor) -> Tensor:
    """The stable order, along the last axis, of numbers from 0 to below 2 ** 32."""
    places = places_along(digits, digits.rank - 1)
    words = prim.bitcast(digits * _POSITIONS + places + _LEAST_NORMAL, dtypes.FLOAT64)
    return prim.bitcast(_merge_sort(words), dtypes.INT64) & (_POSITIONS - 1)


def _order_by_digits(keys: Tensor) -> Tensor:
    """Sorts by the low half of each key, and then by the high half, unless all keys are close."""
    axis = keys.rank - 1
    least, most = (reduce(keys, kind, range(keys.rank), keep=False) for kind in ("min", "max"))

    def by_digit(spread: Tensor, shift: Tensor, order: Tensor) -> list[Tensor]:
        digits = ((take_along(keys, order, axis) - least) >> shift) & (2**_DIGIT_BITS - 1)
        return [
            pd.bitwise_right_shift(spread, scalar(_DIGIT_BITS, dtypes.INT64), is_arithmetic=False),
            shift + _DIGIT_BITS,
            take_along(order, _order_by_digit(digits), axis),
        ]

    start = [most - least, scalar(0, dtypes.INT64), places_along(keys, axis)]
    return while_loop(lambda spread, *_: spread.differs(0), by_digit, start)[-1]
