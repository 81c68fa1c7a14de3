"""Writing at indices that are tensors. Updates that meet at one place may be combined."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pyir.dialects_td.algorithms.ordering import sorting_order
from pyir.dialects_td.algorithms.scans import scan
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import CustomVjp, PdOp, declare_in_place
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.fields import Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    checked_index,
    flat,
    full,
    inverse,
    lines_of,
    narrow,
    positions,
    require_rank,
    reshape,
    transpose,
    where,
    widen,
    with_axis,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.manipulation.gathers import Indexed, coordinates, extent_along, row_index
from pyir.dialects_td.primitives.gathers import gathered_shape


class ScatterRowsOp(Indexed, name="scatter"):
    """x, with the rows at `index` replaced: by the last update, or by the sum of the updates."""

    updates: Tensor
    overwrite: bool = True

    def decompose(self) -> Tensor:
        x, updates = self.x, self.updates
        index = row_index(self.index, extent_along(x, 0)[1])
        if index.rank:  # Paddle allows spare updates.
            updates = narrow(updates, 0, 0, index.shape[0])
        if not self.overwrite:
            x = prim.scatter(x, full(updates.shape, 0, x.dtype), [index])
        return prim.scatter(x, updates, [index], accumulate=not self.overwrite)


class ScatterNdAddOp(Indexed, name="scatter_nd_add"):
    """x, with `updates` added at the coordinates in the last axis of `index`."""

    updates: Tensor

    def decompose(self) -> Tensor:
        return prim.scatter(self.x, self.updates, coordinates(self.x, self.index), accumulate=True)


class IndexPutOp(PdOp, name="index_put", traits=[CustomVjp]):
    """x, with `value` written or added at `x[*indices]`. A mask stands for its true places."""

    x: Tensor
    indices: Tensors
    value: Tensor
    accumulate: bool = False
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        listed: list[Tensor] = []
        for index in self.indices:
            is_mask = index.dtype == dtypes.BOOL
            listed += pd.unbind(pd.nonzero(index), 1) if is_mask else [index]
        pairs = zip(listed, self.x.shape, strict=False)
        indices = (*(checked_index(*pair) for pair in pairs), *listed[self.x.rank :])
        shape = broadcast_shapes(gathered_shape(self.x, indices, 0), self.value.shape)
        return prim.scatter(self.x, broadcast_to(self.value, shape), indices, self.accumulate)


def _totals(blank: Tensor, updates: Tensor, targets: Tensor) -> Tensor:
    return prim.scatter(blank, updates.astype(blank.dtype), [targets], accumulate=True)


def _folded(
    x: Tensor, updates: Tensor, targets: Tensor, function: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """x, with each target replaced by the fold of its updates."""

    def within_runs(earlier: Sequence[Tensor], later: Sequence[Tensor]) -> list[Tensor]:
        is_same = earlier[0].equals(later[0])
        return [later[0], where(is_same, function(earlier[1], later[1]), later[1])]

    order = sorting_order(targets, 0)
    targets, folds = scan(within_runs, [prim.gather(t, [order]) for t in (targets, updates)], 0)
    return prim.scatter(x, folds, [targets])


def _stretched(x: Tensor, shape: Shape) -> Tensor:
    """x, with each extent of 1 broadcast to that in `shape`."""
    pairs = zip(x.shape, shape, strict=True)
    return broadcast_to(x, (extents.select(n == 1, wanted, n) for n, wanted in pairs))


class PutAlongAxisOp(PdOp, name="put_along_axis"):
    """`arr`, with each of `values` written or reduced into its own line along `axis`."""

    arr: Tensor
    indices: Tensor
    values: Tensor
    axis: int
    reduce: Literal["assign", "add", "mul", "multiply", "mean", "amax", "amin"] = "assign"
    include_self: bool = True
    out: Result[Tensor]

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """`indices` is broadcast to all lines of `arr`, and `values` to `indices`."""
        if not {"arr", "indices", "values", "axis"} <= given.keys():
            return given
        (arr, axis), index = lines_of(given["arr"], given["axis"]), given["indices"]
        if index.rank != arr.rank:
            return given
        index = _stretched(index, with_axis(arr.shape, axis, index.shape[axis]))
        require_rank(given["values"], "values", *range(arr.rank + 1))
        values = _stretched(with_rank(given["values"], arr.rank), index.shape)
        return given | {"indices": index, "values": values}

    def decompose(self) -> Tensor:
        arr, axis = lines_of(self.arr, self.axis)
        index, values = with_rank(self.indices, 1), with_rank(self.values, 1)
        require_rank(index, "indices", arr.rank)
        require_rank(values, "values", arr.rank)
        targets = scalar(0, dtypes.INT64)
        for i, (extent, count) in enumerate(zip(arr.shape, index.shape, strict=True)):
            fits = 1 if i == axis else count <= extent
            require(fits, "indices is larger than arr: ", index.shape, " and ", arr.shape)
            place = checked_index(index, extent) if i == axis else positions(count, i, arr.rank)
            targets = targets * extent + place
        updates = prim.slice(values, (0,) * arr.rank, index.shape, (1,) * arr.rank)
        x, updates = (widen(flat(t).astype(arr.dtype)) for t in (arr, updates))
        return reshape(self._put(x, updates, flat(targets)), self.arr.shape).astype(arr.dtype)

    def _put(self, x: Tensor, updates: Tensor, targets: Tensor) -> Tensor:
        if self.reduce == "assign":
            return prim.scatter(x, updates, [targets])
        # Whether an element of x takes part. One that no update reaches always does.
        stays, ones = full(x.shape, 1, dtypes.BOOL), full(updates.shape, 1, dtypes.BOOL)
        if not self.include_self:
            stays = prim.scatter(stays, ~ones, [targets])
        match self.reduce:
            case "add":
                return _totals(where(stays, x, 0), updates, targets)
            case "mul" | "multiply":
                factors = _folded(full(x.shape, 1, x.dtype), updates, targets, operator.mul)
                return where(stays, x, 1) * factors
            case "mean":
                return self._mean(x, stays, updates, ones, targets)
        function = pd.maximum if self.reduce == "amax" else pd.minimum
        best = _folded(x.detach(), updates.detach(), targets, function)
        best = where(stays, function(x.detach(), best), best)
        if not x.is_float:
            return best
        wins = updates.equals(prim.gather(best, [targets]))
        # The elements that tie for the extremum share its gradient.
        return prim.replace_data(
            self._mean(x, stays & x.equals(best), updates, wins, targets), best
        )

    @staticmethod
    def _mean(x: Tensor, stays: Tensor, updates: Tensor, counts: Tensor, targets: Tensor) -> Tensor:
        """The average of the elements that stay and the updates that count."""
        total = _totals(where(stays, x, 0), where(counts, updates, 0), targets)
        number = _totals(stays.astype(dtypes.INT64), counts, targets).maximum(1).astype(x.dtype)
        return total / number if x.is_float else total // number


class IndexAddOp(Indexed, name="index_add", traits=[CustomVjp]):
    """x, with the slices of `add_value` added at `index` along `axis`."""

    add_value: Tensor
    axis: int = 0

    def decompose(self) -> Tensor:
        x, axis = lines_of(self.x, self.axis)
        require_rank(self.add_value, "add_value", x.rank)
        order = (axis, *with_axis(range(x.rank), axis))
        index = checked_index(flat(self.index), x.shape[axis])
        added = _totals(transpose(x, order), transpose(self.add_value, order), index)
        return transpose(added, inverse(order))


declare_in_place(PutAlongAxisOp)
declare_in_place(IndexAddOp)
declare_in_place(ScatterRowsOp)
declare_in_place(IndexPutOp)
