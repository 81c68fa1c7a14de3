import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C = paddle._C_ops
X, MATRIX, EMPTY = normal(2, 3, 4), normal(3, 5), normal(0, 3)


def reshapes(x):
    return [
        x.reshape([0, -1]),
        x.flatten(1, -1),
        x.sum().flatten(),
        x.unsqueeze([0, -1, 2]).squeeze([0, -1]),
        x.transpose([2, 0, 1]),
        x.flip([0, -1]),
        C.reverse(x, [1]),
        C.view_shape(x, [4, 6]),
    ]


def splits(x):
    return [
        paddle.split(x, [1, -1, 2], -1),
        paddle.split(x, 2, 2),
        paddle.unbind(x, 1),
        paddle.unstack(x, 1),
    ]


def joins(x, y):
    return paddle.concat([x, y, x], -2), paddle.stack([x, x.flip(1)], -1), paddle.tile(y, [2, 1, 2])


def rolls(x, shift):
    return (
        x.roll(5),
        x.roll([-1, 7], [1, -1]),
        x.roll(3, 1),
        x.roll(shift.item() if paddle.in_dynamic_mode() else shift, 2),
    )


def partials(ops):
    return lambda *xs: [ops.partial_concat(list(xs), -3, 2), ops.partial_sum(list(xs), 1, -1)]


def expansions(x, y):
    return [
        x.expand([2, -1, 4]),
        x.expand_as(y),
        paddle.broadcast_tensors([x, y[:, :1]]),
        paddle.meshgrid(x[:, 0], y[0, 0], y[:, 0, 0]),
        x.tile([2]),
    ]


def repeats(x, counts):
    return x.repeat_interleave(2, 1), x.repeat_interleave(3), x.repeat_interleave(counts, -1)


def diagonals(x):
    return [
        *(paddle.diagonal(x, offset, -1, 1) for offset in (-1, 0, 2)),
        paddle.trace(x, 1, 0, 2),
        paddle.diag(x[0], 1),
        paddle.diag(x[0, 0], -2, 7),
        paddle.diag(x[0, 1], 1),
        paddle.tril(x, -1),
        paddle.triu(x, 2),
    ]


def scattered_diagonals(x, y):
    return paddle.diagonal_scatter(x, y, -2), paddle.diagonal_scatter(x, y, 1, 1, 0)


def scattered_by_index(x, y):
    """Paddle passes no gradient to y."""
    place = paddle.arange(3)
    return x.index_put([place + 2, place], y), x.index_put([place + 1, place], y)


def triangles(x):
    return [
        paddle.diag_embed(x, -1, 2, 0),
        paddle.tril_indices(4, 3, -1),
        paddle.triu_indices(3, 5, 1, "int32"),
    ]


ROWS = [
    row("reshapes", reshapes, X),
    row("splits", splits, dynamic(X, 0, 2)),
    row("joins", joins, MATRIX, normal(2, 5)),
    row("joins with no elements", joins, normal(2, 3), EMPTY),
    row("joins of bools", lambda x: joins(x > 0, x < 1), MATRIX, has_gradient=False),
    row("roll", rolls, X, dynamic(np.int64([-5]))),
    row(
        "partial_concat and partial_sum",
        partials(pd),
        MATRIX,
        normal(3, 5, seed=1),
        reference=partials(C),
        is_traced=True,
    ),
    row("pad", lambda x: paddle.nn.functional.pad(x, [1, 0, 0, 0, 2, 3], value=-1.5), X),
    row("expansions", expansions, dynamic(normal(3, 1), 0), X),
    row("repeat_interleave", repeats, X, np.int32([2, 0, 3, 1])),
    row("diagonals", diagonals, X),
    row(
        "fill_diagonal",
        lambda x: [C.fill_diagonal(x, 9.0, 1, wrap) for wrap in (True, False)],
        normal(7, 3),
    ),
    row(
        "diagonal_scatter",
        scattered_diagonals,
        dynamic(normal(7, 3)),
        dynamic(normal(3)),
        reference=scattered_by_index,
    ),
    row("triangles", triangles, MATRIX, has_gradient=False),
    row(
        "writes in place",
        lambda x: pd.cumsum_(pd.tril_(pd.transpose_(x * 2, [1, 0])), 0),
        MATRIX,
        reference=lambda x: paddle.tril(x.T * 2).cumsum(0),
        is_traced=True,
    ),
]
