"""Elementary functions against mpmath, over all the normal numbers of each dtype."""

import mpmath
import numpy as np
import pytest

import pyir
from pyir import pd

MOST_ULPS = 4
FUNCTIONS = ["exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "erf", "sqrt", "sigmoid"]
EXACT = {"sigmoid": lambda x: 1 / (1 + mpmath.exp(-x))}


def samples(dtype, seed=0):
    random, info = np.random.default_rng(seed), np.finfo(dtype)
    anywhere = np.exp2(random.uniform(info.minexp + 1, info.maxexp - 1e-3, 500))
    limit = np.log(float(info.max))
    usual = [random.uniform(0, top, 300) for top in (1, 6, 30, limit * 1.05)]
    sizes = np.concatenate(
        [anywhere, *usual, np.arange(1, 50) * np.pi / 2, 1 + anywhere[:100] % 1 / 1024]
    )
    return random.permutation(np.concatenate([sizes, -sizes])).astype(dtype)


def worst_ulps(found, exact, *arguments):
    """The largest error, with its arguments. Results that are not normal may be flushed."""
    info, errors = np.finfo(found.dtype), []
    for result, *given in zip(found, *arguments, strict=True):
        with mpmath.workprec(80):
            wanted = exact(*(mpmath.mpf(float(x)) for x in given))
        if isinstance(wanted, mpmath.mpc):
            error = 0 if np.isnan(result) else np.inf
        elif abs(wanted) > float(info.max):
            error = 0 if result == np.inf * int(mpmath.sign(wanted)) else np.inf
        elif abs(wanted) < float(info.tiny):
            error = 0 if abs(result) <= info.tiny else np.inf
        else:
            error = float(
                abs(float(result) - wanted) / float(np.spacing(info.dtype.type(abs(wanted))))
            )
        errors.append((np.nan_to_num(error, nan=np.inf), given))
    return max(errors)


@pytest.fixture(scope="module", params=["float32", "float64"])
def functions(request):
    spec = pyir.TensorSpec("x", np.dtype(request.param), (None,))
    return pyir.compile(pyir.trace(lambda x: [getattr(pd, name)(x) for name in FUNCTIONS], spec))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(functions, name):
    x = samples(functions.inputs[0].dtype)
    exact = EXACT.get(name) or getattr(mpmath, name)
    # Past this the results no longer change, and mpmath would need a long time.
    limit = np.inf if name in ("log", "log1p", "sin", "cos", "sqrt") else 1e4
    error, where = worst_ulps(functions(x)[FUNCTIONS.index(name)], exact, np.clip(x, -limit, limit))
    assert error <= MOST_ULPS, where


def test_special_values(functions):
    x = np.array([np.nan, np.inf, -np.inf, 0, -0.0, -1], functions.inputs[0].dtype)
    references = {
        "erf": np.vectorize(lambda x: float(mpmath.erf(x))),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    }
    for name, found in zip(FUNCTIONS, functions(x), strict=True):
        with np.errstate(all="ignore"):
            wanted = (references.get(name) or getattr(np, name))(x.astype(float))
        np.testing.assert_allclose(found, wanted, rtol=1e-6, err_msg=name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainder_is_exact_and_pow_is_close(dtype):
    special = np.array([0, 1, -1, 2, -2, 0.5, -3, np.inf, -np.inf, np.nan], dtype)
    x = np.concatenate([np.repeat(special, len(special)), samples(dtype)])
    y = np.concatenate([np.tile(special, len(special)), samples(dtype, 1)])
    remainder, power = pyir.jit(lambda x, y: (x % y, x**y))(x, y)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(remainder, x % y, rtol=0, atol=np.finfo(dtype).tiny)
        tolerances = {
            "rtol": {"float32": 2e-7, "float64": 2e-13}[dtype],
            "atol": np.finfo(dtype).tiny,
        }
        np.testing.assert_allclose(power, x**y, **tolerances)
