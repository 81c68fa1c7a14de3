import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F = paddle.nn.functional
# Whole numbers, so that maxima tie.
IMAGE, VOLUME = np.round(normal(2, 3, 7, 8) * 2), np.round(normal(2, 2, 5, 4, 6) * 2)
EXTREMES = np.where(IMAGE > 3, np.inf, np.where(IMAGE < -3, -np.inf, IMAGE)).astype(np.float32)


def pools(size, strides=None, paddings=None, **changes):
    """The max, and the average with and without the padding."""
    rank = len(size) if isinstance(size, list) else 2
    defaults = {"ceil": False, "layout": "NCHW" if rank == 2 else "NCDHW", "algorithm": "EXPLICIT"}
    ceil, layout, algorithm, whole, adaptive = (
        defaults | {"whole": False, "adaptive": False} | changes
    ).values()
    op = getattr(paddle._C_ops, f"pool{rank}d")
    window = (size, strides or [1] * rank, paddings or [0] * rank, ceil)
    kinds = [("max", True), ("avg", True)] + [("avg", False)] * bool(paddings)
    return lambda x: [
        op(x, *window, exclusive, layout, kind, whole, adaptive, algorithm)
        for kind, exclusive in kinds
    ]


def adaptive(x, size):
    """Paddle's own pool2d and pool3d slide a window where their max should be adaptive."""
    return [getattr(F, f"adaptive_{kind}_pool{len(size)}d")(x, size) for kind in ("max", "avg")]


def pooled(*arguments, **options):
    """The gradient of Paddle's average has a float32 factor, also in float64."""
    return row(*arguments, tolerance=1e-6, normwise="gradients", **options)


def round_trip(x):
    out, mask = F.max_pool2d(x, 2, return_mask=True)
    return F.max_unpool2d(out, mask, 2), F.max_unpool2d(out, mask, 2, output_size=[7, 8])


ROWS = [
    pooled("pool2d with ceil_mode", pools([4, 3], [2, 2], [1, 1], ceil=True), IMAGE),
    pooled("pool2d, uneven, NHWC", pools([3, 3], [2, 1], [1, 0, 2, 1], layout="NHWC"), IMAGE),
    pooled("pool2d, SAME", pools([2, 4], [3, 2], algorithm="SAME"), IMAGE),
    pooled("pool2d, VALID", pools([2, 2], [2, 2], [1, 1], algorithm="VALID", ceil=True), IMAGE),
    pooled("pool2d, much overlap", pools([7, 9], [1, 2], [3, 2], ceil=True), IMAGE),
    pooled("pool2d, global", pools([1, 1], whole=True), IMAGE),
    pooled(
        "pool2d, adaptive",
        pools([3, 11], adaptive=True),
        IMAGE,
        reference=lambda x: adaptive(x, [3, 11]),
    ),
    pooled("pool2d of infinities", pools([3, 3], [2, 2], [1, 1]), EXTREMES, has_gradient=False),
    pooled("pool2d of a window wider than x", pools([8, 9], [2, 2]), IMAGE),
    pooled(
        "pool2d of a size given at run time",
        lambda x, size: pools(size, [2, 2], [1, 1])(x) + pools(size, adaptive=True)(x),
        IMAGE,
        dynamic(np.array([3, 4])),
        reference=lambda x, size: pools(size, [2, 2], [1, 1])(x) + adaptive(x, size.tolist()),
        has_gradient=False,
    ),
    pooled("pool3d", pools([3, 2, 3], [2, 1, 2], [1, 0, 1], ceil=True), VOLUME),
    pooled("pool3d, NDHWC", pools([2, 3, 1], layout="NDHWC"), VOLUME, has_gradient=False),
    pooled(
        "pool3d, adaptive",
        pools([2, 3, 4], adaptive=True),
        VOLUME,
        reference=lambda x: adaptive(x, [2, 3, 4]),
    ),
    pooled("pool3d, global", pools([1, 1, 1], whole=True), VOLUME),
    row("max_pool2d_with_index", lambda x: F.max_pool2d(x, 3, 2, 1, True, True), IMAGE),
    row(
        "max_pool2d_with_index, adaptive",
        lambda x: [F.adaptive_max_pool2d(x, size, True) for size in ([3, 5], 1)],
        IMAGE,
    ),
    row("max_pool3d_with_index", lambda x: F.max_pool3d(x, [3, 2, 2], 2, [1, 0, 1], True), VOLUME),
    row("unpool", round_trip, dynamic(IMAGE, 0, 1)),
    row(
        "unpool3d",
        lambda x: F.max_unpool3d(*F.max_pool3d(x, 2, return_mask=True), 2),
        dynamic(VOLUME[:, :, :4], 0, 1),
    ),
    row(
        "lp_pool2d",
        lambda x: [F.lp_pool2d(x, order, 3, 2, 1, True) for order in (2, 1.5, np.inf)],
        np.abs(normal(2, 3, 7, 8, dtype=np.float32)),
        normwise="gradients",
    ),
]
