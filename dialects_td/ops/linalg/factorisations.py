"""Singular values, eigenvalues, QR and least squares, for batches of matrices. They need LAPACK."""

import math
from typing import Any, Literal

import numpy as np

from pyir.dialects_td.algorithms import factorisations
from pyir.dialects_td.algorithms.elimination import permute_rows
from pyir.dialects_td.algorithms.factorisations import Driver
from pyir.dialects_td.algorithms.triangular import LU
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import possibly
from pyir.dialects_td.core.fields import Number, Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    checked_index,
    common_dtype,
    full,
    narrow,
    reduce,
    reshape,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.linalg.solvers import linear_system, matrices, square_matrices
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.products import swap_last


class SvdOp(PdOp, name="svd"):
    """`x = u * s @ vh`, with s in descending order. With `full_matrices`, u and vh are square."""

    x: Tensor
    full_matrices: bool = False
    u: Result[Tensor]
    s: Result[Tensor]
    vh: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        x = matrices(self.x, "x")
        return tuple(factorisations.SvdOp.apply(x, is_full=self.full_matrices))


class SvdvalsOp(Unary, name="svdvals"):
    """The singular values of each matrix, in descending order."""

    def decompose(self) -> Tensor:
        return pd.svd(self.x)[1]


class QrOp(PdOp, name="qr"):
    """`x = q @ r`. In the mode `complete` q is square, and in the mode `r` it is empty."""

    x: Tensor
    mode: Literal["reduced", "complete", "r"] = "reduced"
    q: Result[Tensor]
    r: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        q, r = factorisations.QrOp.apply(matrices(self.x, "x"), is_full=self.mode == "complete")
        return full([0], 0, q.dtype) if self.mode == "r" else q, r


class EighOp(PdOp, name="eigh"):
    """The eigenvalues, ascending, and the eigenvectors of Hermitian matrices.

    Only the triangle `UPLO` is read. The gradient is Hermitian.
    """

    x: Tensor
    UPLO: Literal["L", "U"] = "L"
    out_w: Result[Tensor]
    out_v: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        return tuple(factorisations.EighOp.apply(square_matrices(self.x), upper=self.UPLO == "U"))


class EigvalshOp(PdOp, name="eigvalsh"):
    """The results of `eigh`. Paddle keeps the vectors for its gradient, unless `is_test`."""

    x: Tensor
    uplo: Literal["L", "U"] = "L"
    is_test: bool = False
    eigenvalues: Result[Tensor]
    eigenvectors: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        return pd.eigh(self.x, self.uplo)


class EigOp(PdOp, name="eig"):
    """The complex eigenvalues, in no order, and a right eigenvector of length 1 for each."""

    x: Tensor
    out_w: Result[Tensor]
    out_v: Result[Tensor]

    def decompose(self) -> tuple[Tensor, ...]:
        return tuple(factorisations.EigOp.apply(square_matrices(self.x)))


class EigvalsOp(Unary, name="eigvals"):
    """The complex eigenvalues of each matrix, in no order."""

    def decompose(self) -> Tensor:
        return pd.eig(swap_last(matrices(self.x, "x")))[0]  # Then the order is Paddle's.


def _rcond_for_a_row(dtype: DType) -> float:
    return 1e-7 if dtypes.part_of(dtype) == dtypes.FLOAT32 else 1e-15


def _default_rcond(x: Tensor) -> Tensor:
    size = extents.maximum(*matrices(x, "x").shape[-2:])
    return scalar(size, dtypes.part_of(x.dtype)) * _rcond_for_a_row(x.dtype)


class LstsqOp(PdOp, name="lstsq"):
    """The shortest solution among those for which `x @ solution` is nearest y.

    `residuals` is empty unless every matrix is tall and of full rank, and always with `gelsy`.
    The driver `gels` takes the rank to be full, and ignores `rcond`.
    """

    x: Tensor
    y: Tensor
    rcond: Number
    driver: Driver = "gelsy"
    solution: Result[Tensor]
    residuals: Result[Tensor]
    rank: Result[Tensor]
    singular_values: Result[Tensor]

    api_derived = ("rcond",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "rcond" in given or not isinstance(given.get("x"), Tensor):
            return given
        return given | {"rcond": _default_rcond(given["x"])}

    def threshold(self) -> Tensor:
        """Paddle's API works its default out from the extents, where an open one reads -1."""
        rcond, unit = self.rcond, _rcond_for_a_row(self.x.dtype)
        if not isinstance(rcond, Tensor) and math.isclose(rcond, -unit, rel_tol=1e-6):
            return _default_rcond(self.x)
        return scalar(rcond, dtypes.FLOAT64).detach()

    def decompose(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        x, y = matrices(self.x, "x"), matrices(self.y, "y")
        common_dtype(x, y)
        how = {"rcond": self.threshold(), "driver": self.driver}
        solution, rank = factorisations.LstsqOp.apply(x, y, **how)
        return solution, self._residuals(solution, rank), rank, pd.svdvals(x)

    def _residuals(self, solution: Tensor, rank: Tensor) -> Tensor:
        rows, columns = self.x.shape[-2:]
        if self.driver == "gelsy" or not possibly(rows > columns):
            return full([0], 0, dtypes.part_of(self.x.dtype))
        misses = abs(self.x @ solution - self.y)
        sums = reduce(misses * misses, "sum", [misses.rank - 2], keep=False)
        are_given = rows > columns
        if self.driver != "gels":
            is_full = reduce(rank >= columns, "min", range(rank.rank), keep=False)
            are_given = extents.all_of(are_given, is_full.extent)
        return narrow(sums, sums.rank - 1, 0, sums.shape[-1] * are_given)


class LuSolveOp(PdOp, name="lu_solve"):
    """The solution of `a @ out = b`, from what `lu` gives for a.

    With `trans` T, a is transposed first, and with C also conjugated.
    """

    b: Tensor
    lu: Tensor
    pivots: Tensor
    trans: Literal["N", "T", "C"] = "N"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        packed, b = linear_system(self.lu, self.b, ("lu", "b"))
        count = self.pivots.shape[-1] if self.pivots.rank else 0
        size = same(count, b.shape[-2], "there must be a pivot for each row")
        batch = broadcast_shapes(b.shape[:-2], self.pivots.shape[:-1])
        b = broadcast_to(b, (*batch, *b.shape[-2:]))
        swaps = reshape(self.pivots, (*self.pivots.shape[:-1], size)) - 1
        swaps = broadcast_to(checked_index(swaps, size, wraps=False), (*batch, size))
        factors = LU(broadcast_to(packed, (*batch, size, size)), swaps)
        if self.trans == "N":
            half = permute_rows(b, factors.order())
            half = pd.triangular_solve(packed, half, upper=False, unitriangular=True)
            return pd.triangular_solve(packed, half, upper=True)
        packed = pd.conj(packed) if self.trans == "C" else packed
        half = pd.triangular_solve(packed, b, upper=True, transpose=True)
        return factors.unpermute(pd.triangular_solve(packed, half, False, True, unitriangular=True))


def _rank(x: Tensor, is_hermitian: bool, atol: Tensor, rtol: Tensor) -> Tensor:
    values = abs(pd.eigh(x)[0]) if is_hermitian else pd.svdvals(x)
    largest = reduce(values, "max", [values.rank - 1], keep=False)
    limit = atol.astype(values.dtype).maximum(rtol.astype(values.dtype) * largest)
    counts = (values > unsqueeze(limit, limit.rank)).astype(dtypes.INT64)
    return reduce(counts, "sum", [counts.rank - 1], keep=False)


def _default_rtol(x: Tensor) -> Tensor:
    dtype = dtypes.part_of(matrices(x, "x").dtype)
    return scalar(extents.maximum(*x.shape[-2:]), dtype) * float(np.finfo(dtype).eps)


class MatrixRankOp(Unary, name="matrix_rank", traits=[ForwardOnly]):
    """How many singular values exceed `tol`, or with `use_default_tol` their rounding error."""

    tol: float = 0.0
    use_default_tol: bool = True
    hermitian: bool = False

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"use_default_tol": "tol" not in given} | given

    api_derived = ("tol", "use_default_tol")

    def decompose(self) -> Tensor:
        tol = scalar(0 if self.use_default_tol else self.tol, dtypes.FLOAT64)
        return pd.matrix_rank_tol(self.x, tol, self.use_default_tol, self.hermitian)


class MatrixRankTolOp(Unary, name="matrix_rank_tol", traits=[ForwardOnly]):
    """How many singular values exceed a tensor, and with `use_default_tol` also their rounding."""

    atol_tensor: Tensor
    use_default_tol: bool = True
    hermitian: bool = False

    def decompose(self) -> Tensor:
        rtol = _default_rtol(self.x) if self.use_default_tol else scalar(0, dtypes.FLOAT32)
        return _rank(self.x, self.hermitian, self.atol_tensor, rtol)


class MatrixRankAtolRtolOp(Unary, name="matrix_rank_atol_rtol", traits=[ForwardOnly]):
    """How many singular values exceed `atol`, and `rtol` times the largest.

    Without `rtol`, it is the rounding error where `atol` is 0, and else 0.
    """

    atol: Tensor
    rtol: Tensor | None
    hermitian: bool = False

    def decompose(self) -> Tensor:
        rtol = self.rtol
        if rtol is None:
            rtol = where(self.atol.equals(0), _default_rtol(self.x), 0)
        return _rank(self.x, self.hermitian, self.atol, rtol)
