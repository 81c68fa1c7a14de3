import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

C = paddle._C_ops
A, B, V = normal(3, 4), normal(4, 5), normal(4)
BATCH, OTHER = normal(2, 3, 4), normal(2, 4, 5)


def matmuls(a, v, batch):
    return [
        paddle.matmul(batch, a, transpose_y=True),
        paddle.matmul(a, batch.unsqueeze(1), transpose_x=True),
        batch @ v,
        v @ v,
        paddle.matmul(v, batch, transpose_y=True),
    ]


def vectors(a, v):
    return paddle.dot(v, v * v), paddle.dot(a, a + 1), paddle.mv(a, v), paddle.kron(a, v)


def scaled(x, y, bias):
    return [
        paddle.bmm(x, y),
        paddle.addmm(bias, x[0], y[0], 0.5, -2.0),
        paddle.baddbmm(bias.expand([2, 3, 5]), x, y, 2.0, 0.25),
    ]


def chains(a, b, v):
    return paddle.linalg.multi_dot([a, b, b.T, v]), paddle.linalg.multi_dot([v, b, b.T])


def einsum(equation, *shapes):
    operands = [normal(*shape, seed=i) for i, shape in enumerate(shapes)]
    return row(f"einsum {equation}", lambda *xs: paddle.einsum(equation, *xs), *operands)


def traced_einsum(equation, *operands):
    return row(
        f"einsum {equation} as one op",
        lambda *xs: pd.einsum(xs, equation)[0],
        *operands,
        reference=lambda *_: np.einsum(equation, *operands),
        is_traced=True,
        has_gradient=False,
    )


ROWS = [
    row("matmul", matmuls, A, V, BATCH),
    row("matmul of integers", paddle.matmul, np.int64(A * 9), np.int64(B * 9)),
    row("matmul with no inner extent", paddle.matmul, normal(3, 0), normal(0, 2)),
    row("dot, mv and kron", vectors, A, V),
    row(
        "bmm, addmm and baddbmm",
        scaled,
        dynamic(BATCH, 2),
        dynamic(OTHER, 1),
        dynamic(normal(1, 5)),
    ),
    row("multi_dot", chains, dynamic(A, 0), dynamic(B), dynamic(V)),
    row(
        "matmul_with_flatten",
        lambda x, y: pd.matmul_with_flatten(x, y, 1, 2),
        BATCH,
        normal(4, 3, 2),
        reference=lambda x, y: x.flatten(1) @ y.flatten(0, 1),
        is_traced=True,
    ),
    row(
        "cross",
        lambda x, y: (paddle.cross(x, y), paddle.cross(x, y, -1)),
        dynamic(normal(2, 3, 3), 0),
        dynamic(normal(2, 3, 3, seed=1), 0),
    ),
    einsum("bqhd,bkhd->bhqk", (2, 3, 2, 4), (2, 5, 2, 4)),
    einsum("...ij,...jk", (2, 1, 3, 4), (3, 4, 2)),
    row(
        "einsum with a repeated label",
        lambda x: pd.einsum([x], "iij->ji")[0],
        normal(3, 3, 2),
        reference=paddle.diagonal,
        is_traced=True,
    ),
    einsum("ab,c->ca", (2, 3), (4,)),
    einsum("ij,jk,kl->il", (2, 3), (3, 4), (4, 2)),
    traced_einsum("ab,cd,bc,d", A, normal(5, 2), B, normal(2)),
    traced_einsum("i...i, ,Zi->...Z", normal(3, 2, 3), np.float64(2), normal(4, 1)),
]
