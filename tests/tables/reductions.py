import numpy as np
from ml_dtypes import bfloat16
from support import normal
from support.oracle import paddle
from support.rows import row

from pyir import pd

C = paddle._C_ops
X = normal(2, 3, 5)
TIES = np.float64([[1, 3, 3, -2, -2], [0, 0, 0, 0, 0]])
SPECIAL = np.float32([[1, np.nan, 3], [np.inf, 2, -1], [-np.inf, -np.inf, -np.inf], [900, 901, 2]])


def reductions(*functions):
    return lambda x: [y for f in functions for y in (f(x), f(x, axis=-1, keepdim=True))]


def norms(x):
    return [
        *(
            C.p_norm(x, order, 1, 1e-12, False, False)
            for order in (0, 1, 2, 4, -2, np.inf, -np.inf)
        ),
        C.p_norm(x, 2, -1, 1e-12, True, True),
        C.frobenius_norm(x, [0, 2], True, False),
        C.norm(x, 1, 1e-3, False)[0],
        C.squared_l2_norm(x),
    ]


def distances(x, y):
    return [paddle.dist(x, y, p) for p in (1, 2, 4, np.inf)], paddle.renorm(x, 2, 1, 2.9)


def spreads(x):
    return pd.var(x, [0, 2], correction=2), pd.std(x, [-1], True), pd.nansum(pd.log(x), [1])


def spreads_by_formula(x):
    logs = paddle.where(x > 0, x, paddle.ones_like(x)).log()
    return x.var([0, 2], unbiased=False) * 10 / 8, x.std(-1, keepdim=True), logs.sum(1)


def sums(x):
    flags = [(True, False), (False, True)]
    return paddle.cumsum(x), [C.cumsum(x, 1, False, *pair) for pair in flags]


def products_by_slices(x):
    running = [x[0], x[0] * x[1], x[0] * x[1] * x[2]]
    return running[-1], paddle.stack(running), paddle.stack([x[1] * x[2], x[2], x[2] * 0 + 1])


def running_extrema(x):
    return paddle.cummax(x, 1), paddle.cummin(x, -1, "int32")


ROWS = [
    row("sum, mean and prod", reductions(paddle.sum, paddle.mean, paddle.prod), X),
    row("several axes", lambda x: (x.sum([0, -1]), x.max([1, 2]), C.mean_all(x)), X),
    row("extrema with ties", reductions(paddle.max, paddle.min, paddle.amax, paddle.amin), TIES),
    row("rank 0", reductions(paddle.sum, paddle.max, paddle.logsumexp), np.float64(2)),
    row("no elements", lambda x: (x.sum(0), x.prod(0), x.sum(1), x.cumsum(0)), normal(0, 3)),
    row("integers", reductions(paddle.sum, paddle.prod, paddle.min), np.int32(X * 3 + 9)[0, :, :2]),
    row("bools", reductions(paddle.all, paddle.any, paddle.sum), TIES > 0),
    row(
        "NaN and infinity",
        lambda x: (x.sum(1), x.max(1), x.min(1), x.logsumexp(1)),
        SPECIAL,
        reference=lambda x: [
            f.reduce(SPECIAL, 1) for f in (np.add, np.maximum, np.minimum, np.logaddexp)
        ],
        has_gradient=False,
    ),
    *(
        row(
            f"long sums of {dtype.__name__}",
            lambda x: (pd.sum(x), pd.mean(x), pd.cumsum(x)),
            (normal(3000) + 1).astype(dtype),
            reference=lambda x: [
                f(x.astype("float32")).astype(x.dtype)
                for f in (paddle.sum, paddle.mean, paddle.cumsum)
            ],
            is_traced=True,
        )
        for dtype in (np.float16, bfloat16)
    ),
    row("logsumexp", reductions(paddle.logsumexp), X * 300),
    row("norms", norms, X),
    row("l1_norm", lambda x: C.l1_norm(x), np.float32(X)),
    row(
        "norms of ties and of zeros",
        lambda x: [C.p_norm(x, order, 1, 1e-12, False, False) for order in (2, np.inf)],
        TIES,
        reference=lambda x: [paddle.stack([y, x[1, 0] * 0]) for y in (x[0].norm(), x[0].max())],
    ),
    row("dist and renorm", distances, X, normal(3, 1)),
    row(
        "clip_by_norm",
        lambda x: [C.clip_by_norm(x, n) for n in (1, 99)],
        np.float32(X),
        has_gradient=False,
    ),
    row("var, std and nansum", spreads, X, reference=spreads_by_formula, is_traced=True),
    row("cumsum", sums, X),
    row("cumprod", lambda x: C.cumprod(x, -1, False, True), X),
    row(
        "products with zeros",
        lambda x: (x.prod(0), x.cumprod(0), C.cumprod(x, 0, True, True)),
        np.float64([[2, 0, 1], [0, 0, 2], [3, 4, 0]]),
        reference=products_by_slices,
    ),
    row(
        "logcumsumexp",
        lambda x: C.logcumsumexp(x * 400, 2, False, False, True),
        X,
    ),
    row("cummax and cummin", running_extrema, np.vstack([TIES, [1, np.nan, 2, np.nan, 0]])),
]
