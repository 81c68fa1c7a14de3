"""Tensor arrays. They are values: a write gives a new array, in place if the old one is dead.

The primitives allow holes, which only cotangents have. Paddle's ops are loops over the primitives.
"""

from functools import reduce

from pyir.dialects_td.core import dtypes, values
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import (
    Cotangents,
    ForwardOnly,
    PdOp,
    PrimOp,
    declare_in_place,
)
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.dialects_td.core.fields import Arrays, Int, Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    full,
    narrow,
    require_length,
    reshape,
    same_shape,
    unsqueeze,
    with_axis,
    wrap,
)
from pyir.dialects_td.core.values import Array, Tensor, scalar
from pyir.dialects_td.ops.manipulation.slicing import clamped
from pyir.dialects_td.primitives.arrays import cotangent_of_item
from pyir.dialects_td.primitives.control_flow import cond, for_loop


def length(array: Array) -> Extent:
    return pd.array_length(array).extent


def empty_like(array: Array) -> Array:
    return pd.create_array(dtype=array.dtype, like=[array])


class ArrayAddOp(PrimOp, name="array_add"):
    """The array with `x` added to the item at `i`, or put there if there is none."""

    array: Array
    i: Int
    x: Tensor
    out: Result[Array]

    def decompose(self) -> Array:
        array, i, x = self.array, self.i, self.x

        def added() -> list[Tensor]:
            return [reshape(pd.array_read(array, i), x.shape) + x]

        return prim.array_set(array, i, *cond(prim.array_has(array, i), added, lambda: [x]))

    def vjp(self, dout: Array) -> Cotangents:
        return {"x": lambda: cotangent_of_item(dout, self.i, self.x), "array": lambda: dout}


class ArrayWriteOp(PrimOp, name="array_write", traits=[ForwardOnly], has_vjp=True):
    """The array with `x` at `i`, which is at most its length."""

    array: Array
    x: Tensor
    i: Int
    out: Result[Array]

    def decompose(self) -> Array:
        count = length(self.array)
        message = "the array index is out of range: ", self.i, " is past the length, ", count
        require(self.i <= count, *message)
        return prim.array_set(self.array, self.i, self.x)


def _items(array: Array, start: Extent, count: Extent) -> Array:
    def append(i: Extent, taken: Array) -> list[Array]:
        return [prim.array_set(taken, i, pd.array_read(array, start + i))]

    return for_loop(count, append, [empty_like(array)])[0]


class ArrayPopOp(PrimOp, name="array_pop", traits=[ForwardOnly], has_vjp=True):
    """The array without the item at `index`, and that item."""

    input: Array
    index: int = -1
    array_out: Result[Array]
    out: Result[Tensor]

    def decompose(self) -> tuple[Array, Tensor]:
        array, count = self.input, length(self.input)
        require(count > 0, "cannot pop from an empty array")
        index = wrap(self.index, count)
        item = pd.array_read(array, index)

        def close_gap(i: Extent, array: Array) -> list[Array]:
            return [prim.array_set(array, index + i, pd.array_read(array, index + i + 1))]

        if self.index != -1:
            (array,) = for_loop(count - 1 - index, close_gap, [array])
        return prim.array_truncate(array, count - 1), item


class SliceArrayOp(PdOp, name="slice_array", traits=[ForwardOnly], has_vjp=True):
    """`input[start:end]`, as an array."""

    input: Array
    starts: Ints
    ends: Ints
    out: Result[Array]

    def decompose(self) -> Array:
        require_length(self.starts + self.ends, "starts and ends", 2)
        count = length(self.input)
        start, end = clamped(self.starts[0], count), clamped(self.ends[0], count)
        return _items(self.input, start, end - start)


class SliceArrayDenseOp(PdOp, name="slice_array_dense", traits=[ForwardOnly], has_vjp=True):
    """`input[start]`, where a negative index counts from the end."""

    input: Array
    starts: Int
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.array_read(self.input, wrap(self.starts, length(self.input)))


class AssignArrayOp(PdOp, name="assign_array", traits=[ForwardOnly], has_vjp=True):
    """A copy of the array."""

    x: Array
    out: Result[Array]

    def decompose(self) -> Array:
        return self.x


class CreateArrayLikeOp(PdOp, name="create_array_like", traits=[ForwardOnly]):
    """An array of the same shapes, filled with `val`."""

    input: Array
    val: float = 0.0
    out: Result[Array]

    def decompose(self) -> Array:
        def append(i: Extent, filled: Array) -> list[Array]:
            item = pd.array_read(self.input, i)
            return [prim.array_set(filled, i, full(item.shape, self.val, item.dtype))]

        return for_loop(length(self.input), append, [empty_like(self.input)])[0]


class AddNArrayOp(PdOp, name="add_n_array"):
    """Sums arrays item by item. The result is as long as the longest."""

    inputs: Arrays
    out: Result[Array]

    def decompose(self) -> Array:
        if not self.inputs:
            raise IRError("needs at least one array")
        return reduce(add_items, self.inputs)


def add_items(total: Array, array: Array, dtype: DType | None = None) -> Array:
    """`total` plus the items of `array`, which are first cast if there is a `dtype`."""

    def add(i: Extent, total: Array) -> list[Array]:
        def added() -> list[Array]:
            item = pd.array_read(array, i)
            return [prim.array_add(total, i, item.astype(dtype or item.dtype))]

        return cond(prim.array_has(array, i), added, lambda: [total])

    return for_loop(length(array), add, [total])[0]


class Joining(PdOp):
    x: Array
    axis: int = 0
    use_stack: bool = False

    @property
    def along(self) -> int:
        rank = len(self.x.item_shape) + self.use_stack
        if rank == 0:
            raise IRError("items of rank 0 can be stacked, but not concatenated")
        return axis_of(self.axis, rank)

    def part(self, i: Extent) -> Tensor:
        item = pd.array_read(self.x, i)
        return unsqueeze(item, self.along) if self.use_stack else item


class ArrayToTensorOp(Joining, name="array_to_tensor"):
    """The items concatenated or stacked along `axis`, and the extent of each along it."""

    out: Result[Tensor]
    out_index: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        count, axis = length(self.x), self.along
        require(count > 0, "the array is empty")
        first = self.part(0)
        zero = scalar(0, dtypes.INT64)

        def measure(i: Extent, total: Tensor) -> list[Tensor]:
            return [total + self.part(i).shape[axis]]

        def place(i: Extent, offset: Tensor, joined: Tensor) -> list[Tensor]:
            part = self.part(i)
            wanted, found = (with_axis(z.shape, axis, 0) for z in (first, part))
            same_shape(wanted, found, "off the axis, items")
            starts = with_axis((0,) * part.rank, axis, offset.extent)
            return [
                offset + part.shape[axis],
                prim.update_slice(joined, part, starts, (1,) * part.rank),
            ]

        is_even = self.use_stack or self.x.item_shape[axis] is not None
        total = count * first.shape[axis] if is_even else for_loop(count, measure, [zero])[0].extent
        blank = full(with_axis(first.shape, axis, total), 0, first.dtype)
        return for_loop(count, place, [zero, blank])[1], self._extents(count)

    def _extents(self, count: Extent) -> Tensor:
        def record(i: Extent, table: Tensor) -> list[Tensor]:
            shape: Shape = pd.array_read(self.x, i).shape
            extent = shape[self.along] if self.along < len(shape) else 1
            return [prim.update_slice(table, full((1,), extent, dtypes.INT32), (i,), (1,))]

        return for_loop(count, record, [full((count,), 0, dtypes.INT32)])[0]


class TensorToArrayOp(Joining, name="tensor_to_array"):
    """The inverse of `array_to_tensor`: cuts `out_grad` into items shaped like those of `x`."""

    out_grad: Tensor
    x_grad: Result[Array]

    def decompose(self) -> Array:
        def cut(i: Extent, offset: Tensor, items: Array) -> list[values.Value]:
            extent = self.part(i).shape[self.along]
            part = narrow(self.out_grad, self.along, offset.extent, extent)
            item = reshape(part, pd.array_read(self.x, i).shape)
            return [offset + extent, prim.array_set(items, i, item)]

        return for_loop(length(self.x), cut, [scalar(0, dtypes.INT64), empty_like(self.x)])[1]


declare_in_place(ArrayWriteOp)
declare_in_place(ArrayPopOp, name="array_pop")
declare_in_place(AssignArrayOp)
