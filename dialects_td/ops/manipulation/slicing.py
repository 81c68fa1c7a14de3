"""Paddle's slices and slice assignments, with Python's rules for their bounds."""

from dataclasses import dataclass

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    broadcast_to,
    out_of_range,
    require_length,
    reshape,
    wrap,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.creation import HasValues

# Paddle writes an open end as an extreme of int32.
_OPEN = (2**31 - 1, -(2**31) + 1, -(2**31))
_BEYOND_ANY_EXTENT = 2**60


def clamped(bound: Extent, extent: Extent, low: Extent = 0) -> Extent:
    """Resolve a slice bound. `low` is -1 for a slice that runs backwards."""
    if isinstance(bound, int) and _is_open(bound, extent):
        return extent + low if bound > 0 else low
    return extents.clamp(wrap(bound, extent), low, extent + low)


def _is_open(bound: int, extent: Extent) -> bool:
    return abs(bound) >= _BEYOND_ANY_EXTENT or (bound in _OPEN and not isinstance(extent, int))


@dataclass
class Window:
    """Rising positions along every axis, and for each whether the user asked for the reverse."""

    starts: list[Extent]
    sizes: list[Extent]
    steps: list[Extent]
    flipped: list[Extent]
    dropped: set[int]

    @classmethod
    def of(
        cls,
        x: Tensor,
        axes: tuple[int, ...],
        bounds: tuple[Shape, Shape, Shape],
        indexed: tuple[int, ...] = (),
    ) -> "Window":
        """`bounds` are the starts, ends and steps. An `indexed` axis takes one element."""
        for name, entries in zip(("starts", "ends", "steps"), bounds, strict=True):
            require_length(entries, name, len(axes))
        if axes and x.rank == 0:
            raise IRError("cannot slice a tensor of rank 0")
        dropped = {axis_of(axis, x.rank) for axis in indexed}
        window = cls([0] * x.rank, list(x.shape), [1] * x.rank, [0] * x.rank, dropped)
        for axis, start, end, step in zip(axes, *bounds, strict=True):
            window._narrow(axis_of(axis, x.rank), start, end, step)
        return window

    def _narrow(self, axis: int, start: Extent, end: Extent, step: Extent) -> None:
        extent = self.sizes[axis]
        if axis in self.dropped:
            require(extents.all_of(start >= -extent, start < extent), *out_of_range(start, extent))
            self.starts[axis], self.sizes[axis] = wrap(start, extent), 1
            return
        require(step != 0, "a step must not be 0")
        falls, stride = step < 0, abs(extents.maximum(step, -(2**63) + 1))
        first, last = clamped(start, extent, -falls), clamped(end, extent, -falls)
        span = extents.select(falls, first - last, last - first)
        if isinstance(start, int) and 0 <= start < _OPEN[0] and not possibly(falls):
            # A start past the end needs no clamp here, and `x[1:]` gets the extent of `x[:-1]`.
            span = last - start
        size = extents.maximum((span - 1) // stride + 1, 0)
        self.starts[axis] = extents.maximum(first - falls * (size - 1) * stride, 0)
        self.sizes[axis], self.steps[axis], self.flipped[axis] = size, stride, falls

    @property
    def shape(self) -> list[Extent]:
        return [size for axis, size in enumerate(self.sizes) if axis not in self.dropped]

    def _in_order(self, part: Tensor) -> Tensor:
        for axis, (falls, size) in enumerate(zip(self.flipped, self.sizes, strict=True)):
            if not isinstance(falls, int):
                part = prim.gather(part, [prim.iota(falls * (size - 1), 1 - 2 * falls, size)], axis)
        axes = [axis for axis, falls in enumerate(self.flipped) if provably(falls)]
        return pd.flip(part, axes) if axes else part

    def read(self, x: Tensor) -> Tensor:
        return reshape(
            self._in_order(prim.slice(x, self.starts, self.sizes, self.steps)), self.shape
        )

    def write(self, x: Tensor, values: Tensor, new_axes: tuple[int, ...]) -> Tensor:
        shape = self.shape
        for axis in new_axes:
            shape.insert(axis - sum(gone < axis for gone in self.dropped), 1)
        while values.rank > len(shape) and provably(values.shape[0] == 1):
            values = reshape(values, values.shape[1:])
        part = reshape(broadcast_to(values.astype(x.dtype), shape), self.sizes)
        return prim.update_slice(x, self._in_order(part), self.starts, self.steps)


class SliceOp(PdOp, name="slice"):
    """`input[starts:ends]` along `axes`. An axis in `decrease_axis` is indexed and dropped."""

    input: Tensor
    starts: Ints
    ends: Ints
    axes: tuple[int, ...]
    infer_flags: tuple[int, ...] = ()
    decrease_axis: tuple[int, ...] = ()
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        bounds = (self.starts, self.ends, (1,) * len(self.axes))
        return Window.of(self.input, self.axes, bounds, self.decrease_axis).read(self.input)


class StridedSliceOp(PdOp, name="strided_slice"):
    """`x[starts:ends:strides]` along `axes`."""

    x: Tensor
    starts: Ints
    ends: Ints
    strides: Ints
    axes: tuple[int, ...]
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return Window.of(self.x, self.axes, (self.starts, self.ends, self.strides)).read(self.x)


class CropOp(PdOp, name="crop"):
    """The box of the given `shape` at `offsets`. An extent of -1 reaches to the end."""

    x: Tensor
    shape: Ints
    offsets: Ints
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x = self.x
        require_length(self.shape, "shape", x.rank)
        require_length(self.offsets, "offsets", x.rank)
        triples = zip(self.shape, self.offsets, x.shape, strict=True)
        sizes = [extents.select(size < 0, extent - start, size) for size, start, extent in triples]
        return prim.slice(x, self.offsets, sizes, (1,) * x.rank)


class SetValueWithTensorOp(PdOp, name="set_value_with_tensor"):
    """x, with `values` broadcast into a slice of it."""

    x: Tensor
    values: Tensor
    starts: Ints
    ends: Ints
    steps: Ints
    axes: tuple[int, ...]
    decrease_axes: tuple[int, ...] = ()
    none_axes: tuple[int, ...] = ()
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        bounds = (self.starts, self.ends, self.steps)
        window = Window.of(self.x, self.axes, bounds, self.decrease_axes)
        return window.write(self.x, self.values, self.none_axes)


class SetValueOp(PdOp, HasValues, name="set_value"):
    """x, with constant `values` of the given `shape` broadcast into a slice of it."""

    x: Tensor
    starts: Ints
    ends: Ints
    steps: Ints
    axes: tuple[int, ...]
    decrease_axes: tuple[int, ...] = ()
    none_axes: tuple[int, ...] = ()
    shape: tuple[int, ...]
    values: tuple[float, ...]
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        values = pd.assign_value(self.shape, self.x.dtype, self.values)
        place = (self.starts, self.ends, self.steps, self.axes, self.decrease_axes, self.none_axes)
        return pd.set_value_with_tensor(self.x, values, *place)


declare_in_place(SetValueOp)
declare_in_place(SetValueWithTensorOp)
