"""Elementary functions against mpmath, over the whole range of each dtype."""

import math
import re

import mpmath
import numpy as np
import pytest

import pyir
from pyir import pd

MOST_ULPS = 4
UNBOUNDED = "log log1p log2 log10 sqrt rsqrt sin cos tan atan asinh acosh lgamma"
SATURATING = "exp expm1 tanh erf sigmoid logsigmoid sinh cosh"
WITHIN_ONE = "asin acos atanh erfinv logit"
FUNCTIONS = f"{UNBOUNDED} {SATURATING} {WITHIN_ONE}".split()
EXACT = {
    "erfinv": lambda x: mpmath.erfinv(x) if abs(x) <= 1 else mpmath.mpc(0, 1),
    "lgamma": mpmath.loggamma,
    "log2": lambda x: mpmath.log(x, 2),
    "logit": lambda x: 2 * mpmath.atanh(2 * x - 1) if x > 0.25 else mpmath.log(x / (1 - x)),
    "logsigmoid": lambda x: -mpmath.log1p(mpmath.exp(-x)),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
}


def samples(dtype, seed=0):
    random, info = np.random.default_rng(seed), np.finfo(dtype)
    anywhere = np.exp2(random.uniform(info.minexp + 1, info.maxexp - 1e-3, 500))
    subnormal = np.exp2(random.uniform(info.minexp - info.nmant, info.minexp, 60))
    limit = np.log(float(info.max))
    usual = [random.uniform(0, top, 300) for top in (1, 6, 30, limit * 1.05)]
    usual += [subnormal, -np.log(subnormal)]
    sizes = np.concatenate(
        [anywhere, *usual, np.arange(1, 50) * np.pi / 2, 1 + anywhere[:100] % 1 / 1024]
    )
    return random.permutation(np.concatenate([sizes, -sizes])).astype(dtype)


def worst_ulps(found, exact, *arguments):
    """The largest error, with its arguments."""
    info, errors = np.finfo(found.dtype), []
    for result, *given in zip(found, *arguments, strict=True):
        with mpmath.workprec(80):
            wanted = exact(*(mpmath.mpf(float(x)) for x in given))
        if isinstance(wanted, mpmath.mpc):
            error = 0 if np.isnan(result) else np.inf
        elif abs(wanted) > float(info.max):
            error = 0 if result == np.inf * int(mpmath.sign(wanted)) else np.inf
        else:
            error = float(
                abs(float(result) - wanted) / float(np.spacing(info.dtype.type(abs(wanted))))
            )
        errors.append((np.nan_to_num(error, nan=np.inf), given))
    return max(errors)


@pytest.fixture(scope="module", params=["float32", "float64"])
def functions(request):
    def each(x):
        return [getattr(pd, name)(x) for name in FUNCTIONS]

    return pyir.compile(pyir.trace(each, pyir.TensorSpec("x", np.dtype(request.param), (None,))))


def evaluate(functions, name, x):
    return functions(np.asarray(x, functions.inputs[0].dtype))[FUNCTIONS.index(name)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_accuracy(functions, name):
    x = samples(functions.inputs[0].dtype)
    if name in SATURATING.split():  # Past this nothing changes, and mpmath would take long.
        x = np.clip(x, -1e4, 1e4)
    elif name in WITHIN_ONE.split():
        near_one = 1 - np.geomspace(np.finfo(x.dtype).epsneg, 0.5, 100)
        x = np.concatenate([x[abs(x) < 1][:600], near_one, -near_one, [1.5, -7]]).astype(x.dtype)
    elif name == "lgamma":
        x = np.concatenate([abs(x), 2 + x[abs(x) < 1e-2]])
    exact = EXACT.get(name) or getattr(mpmath, name)
    error, where = worst_ulps(evaluate(functions, name, x), exact, x)
    assert error <= MOST_ULPS, where


def test_special_values(functions):
    x = np.array([np.nan, np.inf, -np.inf, 0, -0.0, -1, 1], functions.inputs[0].dtype)
    nan, inf, erf = np.nan, np.inf, math.erf(1)
    references = {
        "erf": lambda x: [nan, 1, -1, 0, 0, -erf, erf],
        "erfinv": lambda x: [nan, nan, nan, 0, 0, -inf, inf],
        "lgamma": lambda x: [nan, inf, inf, inf, inf, inf, 0],
        "logit": lambda x: np.log(abs(x)) - np.log(1 - x) + np.where(x < 0, nan, 0),
        "logsigmoid": lambda x: -np.logaddexp(0, -x),
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    }
    for name, found in zip(FUNCTIONS, functions(x), strict=True):
        reference = references.get(name) or getattr(np, re.sub("^a", "arc", name))
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(found, reference(x.astype(float)), rtol=1e-6, err_msg=name)


def test_the_sign_of_zero_is_kept(functions):
    names = "sqrt log1p expm1 sin tan atan asin sinh tanh asinh atanh erfinv"
    for name in names.split():
        assert np.signbit(evaluate(functions, name, [0, -0.0])).tolist() == [False, True], name


def test_logarithms_of_powers_are_whole(functions):
    exponents = np.arange(-30, 31)
    assert np.array_equal(evaluate(functions, "log2", 2.0**exponents), exponents)
    powers = [float(f"1e{n}") for n in exponents]
    assert np.array_equal(evaluate(functions, "log10", powers), exponents)


def test_lgamma_of_negatives(functions):
    """It has roots between its poles, so the error is measured against 1 at least."""
    x = samples(functions.inputs[0].dtype)
    x = x[(x < 0) & (x % 1 != 0)]
    wanted = [float(mpmath.loggamma(float(z)).real) for z in x]
    tolerance = 2 * MOST_ULPS * np.finfo(x.dtype).eps
    np.testing.assert_allclose(evaluate(functions, "lgamma", x), wanted, tolerance, tolerance)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_polygamma(dtype):
    x = samples(dtype)[:400]
    x = x[(abs(x) > 1e-6) & (abs(x) < 1e3) & (x % 1 != 0)]
    tolerance = 4 * MOST_ULPS * np.finfo(dtype).eps
    results = pyir.jit(lambda x: [pd.polygamma(x, n) for n in range(3)])(x)
    for n, found in enumerate(results):
        with mpmath.workprec(80):
            wanted = [float(mpmath.polygamma(n, float(z))) for z in x]
        np.testing.assert_allclose(found, wanted, tolerance, tolerance)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_atan2(dtype):
    function = pyir.jit(lambda y, x: pd.atan2(y, x))
    y, x = samples(dtype), samples(dtype, 1)
    error, where = worst_ulps(function(y, x), mpmath.atan2, y, x)
    assert error <= MOST_ULPS, where
    special = np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan], dtype)
    y, x = np.resize(np.repeat(special, len(special)), len(y)), np.resize(special, len(x))
    np.testing.assert_allclose(function(y, x), np.arctan2(y, x), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainder_is_exact_and_pow_is_close(dtype):
    special = np.array([0, 1, -1, 2, -2, 0.5, -3, np.inf, -np.inf, np.nan], dtype)
    x = np.concatenate([np.repeat(special, len(special)), samples(dtype)])
    y = np.concatenate([np.tile(special, len(special)), samples(dtype, 1)])
    remainder, power = pyir.jit(lambda x, y: (x % y, x**y))(x, y)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(remainder, x % y)
        tolerances = {
            "rtol": {"float32": 2e-7, "float64": 2e-13}[dtype],
            "atol": np.finfo(dtype).smallest_subnormal,
        }
        np.testing.assert_allclose(power, x**y, **tolerances)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_constant_powers_at_special_values(dtype):
    powers, info = (0, 1, 2, 3, 4, -1, 0.5, -0.5), np.finfo(dtype)
    sizes = np.array(
        [0, info.smallest_subnormal, info.tiny**0.5, 3, info.max, np.inf, np.nan], dtype
    )
    x = np.concatenate([sizes, -sizes])
    for power, found in zip(powers, pyir.jit(lambda x: [x**n for n in powers])(x), strict=True):
        with np.errstate(all="ignore"):
            wanted = np.power(x, np.full_like(x, power))
        np.testing.assert_allclose(found, wanted, rtol=2 * info.eps)
        assert np.array_equal(np.signbit(found[wanted == 0]), np.signbit(wanted[wanted == 0]))


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_subnormal_probabilities(dtype, resident):
    def tails(x):
        weights = pd.softmax(pd.stack([x, pd.zeros_like(x)], 1))[:, 0]
        slope = pyir.grad(lambda x: pd.softplus(x).sum())(x)
        return weights, pd.softplus(x), slope, pd.silu(x) / x, pd.mish(x) / x

    info = np.finfo(dtype)
    x = np.linspace(np.log(info.smallest_subnormal) - 2, np.log(info.tiny), 50, dtype=dtype)
    for found in pyir.jit(tails, resident=resident)(x):
        wanted = [float(mpmath.exp(float(z))) for z in x]
        np.testing.assert_allclose(found, wanted, rtol=4 * info.eps, atol=info.smallest_subnormal)
