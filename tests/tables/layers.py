import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F, kernels = paddle.nn.functional, paddle._C_ops


def power_method(weight, u, v):
    """Paddle's gradient multiplies elements where it should multiply matrices."""
    matrix = weight.transpose([1, 0, 2]).flatten(1)
    for _ in range(2):
        v = F.normalize(u @ matrix, axis=0)
        u = F.normalize(matrix @ v, axis=0)
    return weight / (u @ matrix @ v)


def spectral_norm(weight, u, v):
    return kernels.spectral_norm(weight, u, v, 1, 2, 0.0)


def lrn(x):
    """Paddle 3 keeps the op only for old files."""
    settings = ("n", 3, "k", 1.5, "alpha", 0.25, "beta", 0.5, "data_format")
    return [paddle._legacy_C_ops.lrn(x, *settings, layout)[0] for layout in ("NCHW", "NHWC")]


def fractional(x):
    return [
        F.fractional_max_pool2d(x, [4, 5], None, 0.3, True),
        F.fractional_max_pool2d(x, [3, 7], [3, 2], 0.9, True),
    ]


def antialias(mode, corners=False, **size):
    return lambda x: F.interpolate(x, mode=mode, align_corners=corners, antialias=True, **size)


SPECTRAL = normal(2, 3, 4), normal(3), normal(8)

ROWS = [
    row(
        "bilinear",
        F.bilinear,
        normal(5, 3),
        normal(5, 4),
        normal(2, 3, 4),
        dynamic(normal(1, 2), 1),
    ),
    row("spectral_norm", spectral_norm, *SPECTRAL, has_gradient=False),
    row("spectral_norm's gradient", spectral_norm, *SPECTRAL, reference=power_method),
    row(
        "lrn",
        lambda x: [pd.lrn(x, 3, 1.5, 0.25, 0.5, layout)[0] for layout in ("NCHW", "NHWC")],
        normal(2, 4, 3, 5, dtype=np.float32),
        reference=lrn,
        is_traced=True,
        normwise="gradients",
    ),
    row(
        "hsigmoid_loss with a logit beyond the limit",
        lambda x, label, w, bias: F.hsigmoid_loss(x, label, 6, w, bias),
        normal(6, 3) * [[1], [1], [1], [1], [1], [99]],
        np.arange(6),
        normal(5, 3),
        dynamic(normal(5, 1), 0),
    ),
    row(
        "hsigmoid_loss with a tree of its own",
        lambda x, label, w, path, code: F.hsigmoid_loss(x, label, 4, w, None, path, code),
        normal(3, 2),
        np.int64([0, 1, 2]),
        normal(4, 2),
        np.int64([[0, 2, -1, 1], [0, 1, 3, 2], [3, -1, -1, -1]]),
        np.int64([[1, 0, 1, 1], [0, 1, 1, 0], [1, 0, 0, 0]]),
    ),
    row("fractional_max_pool2d with ties", fractional, np.round(normal(2, 2, 11, 13) * 2)),
    row(
        "fractional_max_pool3d",
        lambda x: F.fractional_max_pool3d(x, [2, 3, 6], None, 0.6, True),
        normal(1, 2, 5, 7, 6, dtype=np.float32),
    ),
    row(
        "lp_pool2d of the order minus infinity",
        lambda x: F.lp_pool2d(x, -np.inf, 2),
        np.abs(normal(1, 2, 4, 6)),
        reference=lambda x: -F.max_pool2d(-x, 2),
    ),
    row(
        "interp_antialias of bytes",
        antialias("bicubic", size=[9, 17]),
        np.random.default_rng(0).integers(0, 256, (1, 3, 20, 12), np.uint8),
    ),
    row("interp_antialias", antialias("bilinear", size=[4, 16]), normal(2, 2, 14, 5)),
    row(
        "interp_antialias, cubic",
        lambda x: [
            antialias("bicubic", scale_factor=[0.4, 1.7], data_format="NHWC")(x),
            antialias("bicubic", True, size=[3, 1])(x),
        ],
        normal(2, 11, 5, 3, dtype=np.float32),
        normwise=True,
    ),
]
