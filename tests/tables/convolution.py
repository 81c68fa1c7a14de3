import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F = paddle.nn.functional


def conv(function, channels, filter, dtype=np.float64, image=(7, 8), **options):
    is_last = options.get("data_format", "").endswith("C")
    shape = (2, *image, channels) if is_last else (2, channels, *image)
    axes = set(range(len(shape))) - {len(shape) - 1 if is_last else 1}

    def build(x, w):
        return function(x, w, **options)

    return row(
        f"{function.__name__} of {channels} channels by {filter}, {options}",
        build,
        dynamic(normal(*shape, dtype=dtype), *axes),
        dynamic(normal(*filter, dtype=dtype)),
    )


def op(name, *attributes):
    """Without a GPU, Paddle's layers do not choose the depthwise ops."""

    def build(x, w):
        return getattr(paddle._C_ops, name)(x, w, *attributes)

    build.__name__ = name
    return build


VOLUME = (4, 5, 3)
ROWS = [
    conv(F.conv2d, 3, (4, 3, 3, 2), stride=(2, 1), padding=[1, 0, 2, 1], dilation=(1, 2)),
    conv(F.conv2d, 4, (6, 2, 2, 3), np.float32, stride=3, padding="SAME", dilation=2, groups=2),
    conv(F.conv2d, 10, (15, 2, 3, 3), padding="VALID", groups=5, data_format="NHWC"),
    conv(F.conv2d, 20, (20, 4, 3, 2), stride=2, padding=1, groups=5),
    conv(F.conv2d, 3, (6, 1, 3, 3), padding=2, dilation=2, groups=3),
    row(
        "conv2d and pool2d in float16",
        lambda x, w: pd.pool2d(pd.conv2d(x, w, (2, 2)), (2, 2), pooling_type="avg"),
        normal(2, 3, 7, 8, dtype=np.float16),
        dynamic(normal(2, 3, 1, 1, dtype=np.float16)),
        reference=lambda x, w: F.avg_pool2d(F.conv2d(x.float(), w.float(), stride=2), 2).half(),
        is_traced=True,
        normwise=True,
    ),
    row(
        "an empty batch through conv2d, pool2d and an interpolation",
        lambda x, w: F.interpolate(F.max_pool2d(F.conv2d(x, w), 2), [3, 3], mode="bilinear"),
        dynamic(normal(0, 3, 7, 8), 0),
        dynamic(normal(2, 3, 3, 3)),
        reference=lambda x, w: paddle.zeros([0, 2, 3, 3], x.dtype),
    ),
    conv(F.conv1d, 3, (2, 3, 3), image=(9,), stride=2, padding=1),
    conv(op("depthwise_conv2d", [2, 2], [1, 2], "EXPLICIT", 3, [1, 1], "NCHW"), 3, (3, 1, 3, 5)),
    conv(F.conv2d_transpose, 3, (3, 2, 3, 2), stride=(2, 3), padding=1, output_padding=1),
    conv(F.conv2d_transpose, 4, (4, 3, 2, 2), stride=2, groups=2, output_size=[15, 16]),
    conv(F.conv2d_transpose, 2, (2, 3, 3, 3), stride=2, padding="SAME", data_format="NHWC"),
    conv(F.conv2d_transpose, 3, (3, 1, 3, 3), padding=[1, 0, 2, 1], dilation=2, groups=3),
    conv(
        op("depthwise_conv2d_transpose", [2, 1], [0, 1], [], [], "EXPLICIT", 2, [1, 1], "NCHW"),
        *(2, (2, 2, 3, 3)),
    ),
    conv(F.conv3d, 2, (3, 2, 2, 3, 1), image=VOLUME, stride=(2, 1, 2), padding=1, dilation=2),
    conv(
        *(F.conv3d, 2, (2, 1, 2, 2, 2)),
        image=VOLUME,
        padding="SAME",
        groups=2,
        data_format="NDHWC",
    ),
    conv(F.conv3d_transpose, 2, (2, 3, 2, 3, 1), image=VOLUME, stride=2, output_padding=(1, 0, 1)),
    conv(
        *(F.conv3d_transpose, 2, (2, 1, 2, 2, 2)),
        image=VOLUME,
        padding=[1, 0, 0, 1, 1, 1],
        dilation=(2, 1, 1),
        groups=2,
        data_format="NDHWC",
    ),
]
