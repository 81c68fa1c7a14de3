import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

linalg = paddle.linalg
F32 = np.float32
TALL, WIDE, SQUARE = normal(2, 5, 3), normal(3, 5), normal(2, 4, 4)
# Matrices of the ranks 2 and 1.
DEFICIENT = np.stack([normal(4, 2) @ normal(2, 3), normal(4, 1) @ normal(1, 3)])


def parts(z):
    return paddle.real(z), paddle.imag(z)


def complement(basis):
    """The projection onto the columns that complete a basis of three."""
    return basis[..., 3:] @ basis[..., 3:].mT


def in_full(x):
    (u, s, vh), (q, r) = linalg.svd(x, True), linalg.qr(x, "complete")
    return u[..., :3], complement(u), s, vh, q[..., :3], complement(q), r


def from_reduced(x):
    """Paddle passes no gradient through the further columns."""
    (u, s, vh), (q, r) = linalg.svd(x), linalg.qr(x)
    rest_u, rest_q = (paddle.eye(5, dtype=x.dtype) - a @ a.mT for a in (u, q))
    return u, rest_u, s, vh, q, rest_q, paddle.concat([r, 0 * r[..., :2, :]], -2)


def r_twice(x):
    """Paddle has no gradient in the mode `r`."""
    q, r = linalg.qr(x)
    return q, r, r.clone()


def eigenpairs(x):
    """The moduli do not depend on the phase of a vector."""
    w, v = linalg.eig(x)
    return *parts(w), paddle.abs(v)


def hermitian(x):
    return *linalg.eigh(x), linalg.eigvalsh(x, "U")


def one_by_one(function):
    """In a batch, Paddle's gradients of eigenvectors are wrong."""
    return lambda x: [paddle.stack(results) for results in zip(*map(function, x), strict=True)]


def by_pinv(x, y):
    """Paddle's `lstsq` has no gradient."""
    solution = linalg.pinv(x) @ y
    return solution, ((x @ solution - y) ** 2).sum(-2)


def every_driver(x, y):
    return [linalg.lstsq(x, y, driver=name) for name in ("gels", "gelsy", "gelsd", "gelss")]


def solve_by_lu(x, b):
    return [linalg.lu_solve(b, *linalg.lu(x), trans) for trans in "NT"]


def ranks(x, tol):
    settings = [{}, {"tol": 1.5}, {"tol": tol}, {"atol": tol}, {"rtol": 0.5}, {"atol": 0.0}]
    of_x = [linalg.matrix_rank(x, **setting) for setting in settings]
    return of_x, linalg.matrix_rank(-x.mT @ x, tol=1e-6, hermitian=True)


def norms(x):
    conditions = [linalg.cond(x, p) for p in (2, -2, "nuc")]
    return conditions, [linalg.matrix_norm(x, p) for p in (2, -2, "nuc")]


def sums_of_singular_values(x):
    return pd.fori_loop(0, 3, lambda i, x: x / pd.svdvals(x).sum() + 1, x)


def sums_unrolled(x):
    for _ in range(3):
        x = x / linalg.svd(x)[1].sum() + 1
    return x


ROWS = [
    row("svd of tall matrices", linalg.svd, TALL),
    row("svd and svdvals of a wide matrix", lambda x: [linalg.svd(x), linalg.svdvals(x)], WIDE),
    row("svd and qr in full", in_full, dynamic(TALL, 0), reference=from_reduced, normwise=True),
    row(
        "qr of tall matrices",
        lambda x: [linalg.qr(x), linalg.qr(x, "r")],
        TALL,
        reference=r_twice,
    ),
    row("qr of a wide matrix", linalg.qr, F32(WIDE), normwise=True),
    row("eigh and eigvalsh", hermitian, SQUARE, reference=one_by_one(hermitian)),
    row("eig", eigenpairs, SQUARE, reference=one_by_one(eigenpairs)),
    row("eigvals", lambda x: parts(linalg.eigvals(x)), F32(SQUARE), has_gradient=False),
    row(
        "lstsq of tall matrices",
        lambda x, y: linalg.lstsq(x, y, driver="gelsd")[:2],
        TALL,
        normal(2, 5, 2),
        reference=by_pinv,
    ),
    row(
        "lstsq of a wide matrix",
        lambda x, y: linalg.lstsq(x, y)[0],
        WIDE,
        normal(3, 2),
        reference=lambda x, y: by_pinv(x, y)[0],
    ),
    row(
        "lstsq by every driver",
        every_driver,
        F32(TALL[0]),
        normal(5, 2, dtype=F32),
        has_gradient=False,
    ),
    row(
        "lstsq of a deficient matrix",
        lambda x, y: [linalg.lstsq(x, y)[::2], linalg.lstsq(x, y, driver="gelsd")[:3]],
        DEFICIENT[0],
        normal(4, 2),
        has_gradient=False,
    ),
    row(
        "lu_solve",
        solve_by_lu,
        dynamic(SQUARE),
        dynamic(normal(4, 3), 1),
        reference=lambda x, b: [linalg.solve(a, b.expand([2, 4, 3])) for a in (x, x.mT)],
    ),
    row("matrix_rank", ranks, DEFICIENT, np.array([1e-9, 100]), has_gradient=False),
    row("pinv", lambda x: [linalg.pinv(x), linalg.pinv(x.mT @ x, hermitian=True)], TALL[0]),
    row("cond and the norms of singular values", norms, dynamic(SQUARE, 0)),
    row(
        "svdvals in a loop", sums_of_singular_values, WIDE, reference=sums_unrolled, is_traced=True
    ),
]
