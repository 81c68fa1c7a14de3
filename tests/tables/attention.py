"""Paddle has the fused ops only on GPUs, so its plain ops stand in for them."""

import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F = paddle.nn.functional


def operands(queries, keys, heads=2, key_heads=2, dtype=np.float32):
    shapes = [(queries, heads), (keys, key_heads), (keys, key_heads)]
    return [dynamic(normal(2, *n, 4, dtype=dtype, seed=i), 0, 1) for i, n in enumerate(shapes)]


def plain(diagonal=None, scale=0.5, log_sums=0):
    def attend(q, k, v, bias=0):
        k, v = (x.repeat_interleave(q.shape[2] // k.shape[2], 2) for x in (k, v))
        scores = paddle.einsum("bqhf,bkhf->bhqk", q, k) * scale + bias
        is_seen = paddle.ones(scores.shape[2:]).tril(k.shape[1] if diagonal is None else diagonal)
        scores += (is_seen - 1) * 1e9
        out = paddle.einsum("bhqk,bkhf->bqhf", F.softmax(scores) * is_seen, v)
        if not log_sums:
            return out
        return out, F.pad(scores.logsumexp(3).detach(), [0, 0, 0, 0, 0, log_sums - q.shape[1]])

    return attend


def packed(query_spans, key_spans, diagonals):
    def attend(q, k, v, bias):
        outputs = [
            plain(diagonal, log_sums=32)(
                q[:, a:b], k[:, c:d], v[:, c:d], bias[i, :, : b - a, : d - c]
            )
            for i, ((a, b), (c, d), diagonal) in enumerate(
                zip(query_spans, key_spans, diagonals, strict=True)
            )
        ]
        out, log_sums = zip(*outputs, strict=True)
        return paddle.concat(out, 1), paddle.concat(log_sums)

    return attend


def with_weights(q, k, v):
    weights = F.softmax(paddle.einsum("bqhf,bkhf->bhqk", q, k) * 0.5).detach()
    return plain()(q, k, v), F.pad(weights, [0, 0, 0, 0, 0, 125, 0, 123])


def fused(name, build, reference, *inputs):
    return row(name, build, *inputs, reference=reference, is_traced=True, normwise=True)


ROWS = [
    row(
        "scaled_dot_product_attention",
        lambda q, k, v, mask: [
            F.scaled_dot_product_attention(q, k, v, mask),
            F.scaled_dot_product_attention(q, k, v, is_causal=True),
        ],
        *operands(5, 5),
        dynamic(normal(2, 1, 5, 5) > -1, 0, 2, 3),
        normwise=True,
    ),
    fused(
        "flash_attn with a mask and shared keys",
        lambda q, k, v, mask: pd.flash_attn(q, k, v, None, mask, 0.5, is_test=True)[::2],
        plain(log_sums=128),
        *operands(3, 5, heads=4),
        dynamic(normal(2, 1, 3, 5, dtype=np.float32), 0, 2, 3),
    ),
    fused(
        "flash_attn, causal, in blocks, with queries that see nothing",
        lambda q, k, v: pd.flash_attn(q, k, v, causal=True)[0],
        plain(diagonal=-10),
        *operands(300, 290),
    ),
    fused(
        "memory_efficient_attention",
        lambda q, k, v: pd.memory_efficient_attention(q, k, v, causal=True, scale=0.3)[:2],
        plain(diagonal=0, scale=0.3, log_sums=32),
        *operands(3, 5),
    ),
    fused(
        "flash_attn with its weights",
        lambda q, k, v: pd.flash_attn(q, k, v, return_softmax=True)[:2],
        with_weights,
        *operands(3, 5),
    ),
    fused(
        "memory_efficient_attention with a diagonal for each sequence",
        lambda q, k, v: pd.memory_efficient_attention(
            q, k, v, causal_diagonal=np.int32([2, 0]), causal=True
        )[0],
        lambda *x: paddle.concat([plain(n)(*x)[i : i + 1] for i, n in enumerate([2, 0])]),
        *operands(3, 5),
    ),
    fused(
        "memory_efficient_attention of packed sequences",
        lambda q, k, v, bias, *lengths: pd.memory_efficient_attention(
            q, k, v, bias, *lengths, causal=True
        )[:2],
        lambda *x: packed([(0, 2), (2, 5)], [(0, 3), (4, 8)], [1, 0])(*x[:4]),
        *(dynamic(x.array[:1], 1) for x in operands(5, 9)),
        dynamic(normal(2, 2, 5, 9, dtype=np.float32), 2, 3),
        *map(np.int32, ([0, 2, 5], [0, 4, 9], [1, 0], [3, 4])),
    ),
]
