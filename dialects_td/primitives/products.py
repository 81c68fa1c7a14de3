"""The matrix product."""

from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.cotangents import holomorphic
from pyir.dialects_td.core.declaration import Cotangents, PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import product
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import common_dtype, conj, reshape, same_shape, transpose
from pyir.dialects_td.core.values import Tensor


def swap_last(x: Tensor) -> Tensor:
    return transpose(x, (*range(x.rank - 2), x.rank - 1, x.rank - 2))


def adjoint(x: Tensor) -> Tensor:
    return conj(swap_last(x))


def as_rows(x: Tensor, columns: int = 1) -> Tensor:
    """A matrix whose columns are the last `columns` axes."""
    return reshape(x, [product(x.shape[:-columns]), product(x.shape[-columns:])])


class DotOp(PrimOp, name="dot"):
    """`x @ y`, where y is one matrix for all of x, or has the leading axes of x."""

    x: Tensor
    y: Tensor
    out: Result[Tensor]

    def infer(self) -> Tensor:
        x, y = self.x, self.y
        if x.rank < 2 or y.rank not in (2, x.rank):
            raise IRError(f"cannot multiply {x.type} by {y.type}")
        require(x.shape[-1] == y.shape[-2], "cannot multiply ", x.shape, " by ", y.shape)
        batch = x.shape[:-2]
        if y.rank > 2:
            batch = same_shape(batch, y.shape[:-2], "the batches")
        return Tensor(common_dtype(x, y), (*batch, x.shape[-2], y.shape[-1]))

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        x, y = self.x, self.y

        def of_y() -> Tensor:
            rows, drows = (as_rows(x), as_rows(dout)) if y.rank == 2 else (x, dout)
            return reshape(prim.dot(swap_last(rows), drows), y.shape)

        return {"x": lambda: reshape(prim.dot(dout, swap_last(y)), x.shape), "y": of_y}
