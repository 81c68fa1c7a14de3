"""Subnormal numbers are kept, whatever the floating-point mode of the thread that calls."""

import ctypes
import platform
import struct
from contextlib import contextmanager

import numpy as np
import pytest
from support import compiled

import pyir
from pyir import f32, f64, pd

FORMS = pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])


def multiples(dtype, *shape):
    """Small multiples of the smallest number, on which sums and doublings are exact."""
    counts = np.arange(np.prod(shape)).reshape(shape) % 7 + 1
    return counts.astype(dtype) * np.finfo(dtype).smallest_subnormal


@contextmanager
def flushing():
    """Sets x86's FTZ and DAZ, as a library that was built with -ffast-math does."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("this knows only the fenv_t of x86-64 Linux")
    library, saved = ctypes.CDLL(None), ctypes.create_string_buffer(32)
    library.fegetenv(saved)
    (mxcsr,) = struct.unpack("I", saved.raw[28:])
    library.fesetenv(saved.raw[:28] + struct.pack("I", mxcsr | 0x8040))
    try:
        yield
    finally:
        library.fesetenv(saved)


def is_flushing():
    return not np.finfo(float).smallest_subnormal > 0


@FORMS
def test_kernels_keep_them_on_every_thread(resident):
    def f(x, y, w):
        return x + x, x > 0, y + y, x @ w

    specs = f32[None, 256], f64[None], f32[256, 256]
    function = compiled(f, *specs, threads=2, resident=resident)
    x, y, w = multiples("f4", 2000, 256), multiples("f8", 9), 2 * np.eye(256, dtype="f")
    for _ in range(5):
        for found, wanted in zip(function(x, y, w), [2 * x, x > 0, 2 * y, 2 * x], strict=True):
            np.testing.assert_array_equal(found, wanted)
    assert not is_flushing()


@FORMS
@pytest.mark.parametrize("side", [8, 256], ids=["prepared", "packed"])
def test_work_on_weights_keeps_them(resident, side):
    def f(x):
        return x @ (pd.builtin.parameter("w", like=[x]) * 2)

    program = pyir.trace(f, f32[side, side])
    program.parameters["w"] = w = multiples("f4", side, side)
    (found,) = pyir.compile(program, threads=1, resident=resident)(np.eye(side, dtype="f"))
    np.testing.assert_array_equal(found, 2 * w)


@FORMS
def test_a_caller_that_flushes_gets_them_and_keeps_its_mode(resident):
    def f(x, y):
        return x * 2 + 1e-40 + y

    x = multiples("f4", 40)
    with flushing():
        (found,) = compiled(f, f32[None], f32, threads=1, resident=resident)(x, 1e-41)
        assert is_flushing()
    np.testing.assert_array_equal(found, f(x, 1e-41))


def test_cuda_code_does_not_flush(tmp_path):
    def f(x):
        return pd.softmax(x @ x) / pd.sqrt(x) + pd.rsqrt(x) + pd.log(x)

    pyir.compile_to_file(pyir.trace(f, f32[8, 8]), tmp_path / "m.vmfb", "cuda", target="sm_80")
    code = (tmp_path / "m.vmfb").read_bytes()
    assert b"div.rn.f32" in code
    assert b".ftz" not in code
