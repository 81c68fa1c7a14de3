"""A sparse tensor of whole rows."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.tensors import same_shape
from pyir.dialects_td.core.values import SelectedRows, Tensor


class SelectedRowsOp(PrimOp, name="selected_rows", has_vjp=True):
    """A tensor of `height` rows: the sum of `values[i]` placed in row `rows[i]`."""

    rows: Tensor
    values: Tensor
    height: Int
    out: Result[SelectedRows]

    def infer(self) -> SelectedRows:
        if self.rows.dtype != dtypes.INT64 or self.rows.rank != 1:
            raise IRError(f"rows must be a list of int64, not {self.rows.type}")
        same_shape(self.rows.shape, self.values.shape[:1], "rows and the first axis of values")
        return SelectedRows(self.values.dtype, (self.height, *self.values.shape[1:]))
