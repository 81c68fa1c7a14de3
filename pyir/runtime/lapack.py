"""The host routines, on SciPy's LAPACK. Each takes the inputs and then the results for one matrix.

LAPACK reads by columns, so it sees each of these arrays transposed. Where that suits, it works in
place on a result, and elsewhere SciPy copies. No input is written to. A routine that has no
answer raises `LinAlgError`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import blas, cython_lapack, lapack

from pyir.runtime.signature import Array

LIBRARY = cython_lapack.__file__
_BLOCK = 64  # LAPACK's blocks have at most so many columns.


class _Functions:
    """LAPACK and BLAS for one dtype, by their names without its letter."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.is_complex = dtype.kind == "c"
        self._letter = {"f": "s", "d": "d", "F": "c", "D": "z"}[dtype.char]

    def __getattr__(self, name: str) -> Any:
        found = getattr(lapack, self._letter + name, None) or getattr(blas, self._letter + name)
        setattr(self, name, found)
        return found


def _space(size: complex) -> int:
    """A size of workspace comes as a float, which may have been rounded down."""
    return int(size.real * (1 + 2**-22)) + 1


def _is_finite(a: Array) -> bool:
    return np.count_nonzero(np.isfinite(a)) == a.size


def _require_finite(a: Array) -> None:
    """LAPACK's iterations may never end on such numbers, or may end the process."""
    if not _is_finite(a):
        raise LinAlgError("the matrix holds a NaN or an infinity")


def _require_convergence(info: int) -> None:
    if info:
        raise LinAlgError("the iteration did not converge")


def _store(results: Sequence[Array], found: Any) -> None:
    for result, array in zip(results, found if isinstance(found, tuple) else [found], strict=True):
        result[...] = array


def _make_identity(a: Array) -> None:
    a[...] = np.eye(*a.shape)


def _svd(f: _Functions, a: Array, *results: Array, is_full: bool) -> None:
    has_vectors = len(results) > 1
    if not a.size:
        for basis in results[::2] if has_vectors else ():
            _make_identity(basis)
        return
    _require_finite(a)
    space = _space(f.gesdd_lwork(*a.shape, has_vectors, is_full)[0])
    u, s, vh, info = f.gesdd(a, has_vectors, is_full, space)
    if info:  # This method is slower, and fails more rarely.
        u, s, vh, info = f.gesvd(a, has_vectors, is_full)
    _require_convergence(info)
    _store(results, (u, s, vh) if has_vectors else s)


def _qr(f: _Functions, a: Array, *results: Array) -> None:
    *basis, r = results
    if not a.size:
        for q in basis:
            _make_identity(q)
        return
    packed, scales, _, _ = f.geqrf(a, _BLOCK * a.shape[1])
    r[...] = np.triu(packed[: len(r)])
    for q in basis:
        if q.shape[1] > packed.shape[1]:
            reflectors = np.zeros(q.shape, q.dtype, "F")
            reflectors[:, : len(scales)] = packed
        else:
            reflectors = packed[:, : q.shape[1]]
        multiply = f.ungqr if f.is_complex else f.orgqr
        q[...] = multiply(reflectors, scales, _BLOCK * q.shape[1], overwrite_a=True)[0]


def _eigh(f: _Functions, a: Array, w: Array, v: Array | None = None, *, upper: bool) -> None:
    if not (size := len(a)):
        return
    if not _is_finite(a):
        _require_finite(a := np.triu(a) if upper else np.tril(a))
    # SciPy's own sizes are the least that work, which leave no room for blocks.
    space = (2 + _BLOCK) * size + (0 if v is None else 1 + 4 * size + 2 * size**2)
    solve = f.heevd if f.is_complex else f.syevd
    w[...], found, info = solve(a, v is not None, not upper, space)
    _require_convergence(info)
    if v is not None:
        v[...] = found


def _eig(f: _Functions, a: Array, w: Array, v: Array | None = None) -> None:
    if not a.size:
        return
    _require_finite(a)
    space = _space(f.geev_lwork(len(a), False, v is not None)[0])
    *values, _, found, info = f.geev(a, False, v is not None, space)
    _require_convergence(info)
    if f.is_complex:
        (w[...],) = values
    else:
        w.real, w.imag = values
    if v is None:
        return
    v[...] = found
    if not f.is_complex:  # Two real columns hold the parts of a pair of conjugate vectors.
        for first in np.flatnonzero(w.imag > 0):
            v.imag[:, first] = found[:, first + 1]
            v[:, first + 1] = v[:, first].conj()


def _lstsq(
    f: _Functions, a: Array, b: Array, rcond: Array, solution: Array, rank: Array, *, driver: str
) -> None:
    (rows, columns), cond = a.shape, float(rcond)
    if not a.size:
        solution[...], rank[...] = 0, 0
        return
    _require_finite(a)
    _require_finite(b)
    # The solution takes the place of b. Some drivers refuse to work on no column.
    padded = np.zeros((max(rows, columns), max(b.shape[1], 1)), b.dtype, "F")
    padded[:rows, : b.shape[1]] = b
    sizes = rows, columns, padded.shape[1]
    if driver == "gels":
        _, found, info = f.gels(a, padded, lwork=_space(f.gels_lwork(*sizes)[0]))
        if info:
            raise LinAlgError("the matrix is not of full rank, which the driver gels needs")
        rank[...] = min(rows, columns)
    elif driver == "gelsy":
        space, free = _space(f.gelsy_lwork(*sizes, cond)[0]), np.zeros(columns, np.int32)
        _, found, _, rank[...], info = f.gelsy(a, padded, free, cond, space)
    elif driver == "gelsd":
        found, _, rank[...], info = f.gelsd(
            a, padded, *map(_space, f.gelsd_lwork(*sizes, cond)[:-1]), cond
        )
    else:
        space = _space(f.gelss_lwork(*sizes, cond)[0])
        _, found, _, rank[...], _, info = f.gelss(a, padded, cond, space)
    _require_convergence(info)
    solution[...] = found[:columns, : b.shape[1]]


# These three have inline forms. They fail where a NaN or an infinity arises, which LAPACK would
# spread otherwise, so that the inline form then decides.


def _cholesky(f: _Functions, a: Array, factor: Array) -> None:
    factor[...] = a
    _, info = f.potrf(factor.T, lower=False, clean=True, overwrite_a=True)
    if info:  # It is not definite, which the code finds on the diagonal.
        factor[...] = np.nan
    else:
        _require_finite(factor.diagonal())


def _lu(f: _Functions, a: Array, packed: Array, swaps: Array) -> None:
    _require_finite(a)
    found, swaps[...], _ = f.getrf(a)
    _require_finite(found)
    # OpenBLAS skips a column of subnormal numbers as if they were zeros.
    skipped = np.flatnonzero(abs(found.diagonal()) < 2 * np.finfo(a.dtype).tiny)
    if any(found[k:, k].any() for k in skipped):
        raise LinAlgError("a pivot is too small")
    packed[...] = found


def _substitute(f: _Functions, a: Array, b: Array, x: Array, *, upper: bool, unit: bool) -> None:
    x[...] = b
    if b.shape[1] == 1:
        f.trsv(a.T, x[:, 0], lower=upper, trans=1, diag=unit, overwrite_x=True)
    else:
        f.trsm(1, a.T, x.T, side=1, lower=upper, diag=unit, overwrite_b=True)
    _require_finite(x)


# NumPy's own loops over LAPACK serve many small matrices, where Python's would cost the most.


def _many_svd(a: Array, *results: Array, is_full: bool) -> None:
    _require_finite(a)
    _store(results, np.linalg.svd(a, is_full) if len(results) > 1 else np.linalg.svdvals(a))


def _many_qr(a: Array, *results: Array) -> None:
    found = np.linalg.qr(a, "complete" if results[-1].shape == a.shape else "reduced")
    _store(results, found[-len(results) :])


def _many_eigh(a: Array, *results: Array, upper: bool) -> None:
    _require_finite(a := np.triu(a) if upper else np.tril(a))
    solve = np.linalg.eigh if len(results) > 1 else np.linalg.eigvalsh
    _store(results, solve(a, "U" if upper else "L"))


def _many_eig(a: Array, *results: Array) -> None:
    _require_finite(a)
    _store(results, (np.linalg.eig if len(results) > 1 else np.linalg.eigvals)(a))


_FOR_MANY: dict[str, Callable[..., None]] = {
    "svd": _many_svd,
    "qr": _many_qr,
    "eigh": _many_eigh,
    "eig": _many_eig,
}
_ROUTINES: dict[str, Callable[..., None]] = {
    "svd": _svd,
    "qr": _qr,
    "eigh": _eigh,
    "eig": _eig,
    "lstsq": _lstsq,
    "cholesky": _cholesky,
    "lu": _lu,
    "substitute": _substitute,
}
_functions_for = cache(_Functions)


def prepare(name: str, dtype: np.dtype[Any], settings: Mapping[str, Any]) -> Callable[..., None]:
    return partial(_ROUTINES[name], _functions_for(dtype), **settings)


def prepare_for_many(
    name: str, dtype: np.dtype[Any], result_count: int, settings: Mapping[str, Any]
) -> Callable[..., None] | None:
    """A routine that takes whole batches, if there is one.

    NumPy works in double precision. An iteration may then end with other signs or in another order
    than in single, and those must not depend on the size of the batch.
    """
    has_choice = name == "eig" or (name != "qr" and result_count > 1)
    if name not in _FOR_MANY or (has_choice and np.finfo(dtype).bits < 64):
        return None
    return partial(_FOR_MANY[name], **settings)
