"""Matrix products."""

from itertools import pairwise

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape, product, provably
from pyir.dialects_td.core.fields import Result, Tensors
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    axis_of,
    broadcast_shapes,
    broadcast_to,
    common_dtype,
    positions,
    reduce,
    require_rank,
    reshape,
    same_shape,
    unsqueeze,
    widen,
    with_axis,
    with_rank,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Unary
from pyir.dialects_td.primitives.products import as_rows, swap_last


class MatmulOp(Binary, name="matmul"):
    """NumPy's `matmul`, with either operand transposed first."""

    transpose_x: bool = False
    transpose_y: bool = False

    def decompose(self) -> Tensor:
        dtype = common_dtype(self.x, self.y)
        if 0 in (self.x.rank, self.y.rank):
            raise IRError("cannot multiply a tensor of rank 0")
        if dtype == dtypes.BOOL:  # The logical product.
            x, y = (z.astype(dtypes.INT64) for z in (self.x, self.y))
            return pd.matmul(x, y, self.transpose_x, self.transpose_y).differs(0)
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


class InnerOp(Binary, name="dot"):
    """The inner product of two lists, or of each pair of rows."""

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 1, 2)
        shape = same_shape(self.x.shape, self.y.shape, "x and y")
        x, y = (widen(reshape(z, shape)) for z in (self.x, self.y))
        return reduce(x * y, "sum", [x.rank - 1], keep=False).astype(self.x.dtype)


class MvOp(Unary, name="mv"):
    """The product of a matrix and a vector."""

    vec: Tensor

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 2)
        require_rank(self.vec, "vec", 1)
        return pd.matmul(self.x, self.vec)


class MatmulWithFlattenOp(Binary, name="matmul_with_flatten"):
    """The product of x and y as matrices, whose rows are their first so many axes."""

    x_num_col_dims: int = 1
    y_num_col_dims: int = 1

    def decompose(self) -> Tensor:
        x, y, m, n = self.x, self.y, self.x_num_col_dims, self.y_num_col_dims
        if not (0 < m < x.rank and 0 < n < y.rank):
            raise IRError(f"cannot make matrices of {x.type} at axis {m} and {y.type} at axis {n}")
        out = pd.matmul(as_rows(x, x.rank - m), as_rows(y, y.rank - n))
        return reshape(out, x.shape[:m] + y.shape[n:])


class ScaledProduct(PdOp):
    input: Tensor
    x: Tensor
    y: Tensor
    beta: float = 1.0
    alpha: float = 1.0
    out: Result[Tensor]

    def combined(self, rank: int) -> Tensor:
        """As in BLAS, a `beta` of 0 ignores `input`, even where that is NaN."""
        require_rank(self.x, "x", rank)
        require_rank(self.y, "y", rank)
        out = pd.matmul(widen(self.x), widen(self.y)) * self.alpha
        if self.beta != 0:
            out += broadcast_to(widen(self.input), out.shape) * self.beta
        return out.astype(common_dtype(self.input, self.x, self.y))


class AddmmOp(ScaledProduct, name="addmm"):
    """beta * input + alpha * (x @ y), for matrices."""

    def decompose(self) -> Tensor:
        return self.combined(rank=2)


class BaddbmmOp(ScaledProduct, name="baddbmm"):
    """beta * input + alpha * (x @ y), for batches of matrices."""

    def decompose(self) -> Tensor:
        return self.combined(rank=3)


class MultiDotOp(PdOp, name="multi_dot"):
    """The product of a chain of matrices. The first and the last may be vectors."""

    x: Tensors
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        common_dtype(*self.x)
        chain = list(self.x)
        while len(chain) > 1:
            # The smallest product goes first. An extent that is not known counts as large.
            shapes = [a.shape[:-1] + b.shape[1:] for a, b in pairwise(chain)]
            sizes = [extents.bounds(product(shape))[1] for shape in shapes]
            i = sizes.index(min(sizes))
            chain[i : i + 2] = [pd.matmul(chain[i], chain[i + 1])]
        return chain[0]


class KronOp(Binary, name="kron"):
    """The Kronecker product: a copy of y for each element of x, scaled by it."""

    def decompose(self) -> Tensor:
        x, y = with_rank(self.x, self.y.rank), with_rank(self.y, self.x.rank)
        blocks = reshape(x, [n for extent in x.shape for n in (extent, 1)])
        within = reshape(y, [n for extent in y.shape for n in (1, extent)])
        return reshape(blocks * within, [m * n for m, n in zip(x.shape, y.shape, strict=True)])


_FIRST_OF_THREE = 9  # How Paddle writes that no axis was given.


class CrossOp(Binary, name="cross"):
    """The cross product along `axis`, which by default is the first of extent 3."""

    axis: int = _FIRST_OF_THREE

    def decompose(self) -> Tensor:
        shape = same_shape(self.x.shape, self.y.shape, "x and y")
        threes = [axis for axis, extent in enumerate(shape) if provably(extent == 3)]
        if not shape or (self.axis == _FIRST_OF_THREE and not threes):
            raise IRError(f"{self.x.type} has no axis of extent 3")
        axis = threes[0] if self.axis == _FIRST_OF_THREE else axis_of(self.axis, len(shape))
        if self.axis == _FIRST_OF_THREE:
            for extent in shape[:axis]:
                require(extent != 3, "the axis is ambiguous in ", shape, "; give it")
        same(shape[axis], 3, f"axis {axis} must have extent 3")
        x, y = (widen(reshape(z, with_axis(shape, axis, 3))) for z in (self.x, self.y))

        def turned(z: Tensor, by: int) -> Tensor:
            return prim.gather(z, [(positions(3) + by) % 3], axis)

        return (turned(x, 1) * turned(y, 2) - turned(x, 2) * turned(y, 1)).astype(self.x.dtype)


declare_in_place(AddmmOp)
declare_in_place(BaddbmmOp)
