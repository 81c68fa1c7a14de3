"""Tensor arrays. They are values: a write gives a new array, in place if the old one is dead."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.cotangents import Conditional, Sparse
from pyir.dialects_td.core.declaration import (
    Abstract,
    Cotangents,
    ForwardOnly,
    NotSpeculatable,
    PdOp,
    PrimOp,
)
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import full, reshape
from pyir.dialects_td.core.values import Array, Tensor
from pyir.dialects_td.primitives.control_flow import cond


class CreateArrayOp(PdOp, name="create_array", traits=[Abstract, NotSpeculatable, ForwardOnly]):
    """An empty array."""

    dtype: DType | None
    out: Result[Array]

    takes_like = True

    def infer(self) -> Array:
        match self.declared:
            case [Array() as declared]:
                return Array(declared.dtype, declared.item_shape, is_empty=True)
            case []:
                return Array(self.dtype or dtypes.FLOAT32, (), is_empty=True)
        raise IRError("the result must be an array")


class ArrayLengthOp(PdOp, name="array_length", traits=[Abstract, NotSpeculatable, ForwardOnly]):
    """The number of items."""

    x: Array
    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(dtypes.INT64, (1,))


class ArrayHasOp(PrimOp, name="array_has", traits=[Abstract, NotSpeculatable, ForwardOnly]):
    """Whether there is an item at `i`."""

    array: Array
    i: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(dtypes.BOOL, ())


class ArrayReadOp(PdOp, name="array_read", traits=[Abstract, NotSpeculatable, ForwardOnly]):
    """The item at `i`. It is an error if there is none."""

    array: Array
    i: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(self.array.dtype, self.array.item_shape)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"array": lambda: Sparse(lambda total: prim.array_add(total, self.i, dout))}


def item_or_zeros(array: Array, i: Extent, like: Tensor) -> Tensor:
    return cond(
        prim.array_has(array, i),
        lambda: [reshape(pd.array_read(array, i), like.shape)],
        lambda: [full(like.shape, 0, like.dtype)],
    )[0]


def cotangent_of_item(dout: Array, i: Extent, item: Tensor) -> Conditional:
    return Conditional(item_or_zeros(dout, i, item), prim.array_has(dout, i))


class ArraySetOp(PrimOp, name="array_set", traits=[Abstract, NotSpeculatable]):
    """The array with `x`, or else a hole, at `i`. It grows with holes to reach `i`."""

    array: Array
    i: Int
    x: Tensor | None
    out: Result[Array]

    def infer(self) -> Array:
        require(self.i >= 0, "the array index is negative: ", self.i)
        if self.x is None:
            return self.array.copy()
        return self.array.join(Array(self.x.dtype, self.x.shape))

    def vjp(self, dout: Array) -> Cotangents:
        def of_x() -> Conditional:
            assert self.x is not None
            return cotangent_of_item(dout, self.i, self.x)

        return {"x": of_x, "array": lambda: prim.array_set(dout, self.i)}


class ArrayTruncateOp(PrimOp, name="array_truncate", traits=[Abstract, NotSpeculatable]):
    """The first `count` items."""

    array: Array
    count: Int
    out: Result[Array]

    def infer(self) -> Array:
        require(self.count >= 0, "the array is empty")
        return self.array.copy()

    def vjp(self, dout: Array) -> Cotangents:
        return {"array": lambda: dout}
