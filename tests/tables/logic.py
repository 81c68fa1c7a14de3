import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C = paddle._C_ops

SPECIAL = np.float32([0, -0.0, 1, 1 + 1e-6, -2.5, np.inf, -np.inf, np.nan])
COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"
MASK = np.bool_([1, 0, 0, 1])


def binary(names):
    return lambda x, y: [getattr(paddle, name)(x, y) for name in names.split()]


def bitwise(x, y):
    return [*binary("bitwise_and bitwise_or bitwise_xor")(x, y), paddle.bitwise_not(x)]


def logical(x, y):
    return [*binary("logical_and logical_or logical_xor")(x, y), paddle.logical_not(x)]


def shifts(x, y):
    ops = (paddle.bitwise_left_shift, paddle.bitwise_right_shift)
    return [op(x, y, is_arithmetic) for op in ops for is_arithmetic in (True, False)]


def classes(x):
    return [paddle.isnan(x), paddle.isinf(x), paddle.isfinite(x)]


def closeness(isclose, allclose):
    options = [{}, {"equal_nan": True}, {"rtol": 0.0, "atol": 1.0}, {"rtol": 1.5}]
    return lambda x, y: [f(x, y, **given) for f in (isclose, allclose) for given in options]


def all_equal(x, same, other, turned, longer):
    return [paddle.equal_all(x, y) for y in (same, other, turned, longer)]


def fills(x, mask, value):
    return [paddle.masked_fill(x, mask, value), paddle.masked_fill(x, mask, -np.inf)]


def fills_by_selection(x, mask, value):
    """Paddle's own op gives the value no gradient."""
    return [paddle.where(mask, y, x) for y in (value, paddle.full([], -np.inf, x.dtype))]


def in_place(x, mask, bits):
    chosen, filled = x * 1, x * 1
    C.where_(mask, chosen, -x)
    C.masked_fill_(filled, mask, x.sum())
    C.bitwise_xor_(bits, bits + 3)
    C.logical_not_(mask)
    return chosen, filled, bits, mask


def copies(x):
    return paddle.assign(x), x.detach()


ROWS = [
    row("comparisons", binary(COMPARISONS), SPECIAL[:, None], SPECIAL),
    row("comparisons of bools", binary(COMPARISONS), MASK[:, None], MASK),
    row("logic on floats", logical, SPECIAL[:, None], SPECIAL),
    row("logic on bools", lambda x, y: logical(x, y) + bitwise(x, y), MASK[:, None], MASK),
    row("bitwise", bitwise, np.int16([[-7], [300]]), np.int16([0, -1, 77])),
    *(
        row(
            f"shifts of {dtype}",
            shifts,
            np.array([[1], [-1], [77], [-100]]).astype(dtype),
            np.array([0, 1, 7, 8, 31, 32, 63, 64, -1]).astype(dtype),
        )
        for dtype in ("uint8", "int8", "int32", "int64")
    ),
    row("classes", lambda x, n: classes(x) + classes(n), SPECIAL, np.int32([0, 5])),
    # For Paddle, every finite number is close to an infinite y.
    *(
        row(
            name,
            closeness(paddle.isclose, paddle.allclose),
            *pair,
            reference=lambda x, y: closeness(np.isclose, np.allclose)(x.numpy(), y.numpy()),
        )
        for name, pair in {
            "isclose": np.meshgrid(SPECIAL, SPECIAL),
            "allclose": (SPECIAL, SPECIAL * np.float32(1 + 1e-6)),
        }.items()
    ),
    row(
        "equal_all",
        all_equal,
        *(np.full(*x) for x in [((2, 3), 1), ((2, 3), 1), ((2, 3), 2), ((3, 2), 1), (6, 1)]),
    ),
    row("where", paddle.where, MASK, normal(3, 1), normal(4)),
    row("masked_fill", fills, normal(3, 4), MASK, normal(), reference=fills_by_selection),
    row(
        "masked_fill that grows",
        fills,
        normal(4),
        MASK[:, None],
        dynamic(normal(1)),
        reference=fills_by_selection,
    ),
    row("in place", in_place, normal(4), MASK, np.int32([1, 6]), has_gradient=False),
    row("copies", copies, normal(2, 3)),
    row(
        "memcpy",
        lambda x: [pd.memcpy(x, 0), pd.memcpy_d2h(x, 0), pd.memcpy_h2d(x, 1)],
        normal(3),
        reference=lambda x: [x * 1 for _ in range(3)],
        is_traced=True,
    ),
]
