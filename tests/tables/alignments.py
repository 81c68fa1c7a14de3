import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F, kernels = paddle.nn.functional, paddle._C_ops
LABELS = np.int32([[1, 1, 2], [3, 0, 0], [2, 2, 2], [0, 0, 0]])
RANDOM = np.random.default_rng(0)

ROWS = [
    row(
        "warpctc with repeats, a label that cannot fit and an empty one",
        lambda x, *rest: kernels.warpctc(x, *rest, 0, False),
        dynamic(normal(6, 4, 5), 0, 1),
        LABELS,
        np.int64([6, 3, 4, 2]),
        np.int64([3, 1, 3, 0]),
    ),
    row(
        "warpctc with the last class as the blank, by times",
        lambda x, *rest: F.ctc_loss(x, *rest, blank=4, norm_by_times=True),
        dynamic(normal(7, 4, 5, dtype=np.float32) * 3, 0, 1),
        LABELS,
        np.int64([4, 7, 7, 5]),
        np.int64([3, 3, 2, 1]),
        normwise="gradients",
    ),
    row(
        "warprnnt",
        lambda x, *rest: F.rnnt_loss(x, *rest, 4, 0.25, "none"),
        dynamic(normal(4, 5, 4, 5), 0, 1, 2),
        LABELS,
        np.int32([5, 2, 1, 4]),
        np.int32([3, 1, 2, 0]),
    ),
    row(
        "gather_tree",
        F.gather_tree,
        RANDOM.integers(0, 99, (5, 2, 3)),
        RANDOM.integers(0, 3, (5, 2, 3)),
    ),
]
