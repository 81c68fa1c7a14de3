import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C = paddle._C_ops
X, CUBE = normal(3, 4), normal(2, 3, 4)
STEPS = [0.0, -0.0, 1, -1, 5e-324, 1e-45, 3.4028235e38, np.inf, -np.inf, np.nan]


def bessel(x):
    return [paddle.i0(x), paddle.i0e(x), paddle.i1(x), paddle.i1e(x)]


def next_bits(api):
    """As integers, so that they must be exact."""

    def build(x, y):
        found = api.nextafter(x, y)
        known = api.where(api.isnan(found), api.full_like(found, 7), found)
        return (C if api is paddle else pd).view_dtype(
            known, paddle.int32 if api is paddle else "int32"
        )

    return build


def retyped(api):
    def build(x, mask):
        names = ["uint8", "int16", "int32", "int64"]
        view = pd.view_dtype if api is pd else paddle.view
        parts = [view(x, name) for name in names]
        wholes = [view(view(part, "float64"), "int32") for part in parts]
        return *parts, *wholes, view(mask, "int32"), view(mask.astype("uint8"), "bool")

    return build


def overlapping(x):
    """Paddle's own gradient drops all but one of the uses of an element."""
    return paddle.gather(x.flatten(), paddle.to_tensor([5, 4, 3, 6, 5, 4])).reshape([2, 3])


def extrema(x):
    return [
        *pd.max_with_index(x, 1),
        *pd.min_with_index(x, -1, True),
        *pd.max_with_index(x, 0, False, True),
    ]


def extrema_in_paddle(x):
    compat = paddle.compat
    return [*compat.max(x, 1), *compat.min(x, -1, keepdim=True), *compat.max(x.flatten(), 0)]


def on_axis(x, axis, index):
    return [
        paddle.concat([x, x * 2], axis),
        paddle.sum(x, axis),
        paddle.max(x, axis, keepdim=True),
        paddle.argmin(x, axis),
        paddle.cumsum(x, axis),
        paddle.gather(x, index, axis),
        *paddle.split(x, [1, -1], axis),
    ]


def on_axes(x, axes):
    raised = paddle.unsqueeze(x, axes)
    return paddle.mean(x, axes), raised, paddle.squeeze(raised, axes)


ROWS = [
    row("bessel", bessel, X * 6),
    row("bessel of integers", paddle.i0, np.int64([0, -3, 9])),
    # Paddle has no gradient for the shape.
    row(
        "gammaincc",
        lambda a, x: paddle.gammaincc(a.detach(), x),
        *np.exp([X, X[::-1]]),
        has_gradient=False,
    ),
    row("gammainc", lambda x: paddle.gammainc(paddle.full_like(x, 2.5), x), np.exp(X)),
    row("polygamma of order 33", lambda x: paddle.polygamma(x, 33), np.exp(X)),
    *(
        row(
            f"nextafter in {dtype}",
            next_bits(pd),
            np.array(STEPS, dtype)[:, None],
            np.array(STEPS, dtype),
            reference=next_bits(paddle),
            is_traced=True,
            has_gradient=False,
        )
        for dtype in ("float32", "float64")
    ),
    row(
        "reduce_as",
        lambda x, a, b: [paddle.reduce_as(x, y) for y in (a, b, x)],
        CUBE,
        X[:, :1],
        X[0],
    ),
    row("reduce_as of bools", paddle.reduce_as, X > 0, np.array(True)),
    row(
        "shard_index",
        lambda x: [paddle.shard_index(x, 10, 3, i, -5) for i in range(3)],
        dynamic(np.arange(10, dtype=np.int32)[:, None], 0),
    ),
    row("as_strided", lambda x: C.as_strided(x, [2, 3], [1, 4], 8), X),
    row(
        "as_strided with overlaps",
        lambda x: C.as_strided(x, [2, 3], [1, -1], 40),
        X,
        reference=overlapping,
    ),
    row(
        "slices of memory",
        lambda x: [C.view_slice(x, 1, 3), C.set_(x * 1, x * 2, [2, 2], [1, 2], 16)],
        dynamic(X, 1),
        has_gradient=False,
    ),
    row(
        "index_select_strided",
        lambda x: [C.index_select_strided(x, 2, 1), C.index_select_strided(x, -1, 0)],
        X,
        reference=lambda x: [x[:, 2], x[-1]],
    ),
    row(
        "view_dtype",
        retyped(pd),
        np.float32(X),
        X > 0,
        reference=retyped(paddle),
        is_traced=True,
        has_gradient=False,
    ),
    row(
        "view_dtype as complex",
        lambda x: pd.imag(pd.view_dtype(x, "complex128")),
        X,
        reference=lambda x: x[:, 1::2],
        is_traced=True,
    ),
    row(
        "another round_type",
        lambda x: C.fake_quantize_dequantize_abs_max(x, 3, 2)[0],
        np.float32([3, 0.5, -1.5, 2.5, 0.7]),
    ),
    row("with an index", extrema, np.round(CUBE), reference=extrema_in_paddle, is_traced=True),
    row("an axis as a tensor", on_axis, X, dynamic(np.int64([-1])), dynamic(np.int64([1, 0, 1]))),
    row("axes as a tensor", on_axes, CUBE, dynamic(np.int32([0, 2]))),
]
