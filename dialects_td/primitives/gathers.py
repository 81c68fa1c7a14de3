"""The gather and the scatters."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.cotangents import Sparse
from pyir.dialects_td.core.declaration import Cotangents, PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.fields import Result, VariadicTensors
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    common_dtype,
    full,
    inverse,
    positions,
    reshape,
    same_shape,
    transpose,
    where,
)
from pyir.dialects_td.core.values import Tensor


def gathered_shape(x: Tensor, indices: tuple[Tensor, ...], axis: int) -> Shape:
    if not indices or axis < 0 or axis + len(indices) > x.rank:
        raise IRError(f"{x.type} cannot take {len(indices)} indices from axis {axis}")
    if any(index.dtype != dtypes.INT64 for index in indices):
        raise IRError(f"the indices must be int64, not {list(indices)}")
    batch = broadcast_shapes(*(index.shape for index in indices))
    has_targets = extents.all_of(*(n > 0 for n in x.shape[axis : axis + len(indices)]))
    has_no_index = extents.equal(extents.product(batch), 0)
    message = "an index is out of range, since the shape ", x.shape, " has no elements"
    require(extents.any_of(has_targets, has_no_index), *message)
    return (*x.shape[:axis], *batch, *x.shape[axis + len(indices) :])


def _to_front(x: Tensor, axis: int, count: int) -> tuple[int, ...]:
    return (*range(axis, axis + count), *range(axis), *range(axis + count, x.rank))


class GatherOp(PrimOp, name="gather"):
    """NumPy's advanced indexing on neighbouring axes. Indices are clamped into range."""

    x: Tensor
    indices: VariadicTensors
    axis: int = 0
    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(self.x.dtype, gathered_shape(self.x, self.indices, self.axis))

    def vjp(self, dout: Tensor) -> Cotangents:
        batch_rank = max(index.rank for index in self.indices)
        order = _to_front(self.x, self.axis, len(self.indices))

        def add_to(total: Tensor) -> Tensor:
            updates = transpose(dout.astype(total.dtype), _to_front(dout, self.axis, batch_rank))
            added = prim.scatter(transpose(total, order), updates, self.indices, accumulate=True)
            return transpose(added, inverse(order))

        return {"x": lambda: Sparse(add_to)}


class Scatter(PrimOp):
    x: Tensor
    updates: Tensor
    indices: VariadicTensors
    out: Result[Tensor]

    def infer(self) -> Tensor:
        wanted = gathered_shape(self.x, self.indices, 0)
        same_shape(self.updates.shape, wanted, "the updates and the indexed part")
        return Tensor(common_dtype(self.x, self.updates), self.x.shape)


class ScatterOp(Scatter, name="scatter"):
    """`x`, with `updates` written or added at indices on its first axes. The last write wins."""

    accumulate: bool = False

    def vjp(self, dout: Tensor) -> Cotangents:
        shape = self.updates.shape

        def of_updates() -> Tensor:
            gathered = reshape(prim.gather(dout, self.indices), shape)
            return gathered if self.accumulate else where(self._winners(), gathered, 0)

        def cleared() -> Tensor:
            return self.rebuild(x=dout, updates=full(shape, 0, dout.dtype))

        return {"updates": of_updates, "x": lambda: dout if self.accumulate else cleared()}

    def _winners(self) -> Tensor:
        """Which updates are not overwritten by a later one."""
        batch = broadcast_shapes(*(index.shape for index in self.indices))
        serial = reshape(positions(extents.product(batch)), batch)
        blank = full(self.x.shape[: len(self.indices)], 0, dtypes.INT64)
        wins = prim.gather(prim.scatter(blank, serial, self.indices), self.indices).equals(serial)
        return reshape(wins, wins.shape + (1,) * (self.x.rank - len(self.indices)))


class ScatterMaxOp(Scatter, name="scatter_max"):
    """The largest of each element of `x` and the `updates` that go there. NaN wins.

    Each number that ties for a maximum gets its whole gradient.
    """

    def infer(self) -> Tensor:
        if self.x.dtype.kind != "i" and self.x.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
            raise IRError(f"needs signed integers, float32 or float64, not {self.x.type}")
        return super().infer()

    def vjp(self, dout: Tensor) -> Cotangents:
        def of(x: Tensor, out: Tensor, dout: Tensor) -> Tensor:
            return where(x.equals(out) | x.differs(x), dout, 0)

        def at_updates(x: Tensor) -> Tensor:
            return reshape(prim.gather(x, self.indices), self.updates.shape)

        return {
            "x": lambda: of(self.x, self.out, dout),
            "updates": lambda: of(self.updates, at_updates(self.out), at_updates(dout)),
        }
