"""Factorisations and substitution on the last two axes, as loops that take one column a trip."""

from pyir.dialects_td.algorithms.ordering import first_position
from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    conj,
    each_part,
    narrow,
    positions,
    reshape,
    where,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.control_flow import for_loop


def row_numbers(a: Tensor) -> Tensor:
    return positions(a.shape[-2], 0, 2)


def column_numbers(a: Tensor) -> Tensor:
    return positions(a.shape[-1], 1, 2)


def is_diagonal(a: Tensor) -> Tensor:
    return row_numbers(a).equals(column_numbers(a))


def identity_like(a: Tensor) -> Tensor:
    return broadcast_to(is_diagonal(a).astype(a.dtype), a.shape)


def diagonal(a: Tensor) -> Tensor:
    place = positions(extents.minimum(*a.shape[-2:]))
    return prim.gather(a, [place, place], a.rank - 2)


def _row(a: Tensor, k: Extent) -> Tensor:
    return narrow(a, a.rank - 2, k, 1)


def _column(a: Tensor, k: Extent) -> Tensor:
    return narrow(a, a.rank - 1, k, 1)


def permute_rows(a: Tensor, order: Tensor) -> Tensor:
    """Row i of the result is row `order[..., i, 0]` of a."""
    if a.rank == 2:
        return prim.gather(a, [reshape(order, order.shape[:1])])
    batch = [positions(extent, axis, a.rank - 1) for axis, extent in enumerate(a.shape[:-2])]
    return prim.gather(a, [*batch, reshape(order, order.shape[:-1])])


def exchange_rows(a: Tensor, k: Extent, other: Tensor) -> Tensor:
    """Swap row k with row `other`, which may differ from matrix to matrix."""
    rows = row_numbers(a)
    return permute_rows(a, where(rows.equals(k), other, where(rows.equals(other), k, rows)))


def _pivot_size(x: Tensor) -> Tensor:
    """LAPACK's measure, so that the same rows are swapped."""
    return abs(pd.real(x)) + abs(pd.imag(x)) if x.is_complex else abs(x)


def substitute(a: Tensor, b: Tensor, upper: bool, unit: bool = False) -> Tensor:
    """Solve `a @ x = b`. Only one triangle of a is read, and with `unit` not even its diagonal."""
    size, rows = a.shape[-1], row_numbers(a)

    def eliminate(trip: Extent, b: Tensor) -> list[Tensor]:
        k = size - 1 - trip if upper else trip
        column = _column(a, k)
        solved = _row(b, k) if unit else _row(b, k) / _row(column, k)
        is_pending = rows < k if upper else rows > k
        return [where(is_pending, b - column * solved, where(rows.equals(k), solved, b))]

    return for_loop(size, eliminate, [b])[0]


def cholesky(a: Tensor) -> Tensor:
    """The lower factor, from the lower triangle. Its diagonal is positive only if a is definite."""
    columns = column_numbers(a)

    def eliminate(k: Extent, a: Tensor) -> list[Tensor]:
        column = _column(a, k)
        if a.is_complex:  # As in LAPACK, the imaginary parts of the diagonal are not read.
            root = pd.sqrt(pd.real(_row(column, k)))
            column = each_part(lambda part: part / root, column)
            column = where(row_numbers(a).equals(k), root, column)
        else:
            column = column / pd.sqrt(_row(column, k))
        rest = a - column * reshape(conj(column), (*a.shape[:-2], 1, a.shape[-2]))
        return [where(columns > k, rest, where(columns.equals(k), column, a))]

    return pd.tril(for_loop(a.shape[-1], eliminate, [a])[0])


def lu(a: Tensor, pivots: bool = True) -> list[Tensor]:
    """The packed factors and the swaps. A column of zeros leaves a zero on the diagonal."""
    rows, columns, steps = row_numbers(a), column_numbers(a), extents.minimum(*a.shape[-2:])

    def eliminate(k: Extent, a: Tensor, swaps: Tensor) -> list[Tensor]:
        if pivots:
            sizes = where(rows >= k, _pivot_size(_column(a, k)), -1)
            best = first_position(sizes, a.rank - 2, "max")
            a = exchange_rows(a, k, best)
            swaps = where(positions(steps).equals(k), reshape(best, best.shape[:-1]), swaps)
        pivot = _row(_column(a, k), k)
        factors = _column(a, k) / where(pivot.equals(0), 1, pivot)
        below = where(columns > k, a - factors * _row(a, k), factors)
        return [where((rows > k) & (columns >= k), below, a), swaps]

    unswapped = broadcast_to(positions(steps), (*a.shape[:-2], steps))
    return for_loop(steps, eliminate, [a, unswapped])
