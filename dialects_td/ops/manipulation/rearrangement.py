"""Paddle's ops that rearrange a tensor."""

from itertools import accumulate
from typing import Any, ClassVar

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape, possibly, provably
from pyir.dialects_td.core.fields import Int, Ints, Number, Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    common_dtype,
    lines_of,
    narrow,
    require_length,
    require_rank,
    reshape,
    same_shape,
    unsqueeze,
    with_axis,
    wrap,
)
from pyir.dialects_td.core.values import Tensor, Vector, unrolled
from pyir.dialects_td.primitives.elementwise import Unary


def _fill_in(given: Shape, rest_of: "extents.Extent", are_factors: bool) -> Shape:
    """Replace the one entry that is -1 by what the others leave of a product or a sum."""
    marked = [provably(n == -1) for n in given]
    if sum(marked) > 1:
        raise IRError(f"at most one entry of {list(given)} may be -1")
    unknown = marked if any(marked) else [n < 0 for n in given]
    if are_factors:
        known = extents.product(
            extents.select(u, 1, n) for u, n in zip(unknown, given, strict=True)
        )
        rest = rest_of // known if possibly(known != 0) else 0
    else:
        rest = rest_of - sum(extents.select(u, 0, n) for u, n in zip(unknown, given, strict=True))
    return tuple(extents.select(u, rest, n) for u, n in zip(unknown, given, strict=True))


class ReshapeOp(Unary, name="reshape"):
    """The same elements in another shape. In `shape`, 0 keeps an extent and -1 is inferred."""

    shape: Ints

    def decompose(self) -> Tensor:
        x = self.x
        kept = (
            x.shape[i] if provably(n == 0) and i < x.rank else n for i, n in enumerate(self.shape)
        )
        return reshape(x, _fill_in(tuple(kept), x.size, are_factors=True))


class ViewShapeOp(PdOp, name="view_shape"):
    """`reshape`, to a constant shape."""

    input: Tensor
    dims: tuple[int, ...] = ()
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.reshape(self.input, self.dims)


class FlattenOp(Unary, name="flatten"):
    """Merges the axes from `start_axis` to `stop_axis`."""

    start_axis: int = 1
    stop_axis: int = 1

    api_defaults: ClassVar = {"start_axis": 0, "stop_axis": -1}

    def decompose(self) -> Tensor:
        shape = self.x.shape
        start, stop = (axis_of(axis, self.x.rank) for axis in (self.start_axis, self.stop_axis))
        merged = extents.product(shape[start : stop + 1])
        return reshape(self.x, (*shape[:start], merged, *shape[stop + 1 :]))


def _open_axis_of(axis: Extent, rank: int) -> Extent:
    """`axis_of`, for an axis that may be known only at run time."""
    is_valid = extents.all_of(axis >= -rank, axis < rank)
    require(is_valid, "axis ", axis, f" is out of range for rank {rank}")
    return wrap(axis, rank)


def _without_open_axes(shape: Shape, listed: Shape) -> Shape:
    """The rank must be known, so each listed axis has to go."""
    axes = [_open_axis_of(axis, len(shape)) for axis in listed]
    stays = [1 - extents.any_of(*(axis == i for axis in axes)) for i in range(len(shape))]
    fits = (extents.any_of(kept, n == 1) for kept, n in zip(stays, shape, strict=True))
    message = "the axes ", listed, " must differ, and have the extent 1 in ", shape
    require(extents.all_of(sum(stays) == len(shape) - len(axes), *fits), *message)
    places = list(accumulate(stays, initial=0))
    return tuple(
        extents.maximum(sum(stays[i] * (places[i] == j) * n for i, n in enumerate(shape)), 0)
        for j in range(len(shape) - len(axes))
    )


class SqueezeOp(Unary, name="squeeze"):
    """Drops axes of extent 1: the listed ones, or else all that are static."""

    axis: Ints = ()

    takes_open_axis = True

    def decompose(self) -> Tensor:
        shape = self.x.shape
        if not all(isinstance(axis, int) for axis in self.axis):
            return reshape(self.x, _without_open_axes(shape, self.axis))
        listed = {axis_of(axis, self.x.rank) for axis in self.axis}

        def is_dropped(axis: int) -> bool:
            if not listed:
                return provably(shape[axis] == 1)
            return axis in listed and (
                provably(shape[axis] == 1) or not isinstance(shape[axis], int)
            )

        return reshape(self.x, [n for axis, n in enumerate(shape) if not is_dropped(axis)])


class UnsqueezeOp(Unary, name="unsqueeze"):
    """Inserts axes of extent 1, one after another."""

    axis: Ints

    takes_open_axis = True

    def decompose(self) -> Tensor:
        shape = list(self.x.shape)
        for listed in self.axis:
            axis = _open_axis_of(listed, len(shape) + 1)
            shape = [
                extents.select(i < axis, own, extents.select(i > axis, previous, 1))
                for i, (own, previous) in enumerate(zip([*shape, 1], [1, *shape], strict=True))
            ]
        return reshape(self.x, shape)


class StackOp(PdOp, name="stack", traits=[CustomVjp]):
    """Joins tensors of one shape along a new axis."""

    x: Tensors
    axis: int = 0
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        common_dtype(*self.x)
        for part in self.x[1:]:
            same_shape(self.x[0].shape, part.shape, "the parts")
        axis = axis_of(self.axis, self.x[0].rank + 1)
        return pd.concat([unsqueeze(part, axis) for part in self.x], axis)


def _cut(x: Tensor, axis: int, sizes: Shape) -> list[Tensor]:
    *starts, total = accumulate(sizes, initial=0)
    message = "the sections ", tuple(sizes), " do not add up to the extent ", x.shape[axis]
    require(total == x.shape[axis], *message)
    return [narrow(x, axis, start, size) for start, size in zip(starts, sizes, strict=True)]


def _split_axis(x: Tensor, axis: Extent) -> int:
    if x.rank == 0:
        raise IRError("cannot split a tensor of rank 0")
    return axis_of(axis, x.rank)


class SplitOp(PdOp, name="split"):
    """Cuts x into `sections` along `axis`. One section may be -1."""

    x: Tensor
    sections: Ints
    axis: Int = 0
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        axis = _split_axis(self.x, self.axis)
        return _cut(self.x, axis, _fill_in(self.sections, self.x.shape[axis], are_factors=False))

    def vjp(self, dout: Vector) -> Cotangents:
        parts: Any = dout.members
        return {"x": lambda: pd.split_grad(parts, self.axis)}


class SplitGradOp(PdOp, name="split_grad"):
    """The gradient of `split`, from those of its parts."""

    out_grad: Tensors
    axis: Int = 0
    x_grad: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.concat(self.out_grad, self.axis)


class SplitWithNumOp(PdOp, name="split_with_num"):
    """Cuts x into `num` equal parts along `axis`."""

    x: Tensor
    axis: Int
    num: int
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        axis = _split_axis(self.x, self.axis)
        require(int(self.num > 0), "num must be positive")
        count = unrolled(self.num, "num")
        return pd.split(self.x, (self.x.shape[axis] // count,) * count, axis)


class UnbindOp(PdOp, name="unbind"):
    """The slices of `input` along `axis`, without that axis."""

    input: Tensor
    axis: int = 0
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        x, axis = self.input, _split_axis(self.input, self.axis)
        if not isinstance(count := x.shape[axis], int):
            raise IRError(f"axis {axis} of {x.type} must be static")
        parts = _cut(x, axis, (1,) * unrolled(count, "the number of results"))
        return [reshape(part, with_axis(x.shape, axis)) for part in parts]


class UnstackOp(PdOp, name="unstack"):
    """The slices of x along `axis`, of which there are `num` if that is not 0."""

    x: Tensor
    axis: int = 0
    num: int = 0
    out: Result[Vector]

    def decompose(self) -> list[Tensor]:
        x, axis = self.x, _split_axis(self.x, self.axis)
        count = self.num or x.shape[axis]
        same(x.shape[axis], count, f"num must be the extent of axis {axis}")
        return pd.unbind(reshape(x, with_axis(x.shape, axis, count)), axis)


class RollOp(Unary, name="roll"):
    """Rotates the elements by `shifts` along `axis`, or as one list if there is no axis."""

    shifts: Ints
    axis: tuple[int, ...] = ()

    def decompose(self) -> Tensor:
        x, axes = lines_of(self.x, 0, flatten=not self.axis)[0], self.axis or (0,)
        require_length(self.shifts, "shifts", len(axes))
        for shift, listed in zip(self.shifts, axes, strict=True):
            axis = axis_of(listed, x.rank)
            count = x.shape[axis]
            moved = shift % extents.maximum(count, 1)
            head, tail = _cut(x, axis, (count - moved, moved))
            x = pd.concat([tail, head], axis)
        return reshape(x, self.x.shape)


class ReverseOp(Unary, name="reverse"):
    """Reverses the given axes."""

    axis: Ints

    def decompose(self) -> Tensor:
        return pd.flip(self.x, [axis_of(axis, self.x.rank) for axis in self.axis])


class Partial(PdOp):
    x: Tensors
    start_index: int = 0
    length: int = -1
    out: Result[Tensor]

    def parts(self) -> list[Tensor]:
        """`length` columns of each matrix, or all from `start_index` on."""
        common_dtype(*self.x)
        for x in self.x:
            require_rank(x, "every input", 2)
        width = self.x[0].shape[1]
        start = wrap(self.start_index, width)
        count = width - start if self.length < 0 else self.length
        return [narrow(x, 1, start, count) for x in self.x]


class PartialConcatOp(Partial, name="partial_concat"):
    """Joins a range of columns from each matrix."""

    def decompose(self) -> Tensor:
        return pd.concat(self.parts(), 1)


class PartialSumOp(Partial, name="partial_sum"):
    """Adds up a range of columns from each matrix."""

    def decompose(self) -> Tensor:
        return pd.add_n(self.parts())


class PadOp(Unary, name="pad"):
    """Surrounds x with `pad_value`. `paddings` has two widths for each axis."""

    pad_value: Number
    paddings: tuple[int, ...]

    def decompose(self) -> Tensor:
        require_length(self.paddings, "paddings", 2 * self.x.rank)
        return prim.pad(self.x, self.paddings[::2], self.paddings[1::2], self.pad_value)


for _pure in (ReshapeOp, FlattenOp, SqueezeOp, UnsqueezeOp):
    declare_in_place(_pure)
