"""Distinct values, and how often values occur."""

from typing import ClassVar

from pyir.dialects_td.algorithms.compaction import true_positions
from pyir.dialects_td.algorithms.ordering import sorting_order
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    check,
    checked_index,
    flat,
    full,
    largest,
    lines_of,
    narrow,
    positions,
    reduce,
    require_rank,
    slices_as_rows,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.sorting import rising, sorted_labels


def _row_order(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Compares the rows of two matrices as words are compared."""
    is_before, is_tie = rising(a, b)
    width = a.shape[1]
    first_before, first_other = (
        reduce(where(mask, positions(width), width), "min", [1]) for mask in (is_before, ~is_tie)
    )
    return (first_before < width) & first_before.equals(first_other), first_other.equals(width)


def _runs(rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For runs of equal rows: where each starts, the run of each row, and the length of each."""
    count = rows.shape[0]
    place = positions(count)
    changes = reduce(rows.differs(prim.gather(rows, [place - 1])), "max", [1], keep=False)
    is_start = changes | place.equals(0)
    starts = true_positions(is_start)
    ends = narrow(prim.pad(starts, [0], [1], scalar(count, dtypes.INT64)), 0, 1, starts.size)
    return starts, pd.cumsum(is_start.astype(dtypes.INT64)) - 1, ends - starts


def _undone(order: Tensor, items: Tensor) -> Tensor:
    """Put `items`, which are listed in `order`, back where they came from."""
    return prim.scatter(full(order.shape, 0, items.dtype), items, [order])


class Distinct(Unary, traits=[ForwardOnly]):
    return_inverse: bool = False
    return_counts: bool = False
    axis: tuple[int, ...] = ()
    dtype: DType = dtypes.INT64

    def slices(self) -> tuple[Tensor, int, Tensor]:
        """x, the axis along which its slices are compared, and a row for each slice."""
        x, axis = lines_of(self.x, self.axis[0] if self.axis else 0, flatten=not self.axis)
        return x, axis, slices_as_rows(x, axis)


class UniqueConsecutiveOp(Distinct, name="unique_consecutive"):
    """One slice for each run of equal ones, the run of each slice, and the runs' lengths."""

    index: Result[Tensor]
    counts: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        x, axis, rows = self.slices()
        starts, runs, lengths = _runs(rows)
        return prim.gather(x, [starts], axis), runs.astype(self.dtype), lengths.astype(self.dtype)


class UniqueOp(Distinct, name="unique"):
    """The distinct slices, where each first occurs, which one each slice is, and their counts.

    They rise if `is_sorted`, and else are in the order of their first occurrence.
    """

    return_index: bool = False
    is_sorted: bool = False
    indices: Result[Tensor]
    inverse: Result[Tensor]
    counts: Result[Tensor]

    api_defaults: ClassVar = {"is_sorted": True}

    def decompose(self) -> tuple[Tensor, ...]:
        x, axis, rows = self.slices()
        if provably(rows.shape[1] == 1):
            order = sorting_order(flat(rows), 0)
        else:
            order = flat(sorted_labels(rows, positions(rows.shape[0], 0, 2), 0, _row_order))
        starts, runs, counts = _runs(prim.gather(rows, [order]))
        firsts, kinds = prim.gather(order, [starts]), _undone(order, runs)
        if not self.is_sorted:
            order = sorting_order(firsts, 0)
            firsts, counts = (prim.gather(t, [order]) for t in (firsts, counts))
            kinds = prim.gather(_undone(order, positions(order.size)), [kinds])
        out = prim.gather(x, [firsts], axis)
        return out, *(t.astype(self.dtype) for t in (firsts, kinds, counts))


def _tally(bins: Tensor, count: Extent, weights: Tensor | None, dtype: DType) -> Tensor:
    amounts = full(bins.shape, 1, dtype) if weights is None else flat(weights).astype(dtype)
    return prim.scatter(full([count], 0, dtype), amounts, [bins], accumulate=True)


class BincountOp(Unary, name="bincount", traits=[ForwardOnly]):
    """How often each integer from 0 occurs in x, or the sum of its `weights`."""

    weights: Tensor | None
    minlength: Int = 0

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 1)
        count = extents.maximum(largest(self.x) + 1, extents.maximum(self.minlength, 0))
        bins = checked_index(self.x, count, wraps=False)
        if self.weights is None:
            return _tally(bins, count, None, dtypes.INT64)
        is_single = self.weights.dtype == dtypes.FLOAT32
        return _tally(bins, count, self.weights, dtypes.FLOAT32 if is_single else dtypes.FLOAT64)


class HistogramOp(PdOp, name="histogram", traits=[ForwardOnly]):
    """Counts in `bins` equal parts of [min, max], or of the data's range if those are equal."""

    input: Tensor
    weight: Tensor | None
    bins: int = 100
    min: float = 0.0
    max: float = 0.0
    density: bool = False
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require(int(self.bins > 0), "bins must be positive")
        require(int(self.min <= self.max), "min must not be above max")
        x = (
            widen(flat(self.input))
            if self.input.is_float
            else flat(self.input).astype(dtypes.INT64)
        )
        low, high = self._range(x)
        is_inside = (x >= low) & (x <= high)
        scaled = where(is_inside, x - low, 0) * self.bins
        place = pd.divide(scaled, high - low).astype(dtypes.INT64).minimum(self.bins - 1)
        # What is outside goes to a spare bin at the end.
        dtype = dtypes.INT64 if self.weight is None and not self.density else dtypes.FLOAT32
        counts = _tally(where(is_inside, place, self.bins), self.bins + 1, self.weight, dtype)
        counts = narrow(counts, 0, 0, self.bins)
        if not self.density:
            return counts
        return counts * self.bins / ((high - low).astype(dtype) * reduce(counts, "sum", [0]))

    def _range(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.min != self.max:
            low, high = scalar(self.min, x.dtype), scalar(self.max, x.dtype)
        else:
            has_data = scalar(x.size > 0, dtypes.BOOL)
            low, high = (where(has_data, reduce(x, kind, [0]), 0) for kind in ("min", "max"))
        if x.is_float:
            check(pd.isfinite(high - low), "the range of a histogram must be finite")
        margin = low.equals(high).astype(x.dtype)
        return low - margin, high + margin
