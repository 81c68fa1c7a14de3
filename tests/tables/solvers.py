import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

linalg = paddle.linalg
F32 = np.float32


def definite(*shape, dtype=np.float64):
    root = normal(*shape, dtype=dtype)
    return root @ root.swapaxes(-1, -2) + np.eye(shape[-1], dtype=dtype)


def triangular(x, y):
    return [linalg.triangular_solve(x, y), linalg.triangular_solve(x, y, False, True, True)]


def turned_first(x, y):
    """With `transpose`, Paddle's gradient for x is not the derivative."""
    return [linalg.triangular_solve(x, y), linalg.triangular_solve(x.mT, y, True, False, True)]


def factorise(x):
    packed, pivots, infos = linalg.lu(x, get_infos=True)
    return packed, pivots, infos, linalg.lu_unpack(packed, pivots)


def eliminate(x):
    """LU without pivoting, which Paddle has only on a GPU."""
    for k in range(2):
        is_below, columns = paddle.arange(3)[:, None] > k, paddle.arange(3)
        factors = x[:, k : k + 1] / x[k, k]
        below = paddle.where(columns > k, x - factors * x[k], factors.expand([3, 3]))
        x = paddle.where(is_below & (columns >= k), below, x)
    return x


def by_sarrus(x):
    """Paddle's gradient of `det` is zero at a singular matrix, where the cofactors belong."""
    return (paddle.cross(x[:, 0], x[:, 1], axis=1) * x[:, 2]).sum(1)


NEEDS_PIVOTING = np.array([[0.0, 2, 1], [1e-20, 1, 4], [3, -1, 1]])
SINGULAR = np.array(
    [[[1.0, 2, 3], [2, 4, 6], [1, 0, 1]], [[0, 1, 2], [0, 3, 5], [0, 1, 1]], [[1, 1, 1]] * 3]
)
DOMINANT = normal(2, 4, 4) + 4 * np.eye(4)

ROWS = [
    row("solve", linalg.solve, normal(2, 1, 4, 4), normal(3, 4, 2)),
    row("solve for a vector", linalg.solve, NEEDS_PIVOTING.astype(F32), normal(3, dtype=F32)),
    row("solve for a vector each", linalg.solve, normal(2, 3, 3), normal(2, 3)),
    row("triangular_solve", triangular, DOMINANT, normal(3, 1, 4, 2), reference=turned_first),
    row("cholesky", lambda x: [linalg.cholesky(x), linalg.cholesky(x, True)], definite(2, 4, 4)),
    row("cholesky in float32", linalg.cholesky, definite(5, 5, dtype=F32)),
    row(
        "cholesky_solve",
        lambda x, y: [
            linalg.cholesky_solve(x, paddle.tril(y)),
            linalg.cholesky_solve(x, paddle.triu(y), upper=True),
        ],
        normal(4, 3),
        DOMINANT,
    ),
    row("inverse", lambda x, y: [linalg.inv(x), linalg.inv(y)], normal(2, 5, 5), F32([[4]])),
    row("matrix_power", lambda x: [linalg.matrix_power(x, n) for n in (0, 1, 5, -2)], DOMINANT),
    row("det", lambda *xs: list(map(linalg.det, xs)), normal(2, 3, 4, 4), F32(NEEDS_PIVOTING)),
    row("det of singular matrices", linalg.det, SINGULAR, reference=by_sarrus),
    row("slogdet", lambda x: [linalg.slogdet(x), *paddle.compat.slogdet(x)], normal(3, 4, 4)),
    row("slogdet of singular matrices", linalg.slogdet, SINGULAR, has_gradient=False),
    row("lu", factorise, normal(2, 4, 4)),
    row("lu of a wide matrix", factorise, normal(3, 5, dtype=F32)),
    row("lu of tall matrices", factorise, dynamic(normal(2, 5, 3), 0, 1)),
    row("lu of singular matrices", factorise, SINGULAR, has_gradient=False),
    row(
        "lu without pivoting",
        lambda x: pd.lu(x, pivot=False)[0],
        normal(3, 3),
        reference=eliminate,
        is_traced=True,
    ),
]
