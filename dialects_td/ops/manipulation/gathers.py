"""Reading at indices that are tensors."""

from typing import Any

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import provably_same
from pyir.dialects_td.core.fields import Int, Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    broadcast_to,
    checked_index,
    flat,
    narrow,
    positions,
    require_rank,
    reshape,
    take_along,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor, static


def row_index(index: Tensor, extent: extents.Extent) -> Tensor:
    """Paddle accepts a column in place of a list of indices."""
    require_rank(index, "index", 0, 1, 2)
    return checked_index(reshape(index, index.shape[:1]), extent)


def extent_along(x: Tensor, axis: extents.Extent) -> tuple[int, extents.Extent]:
    if x.rank == 0:
        raise IRError("cannot index a tensor of rank 0")
    return axis_of(axis, x.rank), x.shape[axis_of(axis, x.rank)]


def coordinates(x: Tensor, index: Tensor) -> list[Tensor]:
    count = static(index.shape[-1], "the last extent of index") if index.rank else 0
    if not 0 < count <= x.rank:
        raise IRError(f"{index.type} does not hold coordinates in {x.type}")
    columns = (narrow(index, index.rank - 1, i, 1) for i in range(count))
    pairs = zip(columns, x.shape, strict=False)
    return [checked_index(reshape(column, index.shape[:-1]), extent) for column, extent in pairs]


class Indexed(PdOp):
    x: Tensor
    index: Tensor
    out: Result[Tensor]


class GatherRowsOp(Indexed, name="gather"):
    """The slices of x at `index` along `axis`."""

    axis: Int = 0

    def decompose(self) -> Tensor:
        axis, extent = extent_along(self.x, self.axis)
        return prim.gather(self.x, [row_index(self.index, extent)], axis)


class IndexSelectOp(Indexed, name="index_select"):
    """The slices of x at `index` along `axis`."""

    axis: int = 0

    def decompose(self) -> Tensor:
        axis, extent = extent_along(self.x, self.axis)
        return prim.gather(self.x, [row_index(self.index, extent)], axis)


class GatherNdOp(Indexed, name="gather_nd"):
    """The slices of x at the coordinates in the last axis of `index`."""

    def decompose(self) -> Tensor:
        if provably_same(self.index.shape[-1:], (0,)):
            return broadcast_to(self.x, self.index.shape[:-1] + self.x.shape)
        return prim.gather(self.x, coordinates(self.x, self.index))


class IndexSampleOp(Indexed, name="index_sample"):
    """From each row of x, the elements at that row of `index`."""

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 2)
        require_rank(self.index, "index", 2)
        rows = same(self.x.shape[0], self.index.shape[0], "x and index must have equally many rows")
        index = reshape(self.index, (rows, self.index.shape[1]))
        return take_along(self.x, checked_index(index, self.x.shape[1], wraps=False), 1)


class MultiplexOp(PdOp, name="multiplex"):
    """Row i is row i of the input that `index[i]` names."""

    inputs: Tensors
    index: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        stacked, source = pd.stack(self.inputs), flat(self.index)
        _, rows = extent_along(self.inputs[0], 0)
        require(source.size <= rows, "index has too many rows: ", source.size, " for ", rows)
        source = checked_index(source, len(self.inputs), wraps=False)
        return prim.gather(stacked, [source, positions(source.size)])


def _across_lines(indices: Tensor, x: Tensor, axis: int) -> Tensor:
    """`indices`, broadcast against x along all other axes."""
    require_rank(indices, "indices", x.rank)
    axis, pairs = axis_of(axis, x.rank), enumerate(zip(indices.shape, x.shape, strict=True))
    shape = [n if i == axis else extents.select(n == 1, m, n) for i, (n, m) in pairs]
    return broadcast_to(indices, shape)


class TakeAlongAxisOp(PdOp, name="take_along_axis"):
    """One element of `arr` for each index, from its own line along `axis`."""

    arr: Tensor
    indices: Tensor
    axis: int
    out: Result[Tensor]

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        match given:
            case {"arr": Tensor() as arr, "indices": Tensor() as indices, "axis": int(axis)}:
                return given | {"indices": _across_lines(indices, arr, axis)}
        return given

    def decompose(self) -> Tensor:
        axis, extent = extent_along(self.arr, self.axis)
        require_rank(self.indices, "indices", self.arr.rank)
        sizes = [extent if i == axis else n for i, n in enumerate(self.indices.shape)]
        lines = prim.slice(self.arr, (0,) * len(sizes), sizes, (1,) * len(sizes))
        return take_along(lines, checked_index(self.indices, extent), axis)


class EmbeddingOp(PdOp, name="embedding"):
    """The rows of `weight` at `x`. The row at `padding_idx` reads as zero."""

    x: Tensor
    weight: Tensor
    padding_idx: int = -1
    sparse: bool = False
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.weight, "weight", 2)
        index = checked_index(self.x, self.weight.shape[0], wraps=False)
        rows = prim.gather(self.weight, [index])
        if self.padding_idx < 0:
            return rows
        return where(unsqueeze(index, index.rank).equals(self.padding_idx), 0, rows)

    @property
    def has_own_rule(self) -> bool:
        return self.sparse

    def vjp(self, dout: Tensor) -> Cotangents:
        return {
            "weight": lambda: pd.embedding_sparse_grad(self.x, self.weight, dout, self.padding_idx)
        }
