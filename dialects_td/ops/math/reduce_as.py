"""The sum that undoes broadcasting."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.tensors import sum_like, widen
from pyir.dialects_td.core.values import Tensor


class ReduceAsOp(PdOp, name="reduce_as"):
    """x, summed down to the shape of `target`. Bools and int32 are summed as int64."""

    x: Tensor
    target: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        x, shape = self.x, self.target.shape
        message = "the shape ", x.shape, " does not reduce to ", shape
        require(int(len(shape) <= x.rank), *message)
        for wanted, extent in zip(shape[::-1], x.shape[::-1], strict=False):
            require(extents.any_of(wanted == extent, wanted == 1), *message)
        dtype = dtypes.INT64 if x.dtype in (dtypes.BOOL, dtypes.INT32) else x.dtype
        return sum_like(widen(x.astype(dtype)), self.target).astype(dtype)
