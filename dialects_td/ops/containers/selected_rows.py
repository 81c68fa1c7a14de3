"""Sums, and the sparse tensors in which an embedding's gradient stays until a dense one is needed.

Decomposition takes selected rows apart into two tensors, so they need no lowering.
"""

from functools import reduce
from typing import Any

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.cotangents import Total
from pyir.dialects_td.core.declaration import PdOp, PrimOp, declare_in_place
from pyir.dialects_td.core.fields import Result, Summands
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    checked_index,
    common_dtype,
    full,
    require_rank,
    reshape,
    same_shape,
    unsqueeze,
    where,
    widen,
)
from pyir.dialects_td.core.values import SelectedRows, Tensor, Value
from pyir.dialects_td.primitives.selected_rows import SelectedRowsOp


class UnpackRowsOp(PrimOp, name="unpack_rows"):
    """The row numbers and the values of selected rows."""

    x: SelectedRows
    rows: Result[Tensor]
    values: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        if (packed := defining_op(self.x, SelectedRowsOp)) is not None:
            return packed.rows, packed.values
        rows = Tensor(dtypes.INT64, [None])  # Only inference gets here.
        return rows, Tensor(self.x.dtype, rows.shape + self.x.shape[1:])


class GetTensorFromSelectedRowsOp(PdOp, name="get_tensor_from_selected_rows"):
    """The values of the rows that are listed."""

    x: SelectedRows
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return prim.unpack_rows(self.x)[1]


class ToDenseOp(PrimOp, name="to_dense"):
    """The whole tensor for which selected rows stand."""

    x: SelectedRows
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return pd.add_n([full(self.x.shape, 0, self.x.dtype), self.x])


class EmbeddingSparseGradOp(PdOp, name="embedding_sparse_grad"):
    """The gradient of `embedding` for its weight: one row for each index."""

    x: Tensor
    weight: Tensor
    out_grad: Tensor
    padding_idx: int = -1
    weight_grad: Result[SelectedRows]

    def decompose(self) -> SelectedRows:
        require_rank(self.weight, "weight", 2)
        height, width = self.weight.shape
        rows = reshape(self.x, [self.x.size]).astype(dtypes.INT64)
        values = reshape(self.out_grad, [self.x.size, width])
        if self.padding_idx >= 0:
            values = where(unsqueeze(rows, 1).equals(self.padding_idx), 0, values)
        return prim.selected_rows(rows, values, height)


class AddNOp(PdOp, name="add_n"):
    """The sum of tensors of one shape. It is selected rows if all of the inputs are."""

    inputs: Summands
    out: Result[Value]

    def decompose(self) -> Value:
        dtype = common_dtype(*self.inputs)  # type: ignore[arg-type]
        for other in self.inputs[1:]:
            same_shape(self.inputs[0].shape, other.shape, "the inputs")
        dense = [x for x in self.inputs if isinstance(x, Tensor)]
        sparse = [prim.unpack_rows(x) for x in self.inputs if isinstance(x, SelectedRows)]
        if not dense:
            rows, values = (pd.concat(parts) for parts in zip(*sparse, strict=True))
            return prim.selected_rows(rows, values, self.inputs[0].shape[0])
        total: Any = reduce(Total.plus, dense, Total()).value()
        total = widen(total) if len(sparse) > 1 else total
        for rows, values in sparse:
            index = checked_index(rows, total.shape[0], wraps=False)
            total = prim.scatter(total, values.astype(total.dtype), [index], accumulate=True)
        return total.astype(dtype)


class AddNWithKernelOp(AddNOp, name="add_n_with_kernel"):
    """`add_n`, under the name that it has in programs which Paddle has given kernels."""


declare_in_place(AddNOp)
