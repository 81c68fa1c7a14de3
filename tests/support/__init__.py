"""What several test modules share."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import pyir

DEVICE = os.environ.get("PYIR_TEST_DEVICE", "cpu")
CASES = Path(__file__).parents[1] / "cases"
# Published models are not in the repository. By default they are looked for beside it.
MODELS = Path(os.environ.get("PYIR_MODELS") or CASES.parents[2] / "shared" / "models").resolve()
# As a share of the expected magnitude. Other dtypes must be equal.
TOLERANCE = {"bfloat16": 3e-2, "float16": 1e-2, "float32": 3e-4, "float64": 1e-9}
TOLERANCE |= {"complex64": TOLERANCE["float32"], "complex128": TOLERANCE["float64"]}


def skip_without_models(reason):
    """The one kind of skip that PYIR_NO_SKIPS allows."""
    pytest.skip(f"no models: {reason}")


def assert_close(actual, expected, label="", tolerance=None, normwise=False):
    """Each element may be off by a share of its own magnitude.

    Where terms cancel, as in products and solvers, a small element carries the rounding of large
    ones. `normwise` then makes it a share of the largest magnitude.
    """
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    if expected.dtype.name not in TOLERANCE:
        np.testing.assert_array_equal(actual, expected, err_msg=label)
        return
    share = tolerance or TOLERANCE[expected.dtype.name]
    tiny = float(ml_dtypes.finfo(expected.dtype).smallest_normal)  # Paddle loses smaller numbers.
    wide = complex if expected.dtype.kind == "c" else float
    actual, expected = actual.astype(wide), expected.astype(wide)
    of_largest = share * max(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1e-2)
    rtol, atol = (0, of_largest) if normwise else (share, min(tiny, of_largest))
    np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=label)


def assert_all_close(results, expected, label="", tolerance=None, normwise=False):
    for i, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
        assert_close(actual, wanted, f"{label} result {i}", tolerance, normwise)


def normal(*shape, dtype=np.float64, seed=0):
    return draw(np.random.default_rng([seed, *shape]), shape, dtype)


def draw(random, shape, dtype):
    numbers = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * random.standard_normal(shape)
    return np.asarray(numbers, dtype)


def compiled(fn, *specs, **options):
    return pyir.compile(pyir.trace(fn, *specs), **options)


def backward(fn, *specs, wrt=None, **options):
    return pyir.compile(pyir.vjp(pyir.trace(fn, *specs), wrt), **options)


def kinds_that_ran(function):
    """The kinds of kernel in the calls so far, of code that was compiled with `profile=True`."""
    return {time.kernel.rpartition("_")[0] for time in function.profile() if time.runs}
