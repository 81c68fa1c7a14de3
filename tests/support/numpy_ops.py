"""NumPy's answers for a few ops, under the names and arguments that they have in `pd`."""

import numpy as np
from numpy import concat, exp, sqrt, transpose  # noqa: F401
from numpy.lib.stride_tricks import sliding_window_view


def relu(x):
    return np.maximum(x, 0)


def hardswish(x):
    return x * np.clip(x + 3, 0, 6) / 6


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def matmul(x, y, transpose_x=False, transpose_y=False):
    return (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)


def flatten(x, start_axis, stop_axis):
    return x.reshape(*x.shape[:start_axis], -1, *x.shape[stop_axis + 1 :])


def pad(x, pad_value, paddings):
    return np.pad(x, np.reshape(paddings, (-1, 2)), constant_values=pad_value)


def conv2d(x, filter, strides=(1, 1), paddings=(0, 0), dilations=(1, 1), groups=1):
    """`paddings` has a number for each axis, or one for each side."""
    x = pad(x, 0, [0, 0, 0, 0, *np.repeat(paddings, 4 // len(paddings))])
    spans = [(n - 1) * step + 1 for n, step in zip(filter.shape[2:], dilations, strict=True)]
    steps = (slice(None, None, step) for step in (*strides, *dilations))
    windows = sliding_window_view(x, spans, (2, 3))[:, :, *steps]
    batch, _, height, width, _, _ = windows.shape
    columns = windows.transpose(0, 1, 4, 5, 2, 3).reshape(batch, groups, -1, height * width)
    return (filter.reshape(groups, -1, columns.shape[2]) @ columns).reshape(
        batch, -1, height, width
    )
