import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F = paddle.nn.functional
LINE, IMAGE, VOLUME = (normal(2, 3, *(5, 7, 4)[:rank], dtype=np.float32) for rank in (1, 2, 3))
ALIGNMENTS = [{"align_corners": True}, {"align_mode": 0}, {"align_mode": 1}]


def resized(mode, *settings, **shared):
    return lambda x: [F.interpolate(x, mode=mode, **shared, **options) for options in settings]


def barely_scaled(*modes):
    return lambda x: [F.interpolate(x, scale_factor=1.13, mode=mode) for mode in modes]


def nearest_with_corners(x):
    operands = (x, None, None, None, "NCHW", -1)
    return [
        paddle._C_ops.nearest_interp(*operands, *size, [], "nearest", True, 1)
        for size in ((9, 13), (1, 4))
    ]


ROWS = [
    row("nearest", resized("nearest", {"size": [8, 3]}, {"scale_factor": [2, 0.7]}), IMAGE),
    row("nearest with corners", nearest_with_corners, IMAGE),
    row("nearest volume", resized("nearest", {"scale_factor": 1.5}, data_format="NDHWC"), VOLUME),
    row(
        "linear", resized("linear", *ALIGNMENTS, size=[12], data_format="NCW"), LINE, normwise=True
    ),
    # Paddle's weights are float32 even here.
    row(
        "linear, float64",
        resized("linear", {"size": [7]}),
        LINE.astype(float),
        tolerance=1e-6,
        normwise=True,
    ),
    row(
        "bilinear", resized("bilinear", *ALIGNMENTS, scale_factor=[1.7, 0.5]), IMAGE, normwise=True
    ),
    row(
        "bilinear to one row, NHWC",
        resized("bilinear", *ALIGNMENTS, size=[1, 9], data_format="NHWC"),
        IMAGE,
        has_gradient=False,
        normwise=True,
    ),
    row("bicubic", resized("bicubic", {"scale_factor": [1.7, 0.5]}), IMAGE, normwise=True),
    row(
        "bicubic with corners",
        resized("bicubic", ALIGNMENTS[0], size=[3, 12]),
        IMAGE,
        normwise=True,
    ),
    row("trilinear", resized("trilinear", {"size": [7, 1, 9]}), VOLUME, normwise=True),
    *(
        row(f"a scale that keeps the size, {modes[-1]}", barely_scaled(*modes), x)
        for modes, x in [
            (["linear"], LINE),
            (["nearest", "bilinear", "bicubic"], IMAGE),
            (["nearest", "trilinear"], VOLUME),
        ]
    ),
    row(
        "a scale that keeps one size",
        resized("bilinear", {"scale_factor": [1.1, 1.2]}),
        IMAGE,
        normwise=True,
    ),
    row(
        "the same size, with infinities",
        resized("bicubic", {"size": [5, 7]}, {"scale_factor": 1.1}),
        np.where(IMAGE > 1, np.inf, IMAGE),
    ),
    row(
        "a scale whose product falls short of a whole number",
        resized("linear", {"scale_factor": 0.7}),
        normal(1, 1, 90, dtype=np.float32),
    ),
    row(
        "a size and a scale given at run time",
        lambda x, size, scale: [
            F.interpolate(x, size, mode="bilinear"),
            F.interpolate(x, [size[1], 3], mode="nearest"),
            F.interpolate(x, scale_factor=scale, mode="bilinear"),
        ],
        IMAGE,
        dynamic(np.int32([4, 9])),
        dynamic(np.float32([1.5, 2.25])),
        has_gradient=False,
        normwise=True,
    ),
]
