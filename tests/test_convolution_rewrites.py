"""Convolutions that are merged or split before they get a kernel, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_all_close, normal

import pyir
from pyir import f64, pd

CHANNELS = 34
SCALE = normal(CHANNELS, 1, 1, seed=9)


def in_numpy(x, w, paddings, stride=1, dilation=1):
    top, bottom, left, right = paddings
    x = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)])
    spans = [(n - 1) * dilation + 1 for n in w.shape[2:]]
    windows = sliding_window_view(x, spans, (2, 3))[..., ::dilation, ::dilation]
    formula = "nchwij,czij->nchw" if w.shape[1] == 1 else "nchwij,ocij->nohw"
    return np.einsum(formula, windows[:, :, ::stride, ::stride], w)


def in_pyir(x, w, paddings, stride=1, dilation=1):
    return pd.conv2d(
        x,
        w,
        paddings=paddings,
        strides=[stride] * 2,
        dilations=[dilation] * 2,
        groups=CHANNELS // w.shape[1],
    )


def kernels_that_run(network):
    def inside_a_model(x):
        return pd.transpose(network(in_pyir, pd.transpose(x, [0, 3, 1, 2])), [0, 2, 3, 1])

    x = normal(2, 11, 14, CHANNELS)
    program = pyir.trace(inside_a_model, f64[None, None, None, CHANNELS])
    function = pyir.compile(program, profile=True)
    function.profile()
    assert_all_close(
        function(x), [network(in_numpy, x.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)]
    )
    return [time.kernel.partition("_")[0] for time in function.profile()]


# Each branch has a window, paddings and options. The count is of the convolutions that remain.
@pytest.mark.parametrize("depth", [CHANNELS, 1])
@pytest.mark.parametrize(
    ("branches", "count"),
    [
        ([((1, 1), [0] * 4, 2), ((3, 3), [1] * 4, 2)], 1),
        ([((7, 7), [3] * 4), ((7, 1), [3, 3, 0, 0]), ((1, 7), [0, 0, 3, 3])], 1),
        ([((3, 3), [1] * 4), ((2, 2), [0, 1, 1, 0])], 1),
        ([((3, 1), [1, 1, 0, 0]), ((1, 3), [0, 0, 1, 1])], 2),
        ([((3, 3), [1] * 4), ((3, 3), [2, 0, 1, 1])], 2),
        ([((3, 3), [1] * 4), ((3, 3), [2] * 4, 1, 2)], 2),
    ],
)
def test_parallel_branches(branches, count, depth):
    def network(conv, x):
        first, *rest = (
            conv(x, normal(CHANNELS, depth, *window, seed=i), *options) * (SCALE + i) - SCALE
            for i, (window, *options) in enumerate(branches)
        )
        return sum(rest, first)

    kernels = kernels_that_run(network)
    assert kernels == ["depthwise" if depth == 1 else "contraction"] * count


@pytest.mark.parametrize(
    ("shape", "options"),
    [((1, 3, 3), ([1] * 4,)), ((3, 2, 3), ([0, 2, 1, 0],)), ((8, 3, 3), ([0] * 4, 1, 2))],
)
def test_few_output_channels(shape, options):
    w = normal(shape[0], CHANNELS, *shape[1:])
    kernels = kernels_that_run(lambda conv, x: conv(x, w, *options))
    assert kernels == ["contraction", "pointwise"]
