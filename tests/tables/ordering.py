import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import row

from pyir import pd

C = paddle._C_ops
X = normal(2, 6, 5)
TIES = np.round(normal(3, 11))
SPECIAL = np.float32([[1, np.nan, np.inf, -np.inf, 1, np.nan], [0, 2, 2, -1, -1, 5]])
# Long enough for groups, with ties across them, and with lines of little but NaN or infinity.
LONG = np.round(normal(4, 301) * 3)
LONG[1, 5:], LONG[2, :-2], LONG[3, ::7] = np.nan, -np.inf, np.nan
LONG[1, 200] = np.inf
WHOLE = np.int64([[3, 1, 3, 3], [2, 0, 2, 2], [3, 1, 3, 3], [3, 1, 3, 3], [3, 0, 9, 9]])


def arg_extrema(x):
    return x.argmax(), x.argmin(keepdim=True), x.argmax(0, True), x.argmin(-1, dtype="int32")


def sorts(x):
    return C.argsort(x, 1, False, True), C.argsort(x, -1, True, True)


def extremes(x, k):
    return x.topk(k), x.topk(6, largest=False), x.topk(1)


def extremes_by_sorting(x, k):
    falling, rising = (x.argsort(descending=flag, stable=True) for flag in (True, False))
    return [(x.take_along_axis(i, 1), i) for i in (falling[:, :k], rising[:, :6], falling[:, :1])]


def ranked(x):
    return x.kthvalue(2, 1), x.topk(2, 0), x.sum().topk(1)


def medians(x):
    with_gaps = paddle.where(x > 0.8, paddle.full_like(x, np.nan), x)
    return C.median(x, [1], False, "avg"), C.nanmedian(with_gaps, [0, 2], True, "min")


def uniques(x):
    return [paddle.unique(x, True, True, True, axis) for axis in (None, 0)]


def runs(x):
    return [paddle.unique_consecutive(x, True, True, axis, "int32") for axis in (None, -1)]


def searches(sequence, values):
    return [
        paddle.searchsorted(sequence, values),
        paddle.searchsorted(sequence[0], values, out_int32=True, right=True),
    ]


def histograms(x):
    return [
        paddle.histogram(x, 4),
        paddle.histogram(x, 3, -1, 2, weight=x * x),
        paddle.histogram(x, 5, density=True),
        paddle.histogram(x.astype("int64"), 4, 0, 3),
        paddle.histogram(x * 0, 3),
    ]


ROWS = [
    row("argmax and argmin", arg_extrema, TIES),
    row("argsort with NaN and ties", sorts, SPECIAL),
    row("topk of a long axis", extremes, LONG, np.int64(9), reference=extremes_by_sorting),
    row("kthvalue", ranked, X),
    row("mode", lambda x: x.mode(keepdim=True), TIES),
    row("median", medians, X),
    row("median of ties", lambda x: C.median(x, [], False, "min")[0], TIES),
    row(
        "medians of ties along an axis",
        lambda x: [f(x, axis=1) for f in (paddle.median, paddle.nanmedian)],
        np.float32([[1, 2, 2, 2], [3, 3, 3, 3], [5, 1, 1, 0]]),
    ),
    row("unique", uniques, WHOLE),
    row(
        "unique in the order of occurrence",
        lambda x: pd.unique(x, is_sorted=False),
        np.int64([5, 2, 5, 9, 2, 5]),
        reference=lambda x: list(
            map(np.int64, [[5, 2, 9], [0, 1, 3], [0, 1, 0, 2, 1, 0], [3, 2, 1]])
        ),
        is_traced=True,
    ),
    row("unique_consecutive", runs, WHOLE),
    row(
        "searchsorted", searches, np.sort(TIES), np.round(normal(3, 7) * 4) / 2, has_gradient=False
    ),
    row(
        "searchsorted with NaN and infinity",
        lambda sequence, values: paddle.searchsorted(sequence, values),
        np.sort(SPECIAL[0]),
        SPECIAL,
        reference=lambda *_: np.searchsorted(np.sort(SPECIAL[0]), SPECIAL),
        has_gradient=False,
    ),
    row(
        "bincount",
        lambda x, weights: (x.bincount(), x.bincount(weights, 12), x[:0].bincount(minlength=2)),
        WHOLE.ravel(),
        normal(20),
        has_gradient=False,
    ),
    row("histogram", histograms, np.float32(TIES), has_gradient=False),
]
