"""The samplers against SciPy's distribution functions, from tiny parameters to huge ones."""

import numpy as np
import pytest
from scipy import special, stats
from support import backward, compiled
from support.oracle import paddle, placeholder, save, static_graph

import pyir
from pyir import f32, f64, pd

COUNT = 100_000
INF, NAN = np.inf, np.nan


def assert_drawn_from(samples, cdf, is_discrete=False):
    """By Kolmogorov and Smirnov's test, which is failed by chance once in 20,000 tries."""
    values, counts = np.unique(samples, return_counts=True)
    shares = np.cumsum(counts) / samples.size
    chosen = slice(None, None, max(len(values) // 500, 1))
    assert np.abs(shares[chosen] - cdf(values[chosen])).max() * np.sqrt(samples.size) < 2.3
    assert not is_discrete or np.array_equal(values, np.floor(values))


def sampler(op, *specs):
    function = compiled(lambda *parameters: op(*parameters), *specs, seed=0)
    return lambda *parameters: function(*parameters)[0]


def test_poisson():
    function = sampler(pd.poisson, f64[None, None])
    means = np.array([1e-3, 0.7, 4, 9.99, 10, 13.5, 150, 1e5, 1e15])
    for mean, samples in zip(means, function(np.tile(means, (COUNT, 1))).T, strict=True):
        exact = stats.poisson(mean) if mean < 1e12 else stats.norm(mean, np.sqrt(mean))
        assert_drawn_from(samples, exact.cdf, is_discrete=True)
    assert function(np.array([[0, -1, NAN, 1e300, INF]])).tolist() == [[0, 0, 0, 1e300, INF]]
    assert function(np.ones((0, 3))).shape == (0, 3)


def test_binomial():
    function = sampler(pd.binomial, f64[None, None], f64[None])
    pairs = [(1, 0.3), (19, 0.5), (20, 0.5), (30, 0.9), (200, 0.8), (1e9, 0.4), (1e18, 3e-18)]
    counts, chances = np.array([*pairs, (1e18, 5e-17)]).T
    found = function(np.tile(counts, (COUNT, 1)), chances)
    assert found.dtype == np.int64
    for n, p, samples in zip(counts, chances, found.T, strict=True):
        assert_drawn_from(samples, (stats.binom(n, p) if n < 1e12 else stats.poisson(n * p)).cdf)
    edges = np.array([[5, 5, 5, 5, 0, -2, 5.7]]), np.array([0, 1, -1, 2, 0.5, 0.5, 1])
    assert function(*edges).tolist() == [[0, 5, 0, 5, 0, 0, 5]]
    with pytest.raises(pyir.Error, match="a count must be"):
        function(np.array([[INF]]), np.array([0.5]))


def test_gamma_and_dirichlet():
    function = compiled(lambda x: (pd.standard_gamma(x), pd.dirichlet(x)), f64[None, None], seed=0)
    shapes = np.array([0.02, 0.6, 1, 3.5, 80])
    gammas, shares = function(np.tile(shapes, (COUNT, 1)))
    for a, gamma, share in zip(shapes, gammas.T, shares.T, strict=True):
        assert_drawn_from(gamma, stats.gamma(a).cdf)
        assert_drawn_from(share, stats.beta(a, shapes.sum() - a).cdf)
    np.testing.assert_allclose(shares.sum(1), 1, 1e-14)
    assert_drawn_from(function(np.full((COUNT, 1), 1e20))[0], stats.norm(1e20, 1e10).cdf)

    # Where every gamma value underflows, one share takes all.
    shares = function(np.tile([1e-310, 3e-310], (COUNT, 1)))[1]
    assert (shares.max(1) == 1).all()
    assert_drawn_from(shares.argmax(1), stats.bernoulli(0.75).cdf)
    tiny = np.finfo(float).tiny
    gammas, shares = function(np.array([[0, 1e308, 1e308], [INF, -1, NAN]]))
    np.testing.assert_allclose(gammas, [[tiny, 1e308, 1e308], [INF, NAN, NAN]])
    np.testing.assert_allclose(shares[0], [tiny, 0.5, 0.5])


def test_truncated_normals_in_a_tail():
    limits = [(5, 7), (-INF, -79), (2e6 + 1, INF)]

    def draw():
        return [pd.truncated_gaussian_random([COUNT], 1, 2, 0, *x, "float64") for x in limits]

    for (a, b), samples in zip(limits, compiled(draw, seed=0)(), strict=True):
        near, far = sorted(abs(limit - 1) / 2 for limit in (a, b))

        def below(z, near=near):
            return -np.expm1(special.log_ndtr(-z) - special.log_ndtr(-near))

        assert ((a <= samples) & (samples <= b)).all()
        assert_drawn_from(abs(samples - 1) / 2, lambda z, far=far: below(z) / below(far))


def test_whole_numbers_and_a_diagonal_as_paddle_saves_them(tmp_path):
    ranges = [(-3, 4), (0, 3 * 2**61), (-(2**63), 2**62)]
    with static_graph() as graph:
        x, y = placeholder("x", [-1], "int64"), placeholder("y", [-1, 3], "float32")
        outputs = [paddle._C_ops.random_(x * 1, *limits) for limits in ranges]
        outputs.append(paddle._C_ops.random_(y * 1, 5, 6))
        outputs.append(paddle._C_ops.uniform_inplace_(y * 1, 0.0, 1.0, 0, 2, 3, 7.0))
        path = save(graph, outputs, tmp_path / "model.json")
    function = pyir.compile(pyir.load(path), seed=0)
    *wholes, fives, square = function(np.ones(COUNT, np.int64), np.ones((3, 3), np.float32))
    for (low, high), samples in zip(ranges, wholes, strict=True):
        assert low <= samples.min() <= samples.max() < high
        assert_drawn_from(samples, lambda k, a=low, b=high: (k + 1.0 - a) / float(b - a))
    assert (fives.dtype, fives.tolist()) == (np.float32, [[5] * 3] * 3)
    assert np.array_equal(square == 7, np.diag([1, 1, 0]))


def test_a_sample_is_a_constant_to_the_backward_pass():
    x = np.float32([0.5, 3, 40])
    out, gradient = backward(lambda x: x * pd.poisson(x), f32[3])(x, x)
    np.testing.assert_allclose(gradient, out, 1e-6)
