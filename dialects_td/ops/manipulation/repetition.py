"""Ops that repeat the elements of a tensor."""

from typing import Any

from pyir.dialects_td.algorithms.compaction import count_of
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import Cotangents, PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Ints, Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    broadcast_shapes,
    broadcast_to,
    check,
    flat,
    full,
    lines_of,
    positions,
    require_rank,
    reshape,
    same_shape,
    sum_like,
    unsqueeze,
    with_axis,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor, Vector
from pyir.dialects_td.primitives.elementwise import Unary


class ExpandOp(Unary, name="expand"):
    """Broadcasts to `shape`, where -1 keeps an extent."""

    shape: Ints

    def decompose(self) -> Tensor:
        if len(self.shape) < self.x.rank:
            raise IRError(f"cannot expand {self.x.type} to {list(self.shape)}")
        pairs = zip(with_rank(self.x, len(self.shape)).shape, self.shape, strict=True)
        return broadcast_to(self.x, [extents.select(new < 0, old, new) for old, new in pairs])

    def vjp(self, dout: Tensor) -> Cotangents:
        blank = full(self.x.shape, 0, self.x.dtype)  # So that only the extents of x are saved.
        return {"x": lambda: pd.expand_grad(blank, dout, self.shape)}


class ExpandGradOp(PdOp, name="expand_grad"):
    """The gradient of `expand`. Only the shape of x matters."""

    x: Tensor
    out_grad: Tensor
    shape: Ints
    x_grad: Result[Tensor]

    def decompose(self) -> Tensor:
        wanted = pd.expand(self.x, self.shape).shape
        shape = same_shape(self.out_grad.shape, wanted, "out_grad and the expanded x")
        return sum_like(reshape(self.out_grad, shape), self.x)


class TileOp(Unary, name="tile"):
    """Repeats the whole of x along each axis."""

    repeat_times: Ints

    def decompose(self) -> Tensor:
        x = with_rank(self.x, len(self.repeat_times))
        times = (1,) * (x.rank - len(self.repeat_times)) + self.repeat_times
        pairs = list(zip(times, x.shape, strict=True))
        spaced = reshape(x, [n for extent in x.shape for n in (1, extent)])
        repeated = broadcast_to(spaced, [n for pair in pairs for n in pair])
        return reshape(repeated, [count * extent for count, extent in pairs])


class ExpandAsOp(Unary, name="expand_as"):
    """Broadcasts to the shape of `y`, or else to `target_shape`."""

    y: Tensor | None
    target_shape: tuple[int, ...] = ()

    def decompose(self) -> Tensor:
        return pd.expand(self.x, self.target_shape if self.y is None else self.y.shape)


class BroadcastTensorsOp(PdOp, name="broadcast_tensors"):
    """Broadcasts tensors to their common shape."""

    input: Tensors
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        shape = broadcast_shapes((), *(x.shape for x in self.input))
        return [broadcast_to(x, shape) for x in self.input]


class MeshgridOp(PdOp, name="meshgrid"):
    """For each list, a grid in which it runs along its own axis."""

    inputs: Tensors
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        for x in self.inputs:
            require_rank(x, "every input", 0, 1)
        shape = [x.size for x in self.inputs]
        return [broadcast_to(along(x, i, len(shape)), shape) for i, x in enumerate(self.inputs)]


def _require_output_size(total: Extent, output_size: int) -> Extent:
    message = f"output_size is {output_size}, which is not the sum of the repeats"
    return total if output_size <= 0 else same(total, output_size, message)


class Repetition(Unary):
    api_derived = ("axis",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Without an axis, each element is repeated, and the result is a list."""
        return given if "axis" in given or "x" not in given else given | {"x": flat(given["x"])}


class RepeatInterleaveOp(Repetition, name="repeat_interleave"):
    """Repeats each slice along `axis`, `repeats` times in a row."""

    repeats: int
    axis: int = 0
    output_size: int = -1

    def decompose(self) -> Tensor:
        x, axis = lines_of(self.x, self.axis)
        total = _require_output_size(x.shape[axis] * self.repeats, self.output_size)
        shape = with_axis(x.shape, axis, x.shape[axis], self.repeats)
        return reshape(broadcast_to(unsqueeze(x, axis + 1), shape), with_axis(x.shape, axis, total))


class RepeatEachOp(Repetition, name="repeat_interleave_with_tensor_index"):
    """Repeats each slice along `axis` as often as its entry in `repeats` says."""

    repeats: Tensor
    axis: int = 0
    output_size: int = -1

    def decompose(self) -> Tensor:
        x, axis = lines_of(self.x, self.axis)
        same(self.repeats.size, x.shape[axis], "repeats must have an entry for each slice")
        repeats = flat(self.repeats).astype(dtypes.INT64)
        check(repeats >= 0, "repeats must not be negative")
        total = _require_output_size(count_of(repeats), self.output_size)
        source = pd.searchsorted(pd.cumsum(repeats), positions(total), right=True)
        return prim.gather(x, [source], axis)
