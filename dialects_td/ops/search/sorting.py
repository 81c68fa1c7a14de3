"""Ops that depend on the order of elements: arg-extrema, sorting and searching."""

from typing import Any

from pyir.dialects_td.algorithms.ordering import best_positions, first_position
from pyir.dialects_td.core import dtypes, structure
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import possibly
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    ReductionKind,
    full,
    lines_of,
    positions,
    require_elements,
    reshape,
    same_shape,
    take_along,
    where,
    with_axis,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.kernels import HasStages
from pyir.dialects_td.primitives.sorting import SortingOrderOp, rising, sorted_values


class ArgExtremum(Unary, traits=[ForwardOnly]):
    axis: Int = -1
    keepdims: bool = False
    flatten: bool = False
    dtype: DType = dtypes.INT64

    api_derived = ("axis", "flatten")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Without an axis, the position counts all elements."""
        return {"flatten": "axis" not in given} | given

    def position(self, kind: ReductionKind) -> Tensor:
        x, axis = lines_of(self.x, self.axis, self.flatten)
        require_elements(x, [axis])
        if self.flatten or self.x.rank == 0:
            shape = (1,) * self.x.rank if self.keepdims else ()
        else:
            shape = with_axis(x.shape, axis, 1) if self.keepdims else with_axis(x.shape, axis)
        return reshape(first_position(x, axis, kind), shape).astype(self.dtype)


class ArgmaxOp(ArgExtremum, name="argmax"):
    """The position of the first largest element."""

    def decompose(self) -> Tensor:
        return self.position("max")


class ArgminOp(ArgExtremum, name="argmin"):
    """The position of the first smallest element."""

    def decompose(self) -> Tensor:
        return self.position("min")


class TopkOp(PdOp, name="topk"):
    """The `k` largest or smallest elements along `axis`, in order, and their positions."""

    x: Tensor
    k: Int
    axis: int = -1
    largest: bool = True
    sorted: bool = True
    out: Result[Tensor]
    indices: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = lines_of(self.x, self.axis)
        count = x.shape[axis]
        require(self.k <= count, "k is larger than the axis: ", self.k, " for the extent ", count)
        order = best_positions(x, axis, self.k, self.largest)
        shape = order.shape if self.x.rank else ()
        return reshape(take_along(x, order, axis), shape), reshape(order, shape)


class ArgsortOp(PdOp, HasStages, name="argsort"):
    """x sorted along `axis`, and the positions that sort it. The sort is always stable."""

    x: Tensor
    axis: int = -1
    descending: bool = False
    stable: bool = False
    out: Result[Tensor]
    indices: Result[Tensor]

    stages = SortingOrderOp.stages

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = lines_of(self.x, self.axis)
        return pd.topk(self.x, x.shape[axis], self.axis, largest=self.descending)

    def in_stages(self) -> tuple[Tensor, Tensor]:
        if self.operation is None or structure.is_used(self.operation.results[1]):
            return self.decompose()
        out = sorted_values(*lines_of(self.x, self.axis), self.descending)
        return reshape(out, self.x.shape), full(self.x.shape, 0, dtypes.INT64)


class SearchsortedOp(PdOp, name="searchsorted", traits=[ForwardOnly]):
    """How many elements of a rising last axis are below each value, or with `right`, not above."""

    sorted_sequence: Tensor
    values: Tensor
    out_int32: bool = False
    right: bool = False
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        sequence, values = promote(
            with_rank(self.sorted_sequence, 1).detach(), self.values.detach()
        )
        *batch, count = sequence.shape
        if batch:
            same_shape(tuple(batch), values.shape[:-1], "but for the last axis, the operands")
        grid = [
            positions(n, axis, values.rank) for axis, n in enumerate(values.shape[: len(batch)])
        ]

        def halve(span: Tensor, low: Tensor) -> list[Tensor]:
            """The answer is from `low` to `low + span`."""
            half = (span + 1) // 2
            is_below, is_tie = rising(prim.gather(sequence, [*grid, low + (half - 1)]), values)
            return [
                span - half,
                where(is_below | is_tie if self.right else is_below, low + half, low),
            ]

        found = full(values.shape, 0, dtypes.INT64)
        if possibly(count != 0):
            _, found = while_loop(
                lambda span, _: span > 0, halve, [scalar(count, dtypes.INT64), found]
            )
        return found.astype(dtypes.INT32 if self.out_int32 else dtypes.INT64)
