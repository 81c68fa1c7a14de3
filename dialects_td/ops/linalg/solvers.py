"""Linear systems, factorisations and determinants, for batches of matrices.

Their gradients are closed forms, so that no backward pass saves the steps of an elimination.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pyir.dialects_td.algorithms.elimination import (
    column_numbers,
    diagonal,
    identity_like,
    is_diagonal,
    row_numbers,
)
from pyir.dialects_td.algorithms.triangular import LU, cholesky, substitute
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.builder import as_list
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.cotangents import holomorphic
from pyir.dialects_td.core.declaration import Cotangents, PdOp, declare_in_place
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    check,
    checked_index,
    common_dtype,
    conj,
    full,
    mean,
    narrow,
    positions,
    reduce,
    reshape,
    same_shape,
    sum_like,
    unsqueeze,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Binary, Unary
from pyir.dialects_td.primitives.products import adjoint, swap_last


def matrices(x: Tensor, name: str) -> Tensor:
    if x.rank < 2:
        raise IRError(f"{name} must have rank 2 or more, not {x.type}")
    if not x.is_float:
        raise Unsupported(f"{name} must hold floats or complex numbers, not {x.dtype}")
    return x


def square_matrices(x: Tensor, name: str = "x") -> Tensor:
    rows, columns = matrices(x, name).shape[-2:]
    size = same(rows, columns, f"{name} must hold square matrices")
    return reshape(x, (*x.shape[:-2], size, size))


def linear_system(a: Tensor, b: Tensor, names: Sequence[str] = "xy") -> tuple[Tensor, Tensor]:
    """The matrices, and a right-hand side for each matrix of the result."""
    a, b = square_matrices(a, names[0]), matrices(b, names[1])
    common_dtype(a, b)
    both = " and ".join(sorted(names))
    size = same(a.shape[-1], b.shape[-2], f"{both} must have equally many rows")
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (reshape(a, (*a.shape[:-2], size, size)), reshape(b, (*b.shape[:-2], size, b.shape[-1])))
    return a, broadcast_to(b, batch + b.shape[-2:])


def _static_extents(shape: Shape) -> list[int | None]:
    return [extent if isinstance(extent, int) else None for extent in shape]


def _regular(a: Tensor) -> LU:
    factors = LU.of(a)
    check(diagonal(factors.packed).differs(0), "the matrix is singular")
    return factors


def _outer(a: Tensor, b: Tensor) -> Tensor:
    return pd.matmul(a, b, transpose_y=True)


def _triangle(a: Tensor, upper: bool, is_strict: bool = False) -> Tensor:
    return pd.triu(a, int(is_strict)) if upper else pd.tril(a, -int(is_strict))


def _per_matrix(numbers: Tensor) -> Tensor:
    return reshape(numbers, (*numbers.shape, 1, 1))


def _solve_from_right(b: Tensor, a: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """`b @ inverse(a).T`."""
    return swap_last(pd.triangular_solve(a, swap_last(b), upper, unitriangular=unit))


class Solver(PdOp):
    """It works in single precision at least, and rounds its results once."""

    has_complex_vjp = True

    def compute(self) -> Any:
        """The decomposition, for operands that are wide enough."""
        raise NotImplementedError

    @property
    def halves(self) -> dict[str, Tensor]:
        operands = {field.name: getattr(self, field.name) for field in self.operand_fields}
        return {name: x for name, x in operands.items() if x.is_float and x.dtype.itemsize == 2}

    @property
    def has_own_rule(self) -> bool:
        return self.defines("vjp") and not self.halves

    def decompose(self) -> Any:
        if not (halves := self.halves):
            return self.compute()
        dtype = common_dtype(*(getattr(self, name) for name in self.promoted or halves))
        wide = as_list(self.rebuild(**{name: widen(x) for name, x in halves.items()}))
        return tuple(x.astype(dtype) if isinstance(x, Tensor) and x.is_float else x for x in wide)


class SolveOp(Binary, Solver, name="solve"):
    """The solution of `x @ out = y`, where y holds matrices, or a vector for each matrix of x."""

    @property
    def are_paired(self) -> bool:
        """As in Paddle, the types decide: y has the type of a column of x."""
        return _static_extents(self.y.shape) == _static_extents(self.x.shape[:-1])

    def as_matrices(self, y: Tensor) -> Tensor:
        return unsqueeze(y, y.rank) if self.y.rank == 1 or self.are_paired else y

    def compute(self) -> Tensor:
        if self.are_paired:
            same_shape(self.y.shape, self.x.shape[:-1], "the vectors in y and the columns of x")
        a, b = linear_system(self.x, columns := self.as_matrices(self.y))
        out = _regular(a).solve(b)
        return out if columns is self.y else reshape(out, out.shape[:-1])

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        y, out, dout = map(self.as_matrices, (self.y, self.out, dout))
        whole = cache(lambda: pd.solve(swap_last(self.x), dout))
        return {
            "x": lambda: sum_like(-_outer(whole(), out), self.x),
            "y": lambda: reshape(sum_like(whole(), y), self.y.shape),
        }


class TriangularSolveOp(Binary, Solver, name="triangular_solve"):
    """The solution of `x @ out = y` for one triangle of x, which may be transposed first."""

    upper: bool = True
    transpose: bool = False
    unitriangular: bool = False

    def compute(self) -> Tensor:
        a, b = linear_system(self.x, self.y)
        a = swap_last(a) if self.transpose else a
        return substitute(a, b, self.upper != self.transpose, self.unitriangular)

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        whole = cache(lambda: self.rebuild(y=dout, transpose=not self.transpose))

        def of_x() -> Tensor:
            product = _outer(self.out, whole()) if self.transpose else _outer(whole(), self.out)
            return sum_like(-_triangle(product, self.upper, self.unitriangular), self.x)

        return {"x": of_x, "y": lambda: sum_like(whole(), self.y)}


class CholeskyOp(Unary, Solver, name="cholesky"):
    """The triangular factor of a positive definite matrix. The gradient is Hermitian."""

    upper: bool = False

    def turned(self, a: Tensor) -> Tensor:
        return adjoint(a) if self.upper else a

    def compute(self) -> Tensor:
        factor = cholesky(self.turned(square_matrices(self.x)))
        check(diagonal(factor) > 0, "the matrix is not positive definite")
        return self.turned(factor)

    def vjp(self, dout: Tensor) -> Cotangents:
        def of_x() -> Tensor:
            factor = self.turned(self.out)
            inner = pd.matmul(conj(factor), self.turned(dout), transpose_x=True)
            inner = where(row_numbers(inner) >= column_numbers(inner), inner, adjoint(inner)) / 2
            if inner.is_complex:
                inner = where(is_diagonal(inner), pd.real(inner), inner)
            left = pd.triangular_solve(conj(factor), inner, upper=False, transpose=True)
            return reshape(_solve_from_right(left, swap_last(factor), upper=True), self.x.shape)

        return {"x": of_x}


class CholeskySolveOp(Binary, Solver, name="cholesky_solve"):
    """The solution of `a @ out = x`, where y is the Cholesky factor of a."""

    upper: bool = False

    def compute(self) -> Tensor:
        factor, b = linear_system(self.y, self.x, "yx")
        first, second = (conj(factor), factor) if self.upper else (factor, conj(factor))
        half = pd.triangular_solve(first, b, self.upper, transpose=self.upper)
        return pd.triangular_solve(second, half, self.upper, transpose=not self.upper)


class InverseOp(Unary, Solver, name="inverse"):
    """The inverse of each matrix."""

    def compute(self) -> Tensor:
        return _regular(square_matrices(self.x)).inverse()

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        turned = swap_last(self.out)
        return {"x": lambda: reshape(-(turned @ dout @ turned), self.x.shape)}


class MatrixPowerOp(Unary, Solver, name="matrix_power"):
    """Each matrix multiplied by itself `n` times, or its inverse if `n` is negative."""

    n: int

    def compute(self) -> Tensor:
        base = pd.inverse(self.x) if self.n < 0 else square_matrices(self.x)
        out = base if self.n else identity_like(base)
        for bit in f"{abs(self.n):b}"[1:]:
            out = out @ out @ base if bit == "1" else out @ out
        return out


class DetOp(Unary, Solver, name="det"):
    """The determinant of each matrix. Its gradient is the cofactors, also where x is singular."""

    def compute(self) -> Tensor:
        factors = LU.of(square_matrices(self.x))
        return factors.signed_product(diagonal(factors.packed))

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        def of_x() -> Tensor:
            x = square_matrices(self.x)
            factors = LU.of(x)
            cofactors = prim.replace_data(_smooth_cofactors(x, factors), _cofactors(factors))
            return reshape(_per_matrix(dout) * cofactors, self.x.shape)

        return {"x": of_x}


def _largest_entry(a: Tensor) -> Tensor:
    peak = reduce(abs(a.detach()), "max", [a.rank - 2, a.rank - 1])
    return where(peak.equals(0), 1, peak)


def _cofactors(factors: LU) -> Tensor:
    """They are continuous, so a zero pivot may move by one rounding error."""
    packed = factors.packed
    nudge = _largest_entry(packed) * float(np.finfo(packed.dtype).eps)
    packed = where(is_diagonal(packed) & packed.equals(0), packed + nudge, packed)
    inverse = replace(factors, packed=packed).inverse()
    return _per_matrix(factors.signed_product(diagonal(packed))) * swap_last(inverse)


def _smooth_cofactors(x: Tensor, factors: LU) -> Tensor:
    """The same, in a form whose derivative does not cancel where x is nearly singular.

    Cofactors are affine along any matrix of rank one. So they are the mean of those at four
    matrices around x, which are regular unless the derivative is zero anyway.
    """
    pivots, peak = abs(diagonal(factors.packed)), _largest_entry(factors.packed)
    least = unsqueeze(reduce(pivots, "min", [pivots.rank - 1]), pivots.rank)
    step = where(least < peak * float(np.finfo(x.dtype).eps) ** 0.25, peak, 0)
    rows, columns = ((n + 1).astype(peak.dtype) for n in (row_numbers(x), column_numbers(x)))
    a, b = (step * pd.sin(k * rows * rows) * pd.cos((k + 2) * columns * columns) for k in (1, 2))
    around = pd.stack([x + a + b, x + a - b, x - a + b, x - a - b])
    return mean(_cofactors(LU.of(around)), [0], keep=False)


class SlogdetV2Op(Solver, name="slogdet_v2"):
    """The sign of each determinant, and the logarithm of its magnitude."""

    x: Tensor
    sign: Result[Tensor]
    logdet: Result[Tensor]

    def compute(self) -> tuple[Tensor, Tensor]:
        factors = LU.of(square_matrices(self.x))
        pivots = diagonal(factors.packed)
        logdet = reduce(pd.log(abs(pivots)), "sum", [pivots.rank - 1], keep=False)
        return factors.signed_product(pd.sign(pivots)), logdet

    def vjp(self, dsign: Tensor | None, dlogdet: Tensor | None) -> Cotangents:
        weight = dlogdet
        if self.x.is_complex and dsign is not None:  # The sign turns with the imaginary part.
            weight = pd.complex(0 if weight is None else weight, pd.imag(dsign * conj(self.sign)))
        if weight is None:
            return {}

        def of_x() -> Tensor:
            # Not the op `inverse`: at a singular matrix the slope is infinite, which is no error.
            inverse = LU.of(square_matrices(self.x)).inverse()
            return reshape(_per_matrix(weight) * adjoint(inverse), self.x.shape)

        return {"x": of_x}


class SlogdetOp(Unary, Solver, name="slogdet"):
    """The results of `slogdet_v2`, stacked along a new first axis."""

    def compute(self) -> Tensor:
        return pd.stack([x.astype(self.x.dtype) for x in pd.slogdet_v2(self.x)])


class LuOp(Unary, Solver, name="lu"):
    """L and U in one matrix, the row swapped in at each step, and the first zero pivot.

    Rows and steps count from 1, and `infos` is 0 if no pivot is zero.
    """

    pivot: bool = True
    pivots: Result[Tensor]
    infos: Result[Tensor]

    def compute(self) -> tuple[Tensor, Tensor, Tensor]:
        factors = LU.of(matrices(self.x, "x"), self.pivot)
        pivots = diagonal(factors.packed)
        steps = pivots.shape[-1]
        numbers = where(pivots.equals(0), positions(steps) + 1, steps + 1)
        first = reduce(numbers, "min", [pivots.rank - 1], keep=False)
        infos = where(first > steps, 0, first)
        return factors.packed, (factors.swaps + 1).astype(dtypes.INT32), infos.astype(dtypes.INT32)

    @holomorphic
    def vjp(self, dout: Tensor, *_: None) -> Cotangents:
        factors = LU(self.out, self.pivots.astype(dtypes.INT64) - 1)
        return {"x": lambda: factors.unpermute(self._of_product(dout))}

    def _of_product(self, dout: Tensor) -> Tensor:
        """The cotangent of `L @ U`. Its leading square has a part beside it, or one below."""
        rank, (rows, columns) = dout.rank, self.x.shape[-2:]
        size = extents.minimum(rows, columns)
        corners: list[Shape] = [(0, 0), (0, size), (size, 0)]
        sizes: list[Shape] = [(size, size), (size, columns - size), (rows - size, size)]
        starts = [(0,) * (rank - 2) + corner for corner in corners]

        def blocks(a: Tensor) -> list[Tensor]:
            pairs = zip(starts, sizes, strict=True)
            return [prim.slice(a, at, a.shape[:-2] + shape, (1,) * rank) for at, shape in pairs]

        (square, beside, below), (dsquare, dbeside, dbelow) = blocks(self.out), blocks(dout)
        lower, upper = _lower_and_upper(square)
        dbeside = pd.triangular_solve(square, dbeside, False, transpose=True, unitriangular=True)
        dbelow = _solve_from_right(dbelow, square, upper=True)
        dlower = pd.tril(dsquare - _outer(dbeside, beside), -1)
        dupper = pd.triu(dsquare - swap_last(below) @ dbelow)
        inner = pd.tril(swap_last(lower) @ dlower, -1) + pd.triu(_outer(dupper, upper))
        inner = pd.triangular_solve(square, inner, False, transpose=True, unitriangular=True)
        dsquare = _solve_from_right(inner, square, upper=True)
        total = full(self.x.shape, 0, dout.dtype)
        for start, block in zip(starts, (dsquare, dbeside, dbelow), strict=True):
            total = prim.update_slice(total, block, start, (1,) * rank)
        return total


def _lower_and_upper(packed: Tensor) -> tuple[Tensor, Tensor]:
    size = extents.minimum(*packed.shape[-2:])
    lower, upper = (narrow(packed, packed.rank - back, 0, size) for back in (1, 2))
    return where(is_diagonal(lower), 1, pd.tril(lower)), pd.triu(upper)


class LuUnpackOp(Solver, name="lu_unpack"):
    """The matrices P, L and U, from the first two results of `lu`. All three are always given."""

    x: Tensor
    y: Tensor
    unpack_ludata: bool = True
    unpack_pivots: bool = True
    pmat: Result[Tensor]
    l: Result[Tensor]  # noqa: E741
    u: Result[Tensor]

    def compute(self) -> tuple[Tensor, Tensor, Tensor]:
        *batch, rows, columns = matrices(self.x, "x").shape
        wanted = (*batch, extents.minimum(rows, columns))
        same_shape(self.y.shape, wanted, "y and the diagonals of x")
        swaps = checked_index(reshape(self.y, wanted) - 1, rows, wraps=False)
        order = reshape(LU(self.x, swaps).order(), (*batch, 1, rows))
        return row_numbers(self.x).equals(order).astype(self.x.dtype), *_lower_and_upper(self.x)


declare_in_place(LuOp)
