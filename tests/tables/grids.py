import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F = paddle.nn.functional
IMAGE, VOLUME = normal(2, 3, 4, 5), normal(2, 2, 3, 4, 5)
PADDINGS = ("zeros", "border", "reflection")


def samples(mode, *settings):
    return lambda x, grid: [F.grid_sample(x, grid, mode, *setting) for setting in settings]


def grids(*shape):
    return lambda theta: [F.affine_grid(theta, shape, is_aligned) for is_aligned in (True, False)]


GRID = dynamic(normal(2, 3, 6, 2) * 1.5, 0, 1, 2)
HALVES = dynamic(np.arange(-12, 12).reshape(2, 2, 3, 2) / 8, 0, 1, 2)
ROWS = [
    *(
        row(f"grid_sample, {padding}", samples("bilinear", (padding, is_aligned)), IMAGE, GRID)
        for padding, is_aligned in zip(PADDINGS, (True, False, False), strict=True)
    ),
    row(
        "grid_sample, nearest with ties",
        samples("nearest", *((padding, flag) for padding in PADDINGS for flag in (True, False))),
        IMAGE,
        HALVES,
        has_gradient=False,
    ),
    row("grid_sample, gradient of nearest", samples("nearest", ("zeros", False)), IMAGE, GRID),
    row(
        "grid_sample of a volume",
        samples("bilinear", ("reflection", True)),
        VOLUME,
        dynamic(normal(2, 2, 3, 2, 3), 0, 1, 2, 3),
    ),
    row(
        "grid_sample far outside",
        samples("bilinear", ("zeros", True), ("border", True)),
        IMAGE.astype(np.float32),
        dynamic(GRID.array.astype(np.float32) ** 31, 0, 1, 2),
        has_gradient=False,
    ),
    row("affine_grid", grids(2, 3, 4, 5), dynamic(normal(2, 2, 3), 0)),
    row("affine_grid of a volume", grids(2, 1, 3, 4, 2), dynamic(normal(2, 3, 4), 0)),
    row(
        "affine_grid of a shape given at run time",
        F.affine_grid,
        dynamic(normal(2, 2, 3), 0),
        dynamic(np.int32([2, 1, 3, 4])),
    ),
]
