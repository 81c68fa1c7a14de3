"""Triangular factors and systems: by the loops of `elimination.py`, or if large by LAPACK.

For a matrix that may be large there is an op, whose decomposition is the loops. On the CPU they run
only where LAPACK declines: if SciPy is missing, outside pyir's runtime, and if a NaN or an infinity
arises.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pyir.dialects_td.algorithms import elimination
from pyir.dialects_td.algorithms.elimination import (
    exchange_rows,
    identity_like,
    permute_rows,
    row_numbers,
)
from pyir.dialects_td.algorithms.lapack import Kind, LapackOp, paired
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.extents import Extent, possibly
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    full,
    narrow,
    positions,
    reduce,
    reshape,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import cond, for_loop

# A call pays from the work on a matrix of this order. The loops do well while they take few trips.
_LARGE_ORDER, _FEW_TRIPS = 64, 8
_COLUMN_COST = 32  # To read a column of a triangle, in elements of a row.


def _is_large(a: Tensor, b: Tensor | None = None) -> Extent:
    """For the factors of a, or else for a system with the right-hand sides b."""
    rows, columns = a.shape[-2:]
    trips = extents.minimum(rows, columns)
    work = trips * rows * (columns if b is None else b.shape[-1] + _COLUMN_COST)
    return extents.all_of(trips > _FEW_TRIPS, work >= _LARGE_ORDER**3)


def cholesky(a: Tensor) -> Tensor:
    return CholeskyOp.apply(a)[0] if possibly(_is_large(a)) else elimination.cholesky(a)


def substitute(a: Tensor, b: Tensor, upper: bool, unit: bool = False) -> Tensor:
    if possibly(_is_large(a, b)):
        return SubstituteOp.apply(a, b, upper=upper, unit=unit)[0]
    return elimination.substitute(a, b, upper, unit)


@dataclass(frozen=True)
class LU:
    """L below the diagonal of `packed`, and U in the rest. Step k swapped rows k and `swaps[k]`."""

    packed: Tensor
    swaps: Tensor

    @classmethod
    def of(cls, a: Tensor, pivots: bool = True) -> Self:
        if pivots and possibly(_is_large(a)):
            return cls(*LuOp.apply(a))
        return cls(*elimination.lu(a, pivots))

    def order(self) -> Tensor:
        """A column that says which row of the matrix each row of `L @ U` is."""

        def swap(k: Extent, order: Tensor) -> list[Tensor]:
            other = narrow(self.swaps, self.swaps.rank - 1, k, 1)
            return [exchange_rows(order, k, unsqueeze(other, other.rank))]

        start = broadcast_to(row_numbers(self.packed), (*self.packed.shape[:-1], 1))
        return for_loop(self.swaps.shape[-1], swap, [start])[0]

    def unpermute(self, a: Tensor) -> Tensor:
        """Put the rows of `a` back where they were before the swaps."""
        rows = row_numbers(self.packed)
        order = self.order()
        batch = [positions(n, axis, order.rank) for axis, n in enumerate(order.shape[:-2])]
        blank = full(order.shape[:-1], 0, dtypes.INT64)
        places = prim.scatter(blank, broadcast_to(rows, order.shape), [*batch, order])
        return permute_rows(a, reshape(places, order.shape))

    def solve(self, b: Tensor) -> Tensor:
        half = substitute(self.packed, permute_rows(b, self.order()), upper=False, unit=True)
        return substitute(self.packed, half, upper=True)

    def inverse(self) -> Tensor:
        return self.solve(identity_like(self.packed))

    def signed_product(self, factors: Tensor) -> Tensor:
        """The product of a number for each step, times the sign of the permutation."""
        is_unswapped = self.swaps.equals(positions(self.swaps.shape[-1]))
        signed = where(is_unswapped, factors, -factors)
        return reduce(signed, "prod", [signed.rank - 1], keep=False)


class Elimination(LapackOp):
    a: Tensor

    def inline(self, *matrices: Tensor) -> Sequence[Tensor]:
        raise NotImplementedError

    @property
    def matrices(self) -> list[Tensor]:
        return [self.unpaired(getattr(self, field.name)) for field in self.operand_fields]

    def decompose(self) -> tuple[Tensor, ...]:
        return tuple(map(paired, self.inline(*self.matrices)))

    def on_host(self) -> tuple[Tensor, ...]:
        is_large = _is_large(*self.matrices)
        *results, is_done = self.call(range(len(self.results)), only_if=is_large)
        return tuple(cond(is_done, lambda: results, self.decompose))


class CholeskyOp(Elimination, name="cholesky"):
    """The lower factor, from the lower triangle. Its diagonal is positive only if a is definite."""

    factor: Result[Tensor]

    def result_kinds(self) -> Sequence[Kind]:
        return [self.kind_of(self.a)]

    def inline(self, *matrices: Tensor) -> Sequence[Tensor]:
        return [elimination.cholesky(*matrices)]


class LuOp(Elimination, name="lu"):
    """L and U in one matrix, and the row that was swapped in at each step."""

    packed: Result[Tensor]
    swaps: Result[Tensor]

    def result_kinds(self) -> Sequence[Kind]:
        dtype, shape = self.kind_of(self.a)
        return (dtype, shape), (dtypes.INT64, (*shape[:-2], extents.minimum(*shape[-2:])))

    def inline(self, *matrices: Tensor) -> Sequence[Tensor]:
        return elimination.lu(matrices[0])


class SubstituteOp(Elimination, name="substitute"):
    """The solution of `a @ x = b`, for one triangle of a. The batch of a broadcasts to b's."""

    b: Tensor
    upper: bool = False
    unit: bool = False
    x: Result[Tensor]

    settings = ("upper", "unit")

    def result_kinds(self) -> Sequence[Kind]:
        return [self.kind_of(self.b)]

    def inline(self, *matrices: Tensor) -> Sequence[Tensor]:
        a, b = matrices
        return [elimination.substitute(a, b, self.upper, self.unit)]
