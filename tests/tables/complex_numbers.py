import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F, linalg = paddle.nn.functional, paddle.linalg
C64, C128 = np.complex64, np.complex128


def z(*shape, dtype=C128, seed=0):
    return normal(*shape, dtype=dtype, seed=seed)


def each(module, names):
    return lambda x: [getattr(module, name)(x) for name in names.split()]


def constants(x):
    listed = paddle.to_tensor(np.array([1 + 2j, 3, -1j]))
    written = x.clone()
    if paddle.in_dynamic_mode():
        written[1] = 2 - 1j
    else:
        written = paddle.static.setitem(written, 1, 2 - 1j)
    return [x * listed, written, x + paddle.full([3], 1 - 1j, "complex128"), 0.5j * x.real()]


def tests(x, y):
    kinds = [
        x.isnan(),
        x.isinf(),
        x.isfinite(),
        paddle.isclose(x[:4], y[:4], 0.0, 1.5),
        x.nonzero(),
    ]
    logic = [x.logical_and(y), x.logical_not(), x.all(), x.any()]
    return [x < y, x <= y, x > y, x >= y, x == y, x != y, kinds, logic]


def selections(x):
    index, mask = paddle.to_tensor([2, 0, 2]), x.real() > 0
    taken = [x.index_select(index, 1), paddle._C_ops.masked_select(x, mask), F.embedding(index, x)]
    return [taken, paddle.where(mask, x, x.roll(1)), F.pad(x, [1, 0, 0, 2], value=0.5), x.tril()]


def products(x, y):
    chain = [paddle.einsum("ij,kj->ik", x, y), paddle.kron(x, y[:1]), x.cross(y, 1)]
    return [paddle.matmul(x, y, True), paddle.dot(x[0], y[1]), chain, x.trace(), paddle.diag(x[0])]


def by_inverse(a, b):
    """Paddle has no complex `solve`."""
    return linalg.inv(a) @ b


def hermitian(a):
    return a @ a.transpose([1, 0]).conj()


def factors_by_hand(root, b):
    """Paddle has no complex `cholesky`."""
    a = hermitian(root)
    first = a[0, 0].real().sqrt().astype(a.dtype)
    below = a[1, 0] / first
    last = (a[1, 1].real() - below.abs() ** 2).sqrt().astype(a.dtype)
    lower = paddle.stack([first, first * 0, below, last]).reshape([2, 2])
    return lower, lower.T.conj(), by_inverse(a, b), by_inverse(a, b)


def factors(root, b):
    lower, upper = pd.cholesky(hermitian(root)), pd.cholesky(hermitian(root), upper=True)
    return lower, upper, pd.cholesky_solve(b, lower), pd.cholesky_solve(b, upper, upper=True)


def slogdet_by_det(a):
    det = linalg.det(a)
    sign, logdet = det / det.abs(), det.abs().log()
    return [paddle.stack([sign, logdet.astype(a.dtype)]), sign, logdet]


def in_halves(a, b):
    return [pd.solve(a, b), pd.inverse(a), pd.det(a), pd.cholesky(a @ a.T), pd.lu(a)[:2]]


def in_singles(a, b):
    a, b = a.astype("float32"), b.astype("float32")
    packed, pivots = linalg.lu(a)
    floats = [linalg.solve(a, b), linalg.inv(a), linalg.det(a), linalg.cholesky(a @ a.T), packed]
    return [x.astype("float16") for x in floats], pivots


SPECIAL = C64([1 + 2j, 1 + 1j, 0, 2, complex(1, np.nan), complex(0, np.inf), 3e38 + 3e38j])
OTHER = C64([1 + 1j, 1 + 1j, 1j, 1 + 5j, 2, complex(0, np.inf), 0])
DOMINANT = z(3, 3) + 3 * np.eye(3)[::-1]

# A `reference` stands in where Paddle has no gradient, or one that is not the derivative.
ROWS = [
    row("exponentials", each(paddle, "exp expm1 sin cos tan sinh cosh tanh"), z(7, dtype=C64)),
    row("roots and logarithms", each(paddle, "sqrt log log1p log2 log10 square reciprocal"), z(7)),
    row("inverse functions", each(paddle, "asin acos atan asinh atanh"), z(7)),
    row(
        "acosh", paddle.acosh, z(7), reference=lambda x: (x + (x + 1).sqrt() * (x - 1).sqrt()).log()
    ),
    row(
        "powers",
        lambda x, y: [x**y, x**3, x**-2, x**0.5],
        z(2, 3, dtype=C64),
        dynamic(z(3, dtype=C64)),
        reference=lambda x, y: [(y * x.log()).exp(), x * x * x, 1 / (x * x), x.sqrt()],
    ),
    row(
        "activations",
        lambda x: [each(F, "sigmoid silu softplus log_sigmoid hardswish")(x), paddle.stanh(x)],
        z(9, dtype=C64) * 2,
    ),
    row(
        "softsign and sign",
        lambda x: [F.softsign(x), paddle._C_ops.sign(x)],
        z(5),
        reference=lambda x: [x / (1 + x.abs()), x / x.abs()],
    ),
    row("fold", lambda x: F.fold(x, [3, 3], 2), dynamic(z(1, 4, 4))),
    row("prod of nothing", lambda x: x.prod(0), z(0, 2), has_gradient=False),
    row("constants", constants, dynamic(z(3))),
    row("comparisons and tests", tests, SPECIAL, OTHER, has_gradient=False),
    row("rounding", lambda x, y: [x % y, x.round(1)], z(6) * 4, z(6, seed=1), has_gradient=False),
    row("selections", selections, dynamic(z(3, 3))),
    row("products", products, dynamic(z(2, 3), 0), dynamic(z(2, 3, seed=1), 0)),
]

# These take long to compile, so programs/test_complex_numbers.py runs them once.
LOOPING_ROWS = [
    row("prod", lambda x: x.prod(1), z(3, 5), reference=lambda x: x.cumprod(1)[:, -1]),
    row(
        "det and matrix_power",
        lambda a: [linalg.det(a), a.matrix_power(-2)],
        dynamic(DOMINANT),
        reference=lambda a: [linalg.det(a), linalg.inv(a @ a)],
    ),
    row(
        "sums and products along axes",
        lambda x: [x.cumsum(1), x.cumprod(0), x.mean(0)],
        z(3, 5),
    ),
    row("complex solve", pd.solve, DOMINANT, z(3, 2), reference=by_inverse, is_traced=True),
    row("triangular_solve", linalg.triangular_solve, z(3, 3), z(3, 2)),
    row("cholesky", factors, z(2, 2), z(2, 1), reference=factors_by_hand, is_traced=True),
    row(
        "slogdet",
        lambda a: [pd.slogdet(a), *pd.slogdet_v2(a)],
        dynamic(DOMINANT),
        reference=slogdet_by_det,
        is_traced=True,
    ),
    row("lu", lambda a: linalg.lu_unpack(*linalg.lu(a)), dynamic(z(4, 3)), normwise=True),
    row(
        "solvers in half precision",
        in_halves,
        dynamic(np.float16([[1, 4], [3, 1]])),
        dynamic(np.float16([[1], [2]])),
        reference=in_singles,
        is_traced=True,
        normwise="gradients",
    ),
]
