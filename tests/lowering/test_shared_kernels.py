"""Groups that differ only in their extents share a kernel, and no others do."""

import numpy as np
import pytest
from support import assert_all_close, normal, numpy_ops

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS

TARGETS = [name for name, processor in PROCESSORS.items() if processor.is_present]


def run(fn, *arguments, **options):
    """Check the results, and give the kernels that ran."""
    program = pyir.trace(lambda *xs: fn(pd, *xs), *arguments)
    function = pyir.compile(program, profile=True, threads=2, **options)
    expected = [x.astype("float32") for x in fn(numpy_ops, *(x.astype(float) for x in arguments))]
    assert_all_close(function(*arguments), expected, tolerance=2e-5, normwise=True)
    return [time.kernel for time in function.profile() if time.runs]


def convolutions(window, rectifies):
    def fn(xp, *arguments):
        def layer(x, w):
            x = xp.transpose(xp.relu(x) if rectifies else x, [0, 3, 1, 2])
            return xp.transpose(xp.conv2d(x, w, paddings=[window // 2] * 2), [0, 2, 3, 1])

        return list(map(layer, arguments[::2], arguments[1::2]))

    return fn


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("kind", "window", "layers"),
    [
        ("contraction", 1, [(20, 30, 24, 192), (30, 40, 37, 384), (25, 24, 100, 192)]),
        ("contraction", 1, [(20, 30, 600, 20), (10, 30, 1100, 20)]),
        ("contraction", 3, [(20, 30, 5, 19), (30, 40, 9, 21)]),
        ("sparse", 1, [(20, 30, 64, 256), (9, 31, 192, 384)]),
        ("winograd", 3, [(20, 30, 128, 128), (23, 17, 192, 256)]),
    ],
)
def test_layers_of_several_sizes(kind, window, layers, target):
    arguments = []
    for height, width, inputs, outputs in layers:
        arguments.append(normal(1, height, width, inputs, dtype="float32"))
        arguments.append(normal(outputs, inputs, window, window, dtype="float32"))
    kernels = run(convolutions(window, kind == "sparse"), *arguments, target=target)
    found = [name for name in kernels if name.startswith(kind)]
    assert len(found) == len(layers) or (kind, target) == ("sparse", "neon")
    assert len(set(found)) <= 1


def test_what_differs_in_more_than_extents_stays_apart():
    def fn(xp, x, y):
        return [x - y, y - x, x - x, x * 2, x * 3, x[:32] + y[:32], x[:32] + y[32:], x + y.T]

    run(fn, *(normal(64, 64, dtype="float32", seed=seed) for seed in (0, 1)))


def test_zeros_of_either_sign_stay_apart():
    x = np.ones(64, np.float32)
    found = pyir.jit(lambda x: [pd.pad(x, zero, [1, 1]) for zero in (0.0, -0.0)])(x)
    assert [np.signbit(y[0]) for y in found] == [False, True]


def test_a_shared_kernel_may_read_a_table():
    x = normal(40) * 1e12  # Its sine needs many bits of pi.
    assert_all_close(pyir.jit(lambda x, y: [pd.sin(x), pd.sin(y)])(x, -x), [np.sin(x), -np.sin(x)])
