import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import row

from pyir import pd

ANYWHERE = "exp expm1 sin cos tan atan sinh cosh tanh asinh erf"
POSITIVE = "sqrt rsqrt log log1p log2 log10 lgamma gammaln digamma"
WITHIN_ONE = "asin acos atanh erfinv"

X = normal(2, 5)


def each(names, api=paddle):
    return lambda x: [getattr(api, name)(x) for name in names.split()]


def in_place(x):
    copies = []
    for name in f"{ANYWHERE} {POSITIVE} {WITHIN_ONE}".split()[::3]:
        copies.append(x * 1)
        getattr(paddle._C_ops, f"{name}_")(copies[-1])
    return copies


def in_float32(function):
    return lambda x: [y.astype(x.dtype) for y in function(x.astype("float32"))]


HALVES = "exp log1p sin asinh cosh rsqrt atan"

ROWS = [
    row("of any number", each(ANYWHERE), X * 2),
    row("of positives", each(POSITIVE), np.exp(X * 2)),
    row("within one", each(WITHIN_ONE), np.tanh(X)),
    row("acosh", paddle.acosh, 1 + np.exp(X * 2)),
    row("gamma of negatives", lambda x: [paddle.lgamma(x), paddle.polygamma(x, 1)], -abs(X) * 3),
    row("atan2", paddle.atan2, X, normal(2, 5, seed=1)),
    # Paddle gives float64, but computes in float32.
    row(
        "atan2 of integers",
        paddle.atan2,
        np.int32([0, 3, -2]),
        np.int32([-1, 0, 5]),
        tolerance=1e-7,
    ),
    row("logit", lambda x: [paddle.logit(x, 0.25), paddle.logit(x)], np.float32(X / 3 + 0.5)),
    row("of integers", each("exp log log2 sqrt"), np.int64([1, 2, 8, 11])),
    row("in place", in_place, np.float32([0.1, 0.5, 0.9]), has_gradient=False),
    *(
        row(
            f"in {dtype}",
            each(HALVES, pd),
            np.exp(X).astype(dtype),
            reference=in_float32(each(HALVES)),
            is_traced=True,
        )
        for dtype in ("float16", "bfloat16")
    ),
]
