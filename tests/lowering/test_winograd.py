"""With Winograd's method, an output depends on its own window alone, as in the direct sum."""

from functools import cache

import numpy as np
import pytest
from support import kinds_that_ran, normal, numpy_ops

import pyir
from pyir import f32, pd
from pyir.runtime.targets import PROCESSORS

INPUTS, OUTPUTS = 19, 75
# The window, the padding and the dilation.
LAYERS = {
    "3x3": ((3, 3), (1, 1), 1),
    "dilated": ((3, 3), (2, 0), 2),
    "9x7": ((9, 7), (4, 3), 1),
    "1x5": ((1, 5), (0, 2), 1),
}
TARGETS = [name for name, processor in PROCESSORS.items() if processor.is_present]


def direct(x, w, padding, dilation):
    settings = {"paddings": padding, "dilations": [dilation] * 2}
    with np.errstate(invalid="ignore"):
        return numpy_ops.conv2d(x.astype(float), w.astype(float), **settings)


def assert_is_direct(found, x, w, padding, dilation=1, is_tame=True):
    """The error is a small share of the window's magnitudes, times those of their weights."""
    weights = np.broadcast_to(abs(w).max((2, 3), keepdims=True), w.shape) if is_tame else abs(w)
    wanted, bound = direct(x, w, padding, dilation), direct(abs(x), weights, padding, dilation)
    is_finite = np.isfinite(wanted)
    np.testing.assert_array_equal(found[~is_finite], wanted[~is_finite])
    assert (abs(found[is_finite] - wanted[is_finite]) <= 1e-4 * bound[is_finite]).all()


@cache
def layer(name, target, resident=True):
    window, padding, dilation = LAYERS[name]
    program = pyir.trace(
        lambda x, w: pd.conv2d(x, w, paddings=padding, dilations=[dilation] * 2),
        f32[None, INPUTS, None, None],
        f32[(OUTPUTS, INPUTS, *window)],
    )
    return pyir.compile(program, target=target, threads=1, resident=resident, profile=resident)


def operands(name):
    w = normal(OUTPUTS, INPUTS, *LAYERS[name][0], dtype="f")
    return normal(2, INPUTS, 22, 25, dtype="f"), w


def hard_images(x):
    def changed(place, value):
        copy = x.copy()
        copy[place] = value
        return copy

    for value in (30, 1e3, 1e5, -1e9, 1e30, np.inf, np.nan):
        yield changed(np.s_[:, :, 9, 9], value)
        yield changed(np.s_[:, -1, ::7, ::12], value)
    yield changed(np.s_[:, :, 3:18, 5:], 0)
    yield changed(np.s_[:, :, 11:], x[:, :, 11:] * 1e-6)
    yield x * np.exp(3 * normal(2, 1, 22, 25, dtype="f"))
    yield x * (normal(2, 1, 22, 25) > 2)
    yield x * np.float32(1e36)  # Its transform would overflow.
    yield changed(np.s_[:, :, 3:18, 5:], 0) * np.float32(1e-30)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", LAYERS)
def test_hard_images(name, target):
    function, (x, w) = layer(name, target), operands(name)
    for image in hard_images(x):
        assert_is_direct(function(image, w)[0], image, w, *LAYERS[name][1:])
    assert "winograd" in kinds_that_ran(function)


@pytest.mark.parametrize("name", LAYERS)
def test_hard_filters(name):
    function, (x, w) = layer(name, TARGETS[0]), operands(name)
    x = np.maximum(x, 0)
    for value in (1e4, -1e9, 1e37, np.inf, np.nan):
        filter = w.copy()
        filter[3, 5, 0, 0] = filter[-1, -1, -1, -1] = value
        assert_is_direct(function(x, filter)[0], x, filter, *LAYERS[name][1:], is_tame=False)
    huge, tiny = np.float32(1e37), np.float32(1e-30)
    assert_is_direct(function(x * tiny, w * huge)[0], x * tiny, w * huge, *LAYERS[name][1:])


def test_a_filter_that_picks_one_pixel_copies_it():
    x, w = operands("3x3")
    w[...] = 0
    w[range(INPUTS), range(INPUTS), 1, 1] = 1
    np.testing.assert_array_equal(layer("3x3", TARGETS[0])(x, w)[0][:, :INPUTS], x)


def test_a_large_channel_with_small_weights_hides_no_spike():
    x, w = operands("3x3")
    x[:, 0], x[:, 1, 9, 9] = 1e6, 1e6
    w[:, 0] *= 1e-6
    assert_is_direct(layer("3x3", TARGETS[0])(x, w)[0], x, w, (1, 1))


@pytest.mark.parametrize("name", LAYERS)
def test_ordinary_tiles_take_the_method(name):
    """Small integers have exact direct sums, but the method's fractions round."""
    x, w = (np.round(4 * z) for z in operands(name))
    x = np.maximum(x, 0)
    x[1, :, :, 12:] = 1
    (found,) = layer(name, TARGETS[0])(x, w)
    assert_is_direct(found, x, w, *LAYERS[name][1:])
    is_rounded = (found != direct(x, w, *LAYERS[name][1:])).any(1)
    assert is_rounded.mean() > 0.95


def test_the_hosted_form():
    x, w = operands("3x3")
    x[0, :, 3:18, 5:], x[1, 2, 9, 9] = 0, np.nan
    assert_is_direct(layer("3x3", TARGETS[0], False)(x, w)[0], x, w, (1, 1))


def test_the_gradient_of_the_image():
    x, w = operands("3x3")
    program = pyir.vjp(pyir.trace(lambda x: pd.conv2d(x, w, paddings=[1, 1]), x))
    function = pyir.compile(program, threads=1, profile=True)
    for dout in hard_images(normal(2, OUTPUTS, 22, 25, dtype="f")):
        _, dx = function(x, dout)
        assert_is_direct(dx, dout, w[..., ::-1, ::-1].swapaxes(0, 1), (1, 1))
    assert "winograd" in kinds_that_ran(function)
