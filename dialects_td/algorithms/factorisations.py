"""The factorisations that only LAPACK computes, and their Vjp rules.

The rules are closed forms in ordinary ops, so they differentiate again. A factor that is not unique
has a gradient only under a function that does not depend on the choice: of the phase of a complex
vector, or of the columns that complete a basis. Where two values tie, their vectors have none.
"""

from collections.abc import Sequence
from typing import ClassVar, Literal, TypeAlias

from pyir.dialects_td.algorithms.elimination import column_numbers, is_diagonal, row_numbers
from pyir.dialects_td.algorithms.lapack import Kind, LapackOp, paired
from pyir.dialects_td.core import dtypes, extents, structure
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import Cotangents
from pyir.dialects_td.core.extents import Extent, possibly, provably
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import (
    common_dtype,
    full,
    narrow,
    reduce,
    reshape,
    same_shape,
    unsqueeze,
    where,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.products import adjoint

Driver: TypeAlias = Literal["gels", "gelsy", "gelsd", "gelss"]


def _as_row(values: Tensor) -> Tensor:
    return unsqueeze(values, values.rank - 1)


def _as_column(values: Tensor) -> Tensor:
    return unsqueeze(values, values.rank)


def _columns(a: Tensor, start: Extent, end: Extent) -> Tensor:
    if provably(start == 0) and provably(end == a.shape[-1]):
        return a
    return narrow(a, a.rank - 1, start, end - start)


def _or_zeros(cotangent: Tensor | None, like: Tensor) -> Tensor:
    return full(like.shape, 0, like.dtype) if cotangent is None else cotangent


def _real(x: Tensor) -> Tensor:
    return pd.real(x) if x.is_complex else x


def _skew(a: Tensor) -> Tensor:
    return a - adjoint(a)


def _off_diagonal_ratio(a: Tensor, divisors: Tensor) -> Tensor:
    return where(is_diagonal(a), 0, a / where(is_diagonal(a), 1, divisors))


def _gaps(values: Tensor) -> Tensor:
    return _as_row(values) - _as_column(values)


def _with_diagonal(a: Tensor, values: Tensor | None) -> Tensor:
    return a if values is None else a + where(is_diagonal(a), _as_row(values).astype(a.dtype), 0)


def _leading(basis: Tensor, dbasis: Tensor | None, count: Extent) -> tuple[Tensor, Tensor | None]:
    """The first columns, and their cotangent. The others move only to stay orthogonal to them."""
    first, end = _columns(basis, 0, count), basis.shape[-1]
    if dbasis is None or provably(end == count):
        return first, dbasis
    rest, drest = _columns(basis, count, end), _columns(dbasis, count, end)
    return first, _columns(dbasis, 0, count) - rest @ (adjoint(drest) @ first)


class Factorisation(LapackOp):
    x: Tensor

    # The results that cost much, and that the routine leaves out if nothing uses them.
    vectors: ClassVar[tuple[int, ...]] = ()

    def on_host(self) -> tuple[Tensor, ...]:
        results = list(self.operation.results)
        needs_vectors = any(structure.is_used(results[i]) for i in self.vectors)
        wanted = [i for i in range(len(results)) if needs_vectors or i not in self.vectors]
        found = dict(zip(wanted, self.call(wanted), strict=False))
        return tuple(_or_zeros(found.get(i), like) for i, like in enumerate(self.infer()))

    def square_kind(self) -> Kind:
        dtype, (*batch, rows, columns) = self.kind_of(self.x)
        size = same(rows, columns, "x must hold square matrices")
        return dtype, (*batch, size, size)

    def pull_back(self, factors: Sequence[Tensor], cotangents: Sequence[Tensor | None]) -> Tensor:
        """The cotangent of x. Here all tensors may be complex."""
        raise NotImplementedError

    def vjp(self, *cotangents: Tensor | None) -> Cotangents:
        def of_x() -> Tensor:
            found = self.pull_back(*map(self.unpaired_results, (self.results, cotangents)))
            return reshape(paired(found), self.x.shape)

        return {"x": of_x}


class SvdOp(Factorisation, name="svd"):
    """`x = u * s @ vh`, with the singular values in descending order."""

    is_full: bool = False
    u: Result[Tensor]
    s: Result[Tensor]
    vh: Result[Tensor]

    settings = ("is_full",)
    vectors = (0, 2)

    def result_kinds(self) -> Sequence[Kind]:
        dtype, (*batch, rows, columns) = self.kind_of(self.x)
        count = extents.minimum(rows, columns)
        left, right = (rows, columns) if self.is_full else (count, count)
        values = self.x.dtype, (*batch, count)
        return (dtype, (*batch, rows, left)), values, (dtype, (*batch, right, columns))

    def pull_back(self, factors: Sequence[Tensor], cotangents: Sequence[Tensor | None]) -> Tensor:
        (u, s, vh), (du, ds, dvh) = factors, cotangents
        count = s.shape[-1]
        u, du = _leading(u, du, count)
        v, dv = _leading(adjoint(vh), None if dvh is None else adjoint(dvh), count)
        if du is None and dv is None:
            return (u * _as_row(_or_zeros(ds, s))) @ adjoint(v)
        blank = full((*s.shape, count), 0, u.dtype)
        inner_u = blank if du is None else adjoint(u) @ du
        inner_v = blank if dv is None else adjoint(v) @ dv
        # Partial fractions, since the squares of the values may overflow.
        sums = _as_row(s) + _as_column(s)
        apart = _skew(inner_u - inner_v)
        apart = apart / sums if self.is_complex else _off_diagonal_ratio(apart, sums)
        inner = (_off_diagonal_ratio(_skew(inner_u + inner_v), _gaps(s)) + apart) / 2
        left = u @ _with_diagonal(inner, ds)
        if du is not None and possibly(u.shape[-2] > count):
            left = left + self._outside(u, du, inner_u, s)
        total = left @ adjoint(v)
        if dv is not None and possibly(v.shape[-2] > count):
            total = total + u @ adjoint(self._outside(v, dv, inner_v, s))
        return total

    @staticmethod
    def _outside(basis: Tensor, dbasis: Tensor, inner: Tensor, s: Tensor) -> Tensor:
        """What turns the basis out of its span. A square one cannot, even if a value is 0."""
        is_tall = scalar(basis.shape[-2] > basis.shape[-1], dtypes.BOOL)
        return where(is_tall, (dbasis - basis @ inner) / where(is_tall, _as_row(s), 1), 0)


class QrOp(Factorisation, name="qr"):
    """`x = q @ r`, where q has orthonormal columns and r is upper triangular."""

    is_full: bool = False
    q: Result[Tensor]
    r: Result[Tensor]

    vectors = (0,)

    def result_kinds(self) -> Sequence[Kind]:
        dtype, (*batch, rows, columns) = self.kind_of(self.x)
        inner = rows if self.is_full else extents.minimum(rows, columns)
        return (dtype, (*batch, rows, inner)), (dtype, (*batch, inner, columns))

    def pull_back(self, factors: Sequence[Tensor], cotangents: Sequence[Tensor | None]) -> Tensor:
        (q, r), (dq, dr) = factors, cotangents
        columns = r.shape[-1]
        count = extents.minimum(q.shape[-2], columns)
        q, dq = _leading(q, dq, count)
        r, dr = (narrow(a, r.rank - 2, 0, count) for a in (r, _or_zeros(dr, r)))
        dq = _or_zeros(dq, q)
        if provably(columns == count):
            return self._of_tall(q, r, dq, dr)
        beside, dbeside = _columns(r, count, columns), _columns(dr, count, columns)
        dq = dq + q @ (beside @ adjoint(dbeside))
        square = self._of_tall(q, _columns(r, 0, count), dq, _columns(dr, 0, count))
        return pd.concat([square, q @ dbeside], -1)

    @staticmethod
    def _of_tall(q: Tensor, r: Tensor, dq: Tensor, dr: Tensor) -> Tensor:
        inner = dr @ adjoint(r) - adjoint(q) @ dq
        mirrored = where(row_numbers(inner) < column_numbers(inner), inner, adjoint(inner))
        hermitian = where(is_diagonal(inner), _real(inner).astype(inner.dtype), mirrored)
        return adjoint(pd.triangular_solve(r, adjoint(dq + q @ hermitian), upper=True))


class EighOp(Factorisation, name="eigh"):
    """The eigenvalues, in ascending order, and the eigenvectors of one triangle and its mirror."""

    upper: bool = False
    w: Result[Tensor]
    v: Result[Tensor]

    settings = ("upper",)
    vectors = (1,)

    def result_kinds(self) -> Sequence[Kind]:
        dtype, shape = self.square_kind()
        return (self.x.dtype, shape[:-1]), (dtype, shape)

    def pull_back(self, factors: Sequence[Tensor], cotangents: Sequence[Tensor | None]) -> Tensor:
        (w, v), (dw, dv) = factors, cotangents
        if dv is None:
            return (v * _as_row(_or_zeros(dw, w))) @ adjoint(v)
        inner = _off_diagonal_ratio(_skew(adjoint(v) @ dv) / 2, _gaps(w))
        return v @ _with_diagonal(inner, dw) @ adjoint(v)


class EigOp(Factorisation, name="eig"):
    """The complex eigenvalues, and a right eigenvector of length 1 for each."""

    w: Result[Tensor]
    v: Result[Tensor]

    vectors = (1,)

    def result_kinds(self) -> Sequence[Kind]:
        dtype, (_, shape) = dtypes.complex_of(self.x.dtype), self.square_kind()
        return (dtype, shape[:-1]), (dtype, shape)

    def pull_back(self, factors: Sequence[Tensor], cotangents: Sequence[Tensor | None]) -> Tensor:
        (w, v), (dw, dv) = factors, cotangents
        if dv is None:
            right = _as_column(_or_zeros(dw, w)) * adjoint(v)
        else:
            lengthwise = reduce(pd.real(pd.conj(v) * dv), "sum", [v.rank - 2])
            inner = _off_diagonal_ratio(adjoint(v) @ (dv - v * lengthwise), pd.conj(_gaps(w)))
            right = _with_diagonal(inner, dw) @ adjoint(v)
        total = pd.solve(adjoint(v), right)
        return total if self.is_complex else pd.real(total)


class LstsqOp(Factorisation, name="lstsq"):
    """The shortest solution among those for which `x @ solution` is nearest y, and the rank of x.

    Directions that x shrinks to `rcond` times the longest count as lost. The gradient is that at a
    constant rank.
    """

    y: Tensor
    rcond: Tensor
    driver: Driver = "gelsy"
    solution: Result[Tensor]
    rank: Result[Tensor]

    settings = ("driver",)

    def result_kinds(self) -> Sequence[Kind]:
        (dtype, a), (_, b) = self.kind_of(self.x), self.kind_of(self.y)
        common_dtype(self.x, self.y)
        same_shape(self.rcond.shape, (), "rcond and a number")
        same(a[-2], b[-2], "x and y must have equally many rows")
        batch = same_shape(a[:-2], b[:-2], "the batches of x and y")
        return (dtype, (*batch, a[-1], b[-1])), (dtypes.INT32, batch)

    def vjp(self, *cotangents: Tensor | None) -> Cotangents:
        if cotangents[0] is None:
            return {}
        a, b, out, dout = map(self.unpaired, (self.x, self.y, self.solution, cotangents[0]))

        def solved(a: Tensor, b: Tensor) -> Tensor:
            return self.apply(a, b, rcond=self.rcond, driver=self.driver)[0]

        db = solved(adjoint(a), dout)

        def of_x() -> Tensor:
            missed = (b - a @ out) @ adjoint(solved(a, db))
            unseen = solved(adjoint(a), out) @ adjoint(dout - adjoint(a) @ db)
            return reshape(paired(missed + unseen - db @ adjoint(out)), self.x.shape)

        return {"x": of_x, "y": lambda: reshape(paired(db), self.y.shape)}
