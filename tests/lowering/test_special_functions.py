"""Bessel functions, the incomplete gamma function and polygamma against mpmath."""

import mpmath
import numpy as np
import pytest
from support import compiled

import pyir
from pyir import pd

INF, NAN = np.inf, np.nan
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])


def evaluate(function, *arrays):
    """The results, and then the gradients of their sum."""
    program = pyir.trace(function, *(pyir.TensorSpec("", x.dtype, x.shape) for x in arrays))
    seeds = [np.ones_like(arrays[0])] * len(program.outputs)
    return pyir.compile(pyir.vjp(program))(*arrays, *seeds)


def assert_accurate(found, exact, arguments, ulps):
    """`ulps` may be a function of the arguments and the exact result."""
    info = np.finfo(found.dtype)
    for result, *given in zip(found.tolist(), *(x.tolist() for x in arguments), strict=True):
        with mpmath.workprec(100):
            wanted = exact(*map(mpmath.mpf, given))
        if abs(wanted) > float(info.max):
            assert result == INF * int(mpmath.sign(wanted)), given
        else:
            allowed = ulps(*given, wanted) if callable(ulps) else ulps
            spacing = max(abs(wanted), float(info.tiny)) * float(info.eps)
            assert abs(result - wanted) <= allowed * spacing, (given, result, wanted)


def anywhere(dtype, count, random):
    info = np.finfo(dtype)
    return np.exp2(random.uniform(info.minexp - 8, info.maxexp - 0.01, count))


def bessel(order, is_scaled, slope=False):
    def exact(x):
        with mpmath.extraprec(max(int(mpmath.log(abs(x), 2)), 0)):
            value, scale = mpmath.besseli(order, x), mpmath.exp(-abs(x)) if is_scaled else 1
            if not slope:
                return value * scale
            rise = (mpmath.besseli(abs(order - 1), x) + mpmath.besseli(order + 1, x)) / 2
            return (rise - mpmath.sign(x) * value if is_scaled else rise) * scale

    return exact


@each_dtype
def test_bessel_functions(dtype):
    random, limit = np.random.default_rng(0), np.log(float(np.finfo(dtype).max))
    ranges = [(0, 0.03), (0, 8), (7, 20), (0, limit), (limit, limit + 6)]
    sizes = np.concatenate([anywhere(dtype, 10, random), *(random.uniform(*r, 12) for r in ranges)])
    x = (sizes * random.choice([-1, 1], len(sizes))).astype(dtype)
    edges = np.array([INF, -INF, NAN, 0], dtype)
    names = ["i0", "i1", "i0e", "i1e"]
    found = evaluate(
        lambda *xs: [getattr(pd, name)(x) for name, x in zip(names, xs, strict=True)],
        *[np.concatenate([x, edges])] * 4,
    )
    for i, name in enumerate(names):
        kind = int(name[1]), name.endswith("e")
        assert_accurate(found[i][:-4], bessel(*kind), [x], 6)
        # The slope of i1e has a root near 1.5. Those of both scaled functions are differences.
        chosen = abs(abs(x) - 1.55) > 0.2
        slopes = found[4 + i][:-4][chosen]
        assert_accurate(slopes, bessel(*kind, slope=True), [x[chosen]], 1500 if kind[1] else 8)
    limits = [[INF, INF, NAN, 1], [INF, -INF, NAN, 0], [0, 0, NAN, 1], [0, 0, NAN, 0]]
    np.testing.assert_array_equal([y[-4:] for y in found[:4]], limits)
    assert [y[-1] for y in found[4:]] == [0, 0.5, -1, 0.5]


def density(a, x):
    with mpmath.extraprec(70):
        return mpmath.exp((a - 1) * mpmath.log(x) - x - mpmath.loggamma(a))


def tails(a, x):
    """1 for the upper tail and -1 for the lower, whichever is smaller, and its mass."""
    if x < a:
        return -1, density(a, x) * x / a * mpmath.hyp1f1(1, a + 1, x, maxterms=10**6)
    return 1, mpmath.gammainc(a, x, regularized=True)


def upper(a, x):
    side, mass = tails(a, x)
    if side < 0 and a < 1:
        return mpmath.gammainc(a, x, regularized=True)
    return mass if side > 0 else 1 - mass


def slope_in_a(a, x):
    step = min(a, 1) * mpmath.mpf(2) ** -36
    if a < 1 and a * mpmath.log(x) > -1:
        return (upper(a + step, x) - upper(a - step, x)) / (2 * step)
    (side, above), (_, below) = tails(a + step, x), tails(a - step, x)
    return side * (above - below) / (2 * step)


def gamma_arguments(dtype, count):
    random = np.random.default_rng(1)
    shapes = [random.uniform(0, top, count) for top in (1, 5, 25, 25, 300)]
    large, small = 10 ** random.uniform(2, 4, count), 10 ** random.uniform(-30, 0, count)
    pairs = [(a, a * 2 ** random.uniform(-1.5, 1.5, count)) for a in shapes]
    pairs += [
        (shapes[1], random.uniform(1, 2, count)),
        (shapes[1], 10 ** random.uniform(-37, 3, count)),
        (small, 10 ** random.uniform(-3, 1.5, count)),
        (large, large + np.sqrt(large) * random.uniform(-9, 30, count)),
    ]
    return [np.concatenate(part).astype(dtype) for part in zip(*pairs, strict=True)]


GAMMA_EDGES = [  # a, x, the function, and its slope in x.
    (0, 0, 1, 0),
    (0, 2, 0, 0),
    (0.5, 0, 1, -INF),
    (1, 0, 1, -1),
    (2, 0, 1, 0),
    (50, 0, 1, 0),
    (3, INF, 0, 0),
    (INF, 3, 1, 0),
    (1e38, 1e-38, 1, 0),
    (1e38, 1.0001e38, 0, 0),
    (1e-38, 1e38, 0, 0),
    (2.0**100, 2.0**100, 0.5, -(2.0**-50) / np.sqrt(2 * np.pi)),
    *((a, x, NAN, NAN) for a, x in [(INF, INF), (-1, 1), (1, -1), (NAN, 1), (1, NAN), (NAN, 0)]),
]


@each_dtype
def test_the_incomplete_gamma_function(dtype, count=6):
    def ulps(a, x, wanted):
        """In float64, the rounding of a large exponent shows."""
        return 1 if dtype == "float32" else 40 + 6 * abs(mpmath.log(abs(wanted)))

    arguments, edges = gamma_arguments(dtype, count), np.array(GAMMA_EDGES, dtype).T
    found = evaluate(pd.gammaincc, *map(np.concatenate, zip(arguments, edges[:2], strict=True)))
    (value, by_a, by_x), at_edges = np.split(np.array(found), [len(arguments[0])], 1)
    assert_accurate(value, upper, arguments, ulps)
    assert_accurate(by_x, lambda a, x: -density(a, x), arguments, ulps)
    assert_accurate(by_a, slope_in_a, arguments, lambda *given: 30 * ulps(*given))
    np.testing.assert_allclose(at_edges[::2], edges[2:], 1e-14 if dtype == "float64" else 1e-6)
    assert np.array_equal(np.isnan(at_edges[1]), np.isnan(edges[2]))


@pytest.mark.parametrize(("dtype", "orders"), [("float32", [20]), ("float64", [21, 180])])
def test_polygamma_of_high_orders(dtype, orders):
    random = np.random.default_rng(2)
    x = np.concatenate([random.uniform(-4, 4, 12), 10 ** random.uniform(0.5, 3, 20), [-2.5, 1e12]])
    arguments = [np.concatenate([x, [INF, -3, NAN]]).astype(dtype)]
    spec = pyir.TensorSpec("x", np.dtype(dtype), arguments[0].shape)
    function = compiled(lambda x: [pd.polygamma(x, n) for n in orders], spec)
    for n, found in zip(orders, function(*arguments), strict=True):
        count = len(x) - 2 if n == 20 else len(x)  # Order 20 is a polynomial in cot, which rounds.
        assert_accurate(
            found[:count], lambda x, n=n: polygamma(n, x), [arguments[0][:count]], 6 * n
        )
        np.testing.assert_array_equal(found[-3:], [0, INF if n % 2 else NAN, NAN])


def polygamma(n, x):
    with mpmath.extraprec(4 * n):  # Half way between two poles, their terms cancel.
        return mpmath.polygamma(n, x)
