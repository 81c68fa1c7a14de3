"""The samplers are given room for every neighbour here. test_graphs.py has their distributions."""

import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

G = paddle.geometric
POOLS = ("sum", "mean", "max", "min")
SOURCES, TARGETS = np.int32([0, 1, 2, 0, 3, 3, 1]), np.int32([1, 2, 1, 0, 1, 2, 1])
IDS = np.int64([1, 1, 1, 3, 4, 4])
TIED = np.round(normal(6, 3))
INTEGERS = np.int32([[-7, 2**31 - 1], [2, -(2**31)], [-3, 0], [5, 1]])
ROW = np.int64([3, 7, 0, 9, 1, 4, 2, 9, 3, 9, 1, 9, 7])
COLPTR = np.int64([0, 2, 4, 5, 6, 7, 9, 11, 11, 13, 13])
EIDS = np.arange(13) * 10


def segments(x, ids):
    return [getattr(G, f"segment_{pool}")(x, ids) for pool in POOLS]


ROWS = [
    row("segment_pool with ties and gaps", segments, TIED, IDS),
    row(
        "send_u_recv",
        lambda x, s, t, size: [
            *(G.send_u_recv(x, s, t, pool) for pool in POOLS),
            G.send_u_recv(x, s, t, "max", size),
        ],
        TIED[:4],
        SOURCES,
        TARGETS,
        dynamic(np.int32([6])),
    ),
    row(
        "send_u_recv of integers",
        lambda x, s, t: [G.send_u_recv(x, s, t, pool, 3) for pool in POOLS],
        INTEGERS,
        SOURCES[:4],
        TARGETS[:4],
    ),
    row(
        "send_ue_recv",
        lambda x, y, s, t: [
            G.send_ue_recv(x, y, s, t, message, pool)
            for message, pool in zip(("add", "mul", "div", "sub"), POOLS, strict=True)
        ],
        dynamic(normal(4, 2, 1), 0, 1),
        dynamic(normal(7, 1, 3), 0, 2),
        SOURCES,
        TARGETS,
    ),
    row(
        "send_uv",
        lambda x, y, s, t: [G.send_uv(x, y, s, t, message) for message in ("add", "mul")],
        dynamic(normal(4, 2, 3), 0),
        dynamic(normal(4, 3), 0),
        SOURCES,
        TARGETS,
    ),
    row(
        "sample_neighbors",
        lambda edges, colptr, nodes, eids, weights: [
            G.sample_neighbors(edges, colptr, nodes, 2, eids, True),
            G.weighted_sample_neighbors(edges, colptr, weights, nodes, 2, eids, True),
        ],
        ROW,
        COLPTR,
        np.int64([0, 8, 7, 2, 0]),
        EIDS,
        np.float32(EIDS + 1),
        has_gradient=False,
    ),
    row(
        "reindex_graph with two types of edge",
        G.reindex_graph,
        np.int32([5, 1, 9]),
        np.int32([8, 9, 0, 4, 8, 1, 7, 0]),
        np.int32([2, 0, 3, 0, 1, 2]),
    ),
    row(
        "graph_khop_sampler",
        lambda edges, colptr, nodes, eids: paddle.incubate.graph_khop_sampler(
            edges, colptr, nodes, [2, 2], eids, True
        ),
        ROW,
        COLPTR,
        np.int64([5, 0, 4]),
        EIDS,
    ),
]
