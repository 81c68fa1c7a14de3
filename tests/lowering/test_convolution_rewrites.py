"""Convolutions that are split, skip work or take in other ops, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_all_close, normal

import pyir
from pyir import f32, f64, pd

CHANNELS = 34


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


@pytest.mark.parametrize(
    ("shape", "options"),
    [((1, 3, 3), ([1] * 4,)), ((3, 2, 3), ([0, 2, 1, 0],)), ((8, 3, 3), ([0] * 4, 1, 2))],
)
def test_few_output_channels(shape, options):
    w = normal(shape[0], CHANNELS, *shape[1:])
    kernels = kernels_that_run(lambda conv, x: conv(x, w, *options))
    assert kernels == ["contraction", "pointwise"]


def test_padding_times_infinity_is_nan_in_every_kernel():
    # The shape of the filter, and the groups. The last few have few inputs or few outputs.
    layers = [((20, 40, 3, 3), 1), ((128, 40, 2, 2), 1), ((40, 1, 3, 3), 40), ((40, 4, 3, 3), 10)]
    layers += [((20, 4, 3, 3), 1), ((20, 5, 3, 3), 1), ((8, 40, 3, 3), 1), ((9, 40, 3, 3), 1)]

    def convolve(x, *filters):
        return [
            pd.conv2d(pd.relu(x[:, : shape[1] * groups]), w, paddings=[1, 1], groups=groups)
            for w, (shape, groups) in zip(filters, layers, strict=True)
        ]

    x, filters = np.ones((1, 40, 24, 24), "f"), [np.ones(shape, "f") for shape, _ in layers]
    for w in filters:
        w[0, 0, 0, 0], w[-1, -1, -1, -1] = np.inf, -np.inf
    for found in pyir.jit(convolve, threads=1)(x, *filters):
        first, last = np.full((2, *found.shape[2:]), np.nan)
        first[1:, 1:], last[:-1, :-1] = np.inf, -np.inf
        np.testing.assert_array_equal(found[0, [0, -1]], [first, last])
        assert np.isfinite(found[0, 1:-1]).all()


def test_scales_shifts_and_branches_hold_for_any_weights():
    shapes = {"v": (4, 3, 1, 1), "w": (4, 3, 3, 3)} | dict.fromkeys("bstu", (4, 1, 1))

    def network(conv, x, v, w, b, s, t, u):
        return ((conv(x, w, 1) + b) * s + t) * u, conv(x, v, 0) * s + conv(x, w / 2, 1)

    def in_program(x):
        weights = {
            name: pd.builtin.parameter(name, like=[pd.full(list(shape), 0, "float32")])
            for name, shape in shapes.items()
        }
        return network(lambda x, w, n: pd.conv2d(x, w, paddings=[n, n]), x, **weights)

    program = pyir.trace(in_program, f32[1, 3, 5, 5])
    usual = {name: normal(*shape, dtype="f", seed=ord(name)) for name, shape in shapes.items()}
    program.parameters.update(usual)
    function = pyir.compile(program, threads=1)
    for factors in [
        {"s": np.inf},
        {"u": np.nan},
        {"s": 0, "b": np.inf},
        {"x": 1e-30, "w": 1e20, "s": 1e25, "b": 0},
        {"x": 1e30, "w": 1e-25, "s": 1e-25, "t": 0},
        {"x": 1e-30, "b": 0, "s": 1e25, "t": 0, "u": 1e25},
        {"x": np.where(np.arange(75).reshape(3, 5, 5) == 12, np.inf, 1)},
    ]:
        x = normal(1, 3, 5, 5, dtype="f") * np.float32(factors.get("x", 1))
        weights = {name: w * np.float32(factors.get(name, 1)) for name, w in usual.items()}
        function.set_parameters(weights)
        with np.errstate(all="ignore"):
            expected = network(lambda x, w, n: in_numpy(x, w, [n] * 4), x, **weights)
        for found, wanted in zip(function(x), expected, strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-3, err_msg=str(factors))
