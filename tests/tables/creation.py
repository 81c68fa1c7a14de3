import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C, F = paddle._C_ops, paddle.nn.functional
X = normal(3, 4)


def constants(x):
    return [
        paddle.full([2, 3], 2**40 + 1, "int64"),
        paddle.full([], -np.inf, "float16"),
        paddle.full([0, 2], 1, "bool"),
        paddle.full_like(x, 2.7, "int32"),
        paddle.full(paddle.shape(x), x[0, 0].detach(), "float64"),
        paddle.assign(np.int32([[1, -2], [3, 4]])),
        C.full_batch_size_like(x, [2, -1], paddle.float32, 1.5, 0, 1, paddle.CPUPlace()),
        paddle.eye(3, 5, "int32"),
        paddle.eye(paddle.shape(x)[0]),
    ]


def ranges(start, end, step):
    return [
        paddle.arange(start, end, step, start.dtype),
        paddle.arange(end, start, -step, start.dtype),
        paddle.range(start, end, step, start.dtype),
    ]


def spaced(start, stop, count):
    return [
        paddle.linspace(start, stop, count, "float64"),
        paddle.linspace(-2, 11, count, "int64"),
        paddle.linspace(3, 4, 1),
        paddle.linspace(10, 0, 7, "int32"),
        paddle.logspace(start, stop, count, 1.5, "float64"),
    ]


def sizes(x):
    empty = x[:0]
    return paddle.numel(x), paddle.shape(x), paddle.is_empty(x), paddle.is_empty(empty)


def asserted(x):
    paddle.static.nn.control_flow.Assert((x * x).sum() >= 0, [x])
    return x * 2


ROWS = [
    row("constants", constants, X),
    row(
        "empty and fill",
        lambda x: (pd.empty(x.shape, "int32"), pd.empty_like(x), pd.fill(x, 3)),
        X,
        reference=lambda x: (np.zeros((3, 4), np.int32), 0 * X, 0 * X + 3),
        is_traced=True,
    ),
    row("ranges of integers", ranges, np.int64(-3), np.int64(9), np.int64(4)),
    row("ranges of floats", ranges, *np.float32([0.5, 2, 0.4]), has_gradient=False),
    row("linspace", spaced, np.float64(-2), np.float64(11), np.int32(7), has_gradient=False),
    row(
        "masks",
        lambda x: (F.one_hot(x, 6), F.sequence_mask(x), F.sequence_mask(x, 3, "float32")),
        np.int64([[0, 5], [2, 1]]),
    ),
    row("sizes", sizes, dynamic(X, 0)),
    row("shape as int32", pd.shape, X, reference=lambda x: np.int32(x.shape), is_traced=True),
    row("assert", asserted, X, reference=lambda x: x * 2),
]
