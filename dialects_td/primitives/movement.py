"""The primitives that move elements without changing them."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.cotangents import Sparse
from pyir.dialects_td.core.declaration import Cotangents, PdOp, PrimOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably, provably_same
from pyir.dialects_td.core.fields import Int, Ints, Number, Result, Tensors
from pyir.dialects_td.core.messages import listed
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    agreed,
    axis_of,
    common_dtype,
    full,
    inverse,
    narrow,
    out_of_range,
    reduce,
    require_length,
    reshape,
    sum_like,
    transpose,
    with_axis,
)
from pyir.dialects_td.core.values import Contents, Tensor, as_contents, is_small
from pyir.dialects_td.primitives.creation import IotaOp


def _moved(x: Tensor, shape: Shape, move: Callable[[Contents], Any]) -> Tensor:
    is_tracked = x.contents is not None and is_small(shape)
    return Tensor(x.dtype, shape, as_contents(move(x.contents)) if is_tracked else None)  # type: ignore[arg-type]


def _require_valid(shape: Shape) -> None:
    for extent in shape:
        require(extent >= 0, "the shape ", shape, " has a negative extent")


class ReshapeOp(PrimOp, name="reshape"):
    """The same elements in another shape, given in full."""

    x: Tensor
    shape: Ints
    out: Result[Tensor]

    def infer(self) -> Tensor:
        _require_valid(self.shape)
        is_equal = extents.equal(self.x.size, extents.product(self.shape))
        require(is_equal, "cannot reshape ", self.x.shape, " to ", self.shape)
        return _moved(self.x, self.shape, lambda known: known.reshape(self.shape))

    def simplify(self) -> Tensor | None:
        if provably_same(self.shape, self.x.shape):
            return self.x
        inner = defining_op(self.x, ReshapeOp)
        if inner is None or possibly(inner.x.size != self.x.size):
            return None
        return reshape(inner.x, self.shape)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(dout, self.x.shape)}


class BroadcastOp(PrimOp, name="broadcast"):
    """Repeats `x` along new leading axes, and along its axes of extent 1."""

    x: Tensor
    shape: Ints
    out: Result[Tensor]

    def infer(self) -> Tensor:
        _require_valid(self.shape)
        message = "cannot broadcast ", self.x.shape, " to ", self.shape
        require(self.x.rank <= len(self.shape), *message)
        for extent, wanted in zip(self.x.shape[::-1], self.shape[::-1], strict=False):
            require(extents.any_of(extent == wanted, extent == 1), *message)
        return _moved(self.x, self.shape, lambda known: np.broadcast_to(known, self.shape))  # type: ignore[arg-type]

    def simplify(self) -> Tensor | None:
        return self.x if provably_same(self.shape, self.x.shape) else None

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: sum_like(dout, self.x)}


@lru_cache(maxsize=1024)
def _permutation(perm: tuple[int, ...], rank: int) -> tuple[int, ...]:
    order = tuple(axis_of(axis, rank) for axis in perm)
    if sorted(order) != list(range(rank)):
        raise IRError(f"{list(perm)} is not a permutation of {rank} axes")
    return order


class TransposeOp(PdOp, name="transpose"):
    """Axis i of the result is axis `perm[i]` of x."""

    x: Tensor
    perm: tuple[int, ...]
    out: Result[Tensor]

    @property
    def order(self) -> tuple[int, ...]:
        return _permutation(self.perm, self.x.rank)

    def infer(self) -> Tensor:
        shape = tuple(self.x.shape[axis] for axis in self.order)
        return _moved(self.x, shape, lambda known: known.transpose(self.order))

    def simplify(self) -> Tensor | None:
        if inner := defining_op(self.x, TransposeOp):
            return transpose(inner.x, (inner.order[axis] for axis in self.order))
        return self.x if self.order == tuple(range(self.x.rank)) else None

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: transpose(dout, inverse(self.order))}


class FlipOp(PdOp, name="flip"):
    """Reverses the given axes."""

    x: Tensor
    axis: tuple[int, ...]
    out: Result[Tensor]

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple({axis_of(axis, self.x.rank) for axis in self.axis} if self.x.rank else ())

    def infer(self) -> Tensor:
        return _moved(self.x, self.x.shape, lambda known: np.flip(known, self.axes))

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: self.rebuild(x=dout)}


def _require_window(x: Tensor, starts: Shape, sizes: Shape, steps: Shape) -> None:
    for name, entries in (("starts", starts), ("sizes", sizes), ("steps", steps)):
        require_length(entries, name, x.rank)
    _require_valid(sizes)
    for extent, start, size, step in zip(x.shape, starts, sizes, steps, strict=True):
        last = start + (size - 1) * step
        fits = extents.all_of(start >= 0, step >= 1, last < extent)
        culprit = start if provably(size == 1) else extents.select(start < 0, start, last)
        require(extents.any_of(fits, size == 0), *out_of_range(culprit, extent))


class SliceOp(PrimOp, name="slice"):
    """Along each axis, `sizes` elements from `starts`, `steps` apart. All must exist."""

    x: Tensor
    starts: Ints
    sizes: Ints
    steps: Ints
    out: Result[Tensor]

    def infer(self) -> Tensor:
        _require_window(self.x, self.starts, self.sizes, self.steps)
        if not all(isinstance(n, int) for n in self.starts + self.sizes + self.steps):
            return Tensor(self.x.dtype, self.sizes)
        bounds = zip(self.starts, self.sizes, self.steps, strict=True)
        window: Any = tuple(slice(a, a + n * step, step or 1) for a, n, step in bounds)
        return _moved(self.x, self.sizes, lambda known: known[(*window, ...)])

    def simplify(self) -> Tensor | None:
        x = self.x
        if provably_same((self.starts, self.sizes), ((0,) * x.rank, x.shape)):
            return x if provably_same(self.steps, (1,) * x.rank) else None
        # Paddle writes `for i in range(n)` as slices of an `arange`.
        if iota := defining_op(self.x, IotaOp):
            _require_window(self.x, self.starts, self.sizes, self.steps)
            first = iota.start + self.starts[0] * iota.step
            return prim.iota(first, iota.step * self.steps[0], self.sizes[0])
        return None

    def vjp(self, dout: Tensor) -> Cotangents:
        def add_to(total: Tensor) -> Tensor:
            update = dout.astype(total.dtype)
            return prim.update_slice(total, update, self.starts, self.steps, accumulate=True)

        return {"x": lambda: Sparse(add_to)}


class UpdateSliceOp(PrimOp, name="update_slice"):
    """`x`, with `update` written over a slice of it, or added to that slice."""

    x: Tensor
    update: Tensor
    starts: Ints
    steps: Ints
    accumulate: bool = False
    out: Result[Tensor]

    def infer(self) -> Tensor:
        _require_window(self.x, self.starts, self.update.shape, self.steps)
        return Tensor(common_dtype(self.x, self.update), self.x.shape)

    def vjp(self, dout: Tensor) -> Cotangents:
        sizes = self.update.shape

        def cleared() -> Tensor:
            return self.rebuild(x=dout, update=full(sizes, 0, dout.dtype))

        # The read comes first, so that the write after it can happen in place.
        return {
            "update": lambda: prim.slice(dout, self.starts, sizes, self.steps),
            "x": lambda: dout if self.accumulate else cleared(),
        }


class PadOp(PrimOp, name="pad"):
    """Surrounds `x` with `value`."""

    x: Tensor
    low: Ints
    high: Ints
    value: Number = 0
    out: Result[Tensor]

    def infer(self) -> Tensor:
        for name, widths in (("low", self.low), ("high", self.high)):
            require_length(widths, name, self.x.rank)
            for width in widths:
                require(width >= 0, "padding must not be negative, not ", width)
        shape = [sum(parts) for parts in zip(self.low, self.x.shape, self.high, strict=True)]
        return Tensor(self.x.dtype, shape)

    def simplify(self) -> Tensor | None:
        return self.x if all(provably(width == 0) for width in self.low + self.high) else None

    def vjp(self, dout: Tensor) -> Cotangents:
        x, steps = self.x, (1,) * self.x.rank

        def of_value() -> Tensor:
            assert isinstance(self.value, Tensor)
            border = prim.update_slice(dout, full(x.shape, 0, x.dtype), self.low, steps)
            total = reduce(border, "sum", range(x.rank))
            return reshape(total, self.value.shape).astype(self.value.dtype)

        return {"x": lambda: prim.slice(dout, self.low, x.shape, steps), "value": of_value}


class ConcatOp(PdOp, name="concat"):
    """Joins tensors along `axis`."""

    x: Tensors
    axis: Int = 0
    out: Result[Tensor]

    @property
    def along(self) -> int:
        return axis_of(self.axis, self.x[0].rank)

    @property
    def offsets(self) -> list[Extent]:
        return list(accumulate((part.shape[self.along] for part in self.x), initial=0))

    def infer(self) -> Tensor:
        dtype, axis = common_dtype(*self.x), self.along
        if any(part.rank != self.x[0].rank or part.rank == 0 for part in self.x):
            raise IRError(f"the parts must have one rank above 0, not {list(self.x)}")
        first = self.x[0].shape
        shape = with_axis(first, axis)
        for part in self.x[1:]:
            reason = f"but for axis {axis}, the parts must have the same shape, not "
            shape = agreed(shape, with_axis(part.shape, axis), reason, *listed(first, part.shape))
        shape = (*shape[:axis], self.offsets[-1], *shape[axis:])
        known = [part.contents for part in self.x if part.contents is not None]
        return Tensor(
            dtype, shape, np.concatenate(known, axis) if len(known) == len(self.x) else None
        )

    def simplify(self) -> Tensor | None:
        return self.x[0] if len(self.x) == 1 else None

    def vjp(self, dout: Tensor) -> Cotangents:
        def part_at(start: Extent, part: Tensor) -> Callable[[], Tensor]:
            return lambda: reshape(
                narrow(dout, self.along, start, part.shape[self.along]), part.shape
            )

        return {"x": list(map(part_at, self.offsets, self.x))}


declare_in_place(TransposeOp)
