import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

linalg = paddle.linalg
F32 = np.float32


def definite(*shape):
    root = normal(*shape)
    return root @ root.swapaxes(-1, -2) + np.eye(shape[-1])


def triangular(x, y):
    return [linalg.triangular_solve(x, y), linalg.triangular_solve(x, y, False, True, True)]


def turned_first(x, y):
    """With `transpose`, Paddle's gradient for x is not the derivative."""
    return [linalg.triangular_solve(x, y), linalg.triangular_solve(x.mT, y, True, False, True)]


def by_factors(x, b):
    lower, upper = linalg.cholesky(x), linalg.cholesky(x, upper=True)
    return lower, linalg.cholesky_solve(b, lower), linalg.cholesky_solve(b, upper, upper=True)


def factorise(x):
    packed, pivots, infos = linalg.lu(x, get_infos=True)
    return packed, pivots, infos, linalg.lu_unpack(packed, pivots)


def eliminate(x):
    """LU without pivoting, which Paddle has only on a GPU."""
    (a, b), (c, d) = (line.unbind() for line in x.unbind())
    return paddle.stack([a, b, c / a, d - b * c / a]).reshape([2, 2])


def by_sarrus(x):
    """Paddle's gradient of `det` is zero at a singular matrix, where the cofactors belong."""
    return (paddle.cross(x[:, 0], x[:, 1], axis=1) * x[:, 2]).sum(1)


NEEDS_PIVOTING = np.array([[0.0, 2, 1], [1e-20, 1, 4], [3, -1, 1]])
SINGULAR = np.array(
    [[[1.0, 2, 3], [2, 4, 6], [1, 0, 1]], [[0, 1, 2], [0, 3, 5], [0, 1, 1]], [[1, 1, 1]] * 3]
)
DOMINANT = normal(2, 4, 4) + 4 * np.eye(4)

ROWS = [
    row("solve", linalg.solve, dynamic(normal(2, 1, 4, 4), 0, 2, 3), normal(3, 4, 2)),
    row(
        "solve for a vector each",
        linalg.solve,
        F32([NEEDS_PIVOTING, normal(3, 3)]),
        normal(2, 3, dtype=F32),
    ),
    row("triangular_solve", triangular, DOMINANT, normal(3, 1, 4, 2), reference=turned_first),
    row("cholesky and cholesky_solve", by_factors, definite(2, 4, 4), normal(4, 3)),
    row(
        "inverse and matrix_power",
        lambda x: [linalg.inv(x), *(linalg.matrix_power(x, n) for n in (0, 5, -2))],
        dynamic(DOMINANT),
    ),
    row(
        "det",
        linalg.det,
        np.concatenate([SINGULAR, normal(2, 3, 3)]),
        reference=by_sarrus,
        normwise="gradients",
    ),
    row("slogdet", lambda x: [linalg.slogdet(x), *paddle.compat.slogdet(x)], F32(NEEDS_PIVOTING)),
    row("lu of tall matrices", factorise, dynamic(normal(2, 5, 3), 0, 1)),
    row("lu of a wide matrix", linalg.lu, dynamic(normal(3, 5, dtype=F32))),
    row(
        "lu and slogdet of singular matrices",
        lambda x: [linalg.lu(x, get_infos=True), linalg.slogdet(x)],
        dynamic(SINGULAR),
        has_gradient=False,
    ),
    row(
        "lu without pivoting",
        lambda x: pd.lu(x, pivot=False)[0],
        dynamic(np.array([[1.0, 2], [3, 5]])),
        reference=eliminate,
        is_traced=True,
    ),
]
