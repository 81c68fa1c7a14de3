"""Ops that depend on the order of elements: running sums, arg-extrema and sorting."""

from dialects_td import dtypes
from dialects_td.builder import require
from dialects_td.declaration import Cotangents, ForwardOnly, PdOp
from dialects_td.dtypes import DType
from dialects_td.extents import Extent
from dialects_td.fields import Int, Result
from dialects_td.ops.control_flow import while_loop
from dialects_td.ops.elementwise import Unary
from dialects_td.ops.reductions import require_elements
from dialects_td.registry import pd, prim
from dialects_td.tensors import (
    axis_of,
    broadcast_to,
    narrow,
    positions,
    reduce,
    reshape,
    take_along,
    where,
    widen,
)
from dialects_td.values import Tensor, scalar


def _lines(x: Tensor, axis: Extent, flatten: bool = False) -> tuple[Tensor, int]:
    """`x` with at least one axis, and the axis to work along."""
    if flatten or x.rank == 0:
        return reshape(x, [x.size]), 0
    return x, axis_of(axis, x.rank)


class CumsumOp(Unary, name="cumsum"):
    """The running sum along `axis`, from the far end when `reverse` is set."""

    axis: Int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    def decompose(self) -> Tensor:
        x, axis = _lines(widen(self.x), self.axis, self.flatten)
        count = x.shape[axis]

        def shifted(sums: Tensor, distance: "Tensor | int") -> Tensor:
            source = positions(count) + (distance if self.reverse else -distance)
            exists = reshape((source >= 0) & (source < count), positions(count, axis, x.rank).shape)
            return where(exists, prim.gather(sums, [source], axis), 0)

        # Each round doubles the length of the sums, so that every element is worked on at once.
        _, sums = while_loop(
            lambda distance, _: distance < count,
            lambda distance, sums: (distance * 2, sums + shifted(sums, distance)),
            [scalar(1, dtypes.INT64), shifted(x, 1) if self.exclusive else x],
        )
        return reshape(sums, x.shape if self.flatten else self.x.shape).astype(self.x.dtype)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(self.rebuild(x=dout, reverse=not self.reverse), self.x.shape)}


def first_position(x: Tensor, axis: int, kind: str) -> Tensor:
    """Where the max or min first occurs along `axis`, which is kept. NaN wins."""
    is_hit = x.equals(reduce(x, kind, [axis])) | x.differs(x)
    return reduce(
        where(is_hit, positions(x.shape[axis], axis, x.rank), x.shape[axis]), "min", [axis]
    )


class ArgExtremum(Unary, traits=[ForwardOnly]):
    axis: Int = -1
    keepdims: bool = False
    flatten: bool = False
    dtype: DType = dtypes.INT64

    def position(self, kind: str) -> Tensor:
        x, axis = _lines(self.x, self.axis, self.flatten)
        require_elements(x, [axis])
        if self.flatten or self.x.rank == 0:
            shape: list[Extent] = [1 for _ in range(self.x.rank * self.keepdims)]
        else:
            shape = [*x.shape[:axis], *[1] * self.keepdims, *x.shape[axis + 1 :]]
        return reshape(first_position(x, axis, kind), shape).astype(self.dtype)


class ArgmaxOp(ArgExtremum, name="argmax"):
    """The position of the first largest element."""

    def decompose(self) -> Tensor:
        return self.position("max")


class ArgminOp(ArgExtremum, name="argmin"):
    """The position of the first smallest element."""

    def decompose(self) -> Tensor:
        return self.position("min")


def sorting_order(x: Tensor, axis: int, descending: bool) -> Tensor:
    """The positions that sort `x` stably, with NaN as the largest value.

    This is a bitonic network in which every comparison points the same way, so a partner past the
    end can be skipped and any length works.
    """
    count = x.shape[axis]
    place = positions(count)
    lined_up = positions(count, axis, x.rank).shape

    def exchange(run: Tensor, mask: Tensor, keys: Tensor, order: Tensor) -> tuple[Tensor, ...]:
        partner = place ^ mask
        partner = where(partner < count, partner, place)
        other_keys, other_order = (prim.gather(t, [partner], axis) for t in (keys, order))
        small, large = (keys, other_keys) if descending else (other_keys, keys)
        is_tie = small.equals(large) | (small.differs(small) & large.differs(large))
        is_ahead = where(is_tie, other_order < order, (small < large) | large.differs(large))
        swaps = is_ahead.equals(reshape(place < partner, lined_up))
        # The masks for runs of 8 are 7, 2 and 1.
        next_mask = where(mask.equals(run - 1), run // 4, mask // 2)
        is_done = next_mask.equals(0)
        return (
            where(is_done, run * 2, run),
            where(is_done, run * 2 - 1, next_mask),
            where(swaps, other_keys, keys),
            where(swaps, other_order, order),
        )

    counters = [scalar(2, dtypes.INT64), scalar(1, dtypes.INT64)]
    start = [pd.share_data(x), broadcast_to(reshape(place, lined_up), x.shape)]
    return while_loop(lambda run, *_: run < 2 * count, exchange, counters + start)[-1]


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
        x, axis = _lines(self.x, self.axis)
        require(self.k <= x.shape[axis], "k is larger than the axis")
        order = narrow(sorting_order(x, axis, self.largest), axis, 0, self.k)
        shape = order.shape if self.x.rank else ()
        return reshape(take_along(x, order, axis), shape), reshape(order, shape)


class ArgsortOp(PdOp, name="argsort"):
    """x sorted along `axis`, and the positions that sort it. The sort is always stable."""

    x: Tensor
    axis: int = -1
    descending: bool = False
    stable: bool = False
    out: Result[Tensor]
    indices: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, axis = _lines(self.x, self.axis)
        return pd.topk(self.x, x.shape[axis], self.axis, largest=self.descending)
