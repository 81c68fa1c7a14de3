import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

VOLUME = normal(2, 3, 4, 3, 5)
MODES = ("constant", "reflect", "replicate", "circular")


def padded(widths, layout, modes=MODES):
    return lambda x: [paddle._C_ops.pad3d(x, widths, mode, 1.5, layout) for mode in modes]


ROWS = [
    row("pad3d", padded([1, 2, 0, 0, 3, 1], "NCDHW"), VOLUME),
    row("pad3d of integers", padded([2, 0, 1, 3, 0, 0], "NDHWC"), (VOLUME * 9).astype(np.int64)),
    row("pad3d wider than x", padded([7, 6, 0, 0, 0, 0], "NCDHW", MODES[2:]), VOLUME),
    row("pad3d that crops", padded([-1, 2, 1, -2, 0, 0], "NCDHW", MODES[:1]), VOLUME),
    row(
        "pad3d by widths given at run time",
        lambda x, widths: padded(widths, "NCDHW", MODES[:2])(x),
        VOLUME,
        dynamic(np.int32([1, 0, 2, 1, 0, 2])),
    ),
]
