import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F, ops = paddle.nn.functional, paddle._C_ops
IMAGE = dynamic(normal(6, 8, 6, 4, dtype=np.float32), 0, 2)
BATCH = dynamic(IMAGE.array, 0)
WINDOW = ([3, 2], [2, 1], [1, 2, 1, 2], [1, 2])


def in_both_layouts(function, *settings):
    return lambda x: [function(x, *settings, data_format=layout) for layout in ("NCHW", "NHWC")]


ROWS = [
    row("unfold", lambda x: F.unfold(x, [3, 2], [2, 1], [1, 0, 2, 3], [1, 2]), IMAGE),
    row("fold", lambda x: ops.fold(x, [6, 4], *WINDOW), dynamic(normal(2, 12, 18), 0)),
    row(
        "fold of tiles",
        lambda x: ops.fold(x, [5, 4], [2, 2], [2, 2], [0] * 4, [1, 1]),
        dynamic(normal(2, 8, 4), 0),
    ),
    row("pixel_shuffle", in_both_layouts(F.pixel_shuffle, 2), IMAGE),
    row("pixel_unshuffle", in_both_layouts(F.pixel_unshuffle, 2), BATCH),
    row("channel_shuffle", in_both_layouts(F.channel_shuffle, 2), IMAGE),
    row(
        "shuffle_channel, where Paddle's gradient is wrong",
        lambda x: ops.shuffle_channel(x, 4),
        IMAGE,
        reference=lambda x: F.channel_shuffle(x, 4),
    ),
    row("temporal_shift", in_both_layouts(F.temporal_shift, 3, 0.2), IMAGE),
]
