"""Matrix products."""

from dialects_td.builder import same
from dialects_td.declaration import Cotangents, PrimOp
from dialects_td.errors import IRError
from dialects_td.extents import Shape, product
from dialects_td.fields import Result
from dialects_td.ops.elementwise import Binary
from dialects_td.registry import pd, prim
from dialects_td.tensors import (
    broadcast_shapes,
    broadcast_to,
    common_dtype,
    require_rank,
    reshape,
    same_shape,
    transpose,
    unsqueeze,
    widen,
)
from dialects_td.values import Tensor


def swap_last(x: Tensor) -> Tensor:
    return transpose(x, (*range(x.rank - 2), x.rank - 1, x.rank - 2))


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
        same(x.shape[-1], y.shape[-2], f"cannot multiply {list(x.shape)} by {list(y.shape)}")
        batch = x.shape[:-2]
        if y.rank > 2:
            batch = same_shape(batch, y.shape[:-2], "the batches")
        return Tensor(common_dtype(x, y), (*batch, x.shape[-2], y.shape[-1]))

    def vjp(self, dout: Tensor) -> Cotangents:
        x, y = self.x, self.y

        def of_y() -> Tensor:
            rows, drows = (as_rows(x), as_rows(dout)) if y.rank == 2 else (x, dout)
            return reshape(prim.dot(swap_last(rows), drows), y.shape)

        return {"x": lambda: reshape(prim.dot(dout, swap_last(y)), x.shape), "y": of_y}


class MatmulOp(Binary, name="matmul"):
    """NumPy's `matmul`, with either operand transposed first."""

    transpose_x: bool = False
    transpose_y: bool = False

    def decompose(self) -> Tensor:
        dtype = common_dtype(self.x, self.y)
        if 0 in (self.x.rank, self.y.rank):
            raise IRError("cannot multiply a tensor of rank 0")
        x = self._matrix(widen(self.x), self.transpose_x, vector_axis=0)
        y = self._matrix(widen(self.y), self.transpose_y, vector_axis=1)
        if y.rank > 2:
            batch = broadcast_shapes(x.shape[:-2], y.shape[:-2])
            x, y = (broadcast_to(z, batch + z.shape[-2:]) for z in (x, y))
        out = prim.dot(x, y)
        rows: Shape = out.shape[-2:-1] if self.x.rank > 1 else ()
        columns: Shape = out.shape[-1:] if self.y.rank > 1 else ()
        return reshape(out, out.shape[:-2] + rows + columns).astype(dtype)

    @staticmethod
    def _matrix(x: Tensor, is_transposed: bool, vector_axis: int) -> Tensor:
        if x.rank == 1:
            return unsqueeze(x, vector_axis)
        return swap_last(x) if is_transposed else x


class BmmOp(Binary, name="bmm"):
    """A batch of matrix products."""

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 3)
        require_rank(self.y, "y", 3)
        return pd.matmul(self.x, self.y)
