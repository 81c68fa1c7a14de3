import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F = paddle.nn.functional
IMAGE = dynamic(normal(6, 8, 6, 4, dtype=np.float32), 0, 2)
BATCH = dynamic(IMAGE.array, 0)
WINDOW = {"kernel_sizes": [3, 2], "strides": [2, 1], "paddings": [1, 2], "dilations": [1, 2]}


def in_both_layouts(function, *settings):
    return lambda x: [function(x, *settings, data_format=layout) for layout in ("NCHW", "NHWC")]


ROWS = [
    row("unfold", lambda x: F.unfold(x, **WINDOW | {"paddings": [1, 0, 2, 3]}), IMAGE),
    row("fold", lambda x: F.fold(x, [6, 4], **WINDOW), dynamic(normal(2, 12, 18), 0)),
    row("fold of tiles", lambda x: F.fold(x, [5, 4], 2, 2), dynamic(normal(2, 8, 4), 0)),
    row("pixel_shuffle", in_both_layouts(F.pixel_shuffle, 2), IMAGE),
    row("pixel_unshuffle", in_both_layouts(F.pixel_unshuffle, 2), BATCH),
    row("channel_shuffle", in_both_layouts(F.channel_shuffle, 2), IMAGE),
    row("shuffle_channel", lambda x: paddle._C_ops.shuffle_channel(x, 4), IMAGE),
    row("temporal_shift", in_both_layouts(F.temporal_shift, 3, 0.2), IMAGE),
]
