"""Random ops: their distributions, their seeds, and the mask that a backward pass sees."""

import math

import numpy as np
import pytest
from support import backward, compiled
from support.oracle import paddle, placeholder, save, static_graph

import pyir
from pyir import f32, i64, pd

COUNT = 200_000


def distance(samples, distribution):
    """Kolmogorov and Smirnov's statistic, scaled so that it passes 2.3 once in 20,000 tries."""
    shares = np.vectorize(distribution)(np.sort(samples).astype(float))
    return np.abs(shares - np.arange(1, len(shares) + 1) / len(shares)).max() * math.sqrt(
        len(shares)
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distributions(dtype):
    def draw(n):
        return (
            pd.gaussian([n], 3.0, 2.0, dtype=dtype),
            pd.uniform([n], -1.0, 4.0, dtype),
            pd.randint([n], -2, 3),
            pd.bernoulli(pd.full([n], 0.3, dtype)),
        )

    normal, uniform, integers, coins = compiled(draw, i64, seed=1)(COUNT)
    assert normal.dtype == uniform.dtype == coins.dtype == dtype
    assert distance(normal, lambda x: (1 + math.erf((x - 3) / math.sqrt(8))) / 2) < 2.3
    assert distance(uniform, lambda x: (x + 1) / 5) < 2.3
    assert np.bincount(integers + 2) / COUNT == pytest.approx([0.2] * 5, abs=0.005)
    assert coins.mean() == pytest.approx(0.3, abs=0.005)
    pairs = [(normal, uniform), (uniform[1:], uniform[:-1]), (integers, coins)]
    assert all(abs(np.corrcoef(*pair)[0, 1]) < 0.012 for pair in pairs)


def normal_share(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


def assert_shares(draws, weights):
    shares = np.bincount(draws.ravel(), minlength=len(weights)) / draws.size
    assert shares == pytest.approx(weights / weights.sum(), abs=2.5 / math.sqrt(draws.size))
    assert not shares[weights == 0].any()


WEIGHTS = np.float32([0, 1, 5, 0, 2, 0])


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """What a program that Paddle saved draws, by name."""
    ops, functional = paddle._C_ops, paddle.nn.functional
    with static_graph() as graph:
        ones, weights = placeholder("x", [-1], "float32"), placeholder("w", [-1, 6], "float32")
        outputs = {
            "exponential": ops.exponential_(ones * 1, 4.0),
            "uniform": ops.uniform_inplace_(ones * 1, 2.0, 3.0, 0, 0, 0, 1.0),
            "gaussian": ops.gaussian_inplace_(ones * 1, 1.0, 0.5, 0),
            "truncated": ops.truncated_gaussian_random(
                [COUNT], 1.0, 2.0, 0, 0.0, 5.0, paddle.float32, paddle.CPUPlace()
            ),
            "rrelu": functional.rrelu(-ones, 0.25, 0.5),
            "rrelu in a test": functional.rrelu(weights - 1, 0.25, 0.5, training=False),
            "permutation": paddle.randperm(5000, "int32"),
            "one": paddle.multinomial(weights),
            "distinct": paddle.multinomial(weights, 3),
            "repeated": paddle.multinomial(weights[0], COUNT, replacement=True),
            "gumbel": functional.gumbel_softmax(weights.log(), 0.5, hard=True),
        }
        path = save(graph, outputs.values(), tmp_path_factory.mktemp("drawn") / "model.json")
    function = pyir.compile(pyir.load(path), seed=2)
    results = function(np.ones(COUNT, np.float32), np.tile(WEIGHTS, (20_000, 1)))
    return dict(zip(outputs, results, strict=True))


def test_continuous_distributions(drawn):
    low, high = normal_share(-0.5), normal_share(2)
    distributions = {
        "exponential": lambda x: 1 - math.exp(-4 * x),
        "uniform": lambda x: x - 2,
        "gaussian": lambda x: normal_share((x - 1) / 0.5),
        "truncated": lambda x: (normal_share((x - 1) / 2) - low) / (high - low),
        "rrelu": lambda x: (x + 0.5) * 4,
    }
    for name, distribution in distributions.items():
        assert distance(drawn[name], distribution) < 2.3, name
    assert drawn["rrelu in a test"][0].tolist() == [-0.375, 0, 4, -0.375, 1, -0.375]


def test_a_permutation_holds_each_number_once_in_no_order(drawn):
    order = drawn["permutation"]
    assert order.dtype == np.int32
    assert np.array_equal(np.sort(order), np.arange(5000))
    assert abs(np.corrcoef(order, np.arange(5000))[0, 1]) < 0.06


def test_classes_are_drawn_by_their_weights(drawn):
    distinct, one_hot = drawn["distinct"], drawn["gumbel"]
    for draws in (drawn["one"], drawn["repeated"], distinct[:, 0], one_hot.argmax(1)):
        assert_shares(draws, WEIGHTS)
    assert (np.sort(distinct) == [1, 2, 4]).all()
    assert_shares(distinct[distinct[:, 0] == 2, 1], WEIGHTS * (WEIGHTS != 5))
    assert (np.sort(one_hot) == [0, 0, 0, 0, 0, 1]).all()


def test_a_hard_gumbel_softmax_has_the_gradient_of_the_soft_one():
    x, dout = np.float32([[0, 1, 2], [3, 1, 1]]), np.float32([[1, -2, 0.5], [0, 3, 1]])
    (soft, _), (_, gradient) = (
        backward(lambda x, hard=hard: pd.gumbel_softmax(x, 2.0, hard), f32[2, 3], seed=3)(x, dout)
        for hard in (False, True)
    )
    wanted = soft * (dout - (dout * soft).sum(1, keepdims=True)) / 2
    np.testing.assert_allclose(gradient, wanted, atol=1e-6)


def test_weights_that_cannot_be_drawn_from_are_refused():
    function = compiled(lambda x: pd.multinomial(x, 2), f32[3])
    for weights, reason in [([1, -1, 1], "not negative"), ([0, 1, 0], "too few weights")]:
        with pytest.raises(pyir.Error, match=reason):
            function(np.float32(weights))


def test_each_op_trip_and_call_draws_anew_unless_the_op_has_a_seed():
    def draw():
        rows = pd.fori_loop(0, 2, lambda i, x: x.at[i].set(pd.gaussian([8])), pd.zeros([2, 8]))
        return pd.concat([*rows, pd.gaussian([8]), pd.gaussian([8])]), pd.gaussian([8], seed=5)

    function = compiled(draw, seed=0)
    (first, fixed), (second, fixed_again) = function(), function()
    assert len({*first, *second}) == 64
    assert np.array_equal(fixed, fixed_again)


def test_a_seed_repeats_the_sequence_with_any_number_of_threads():
    program = pyir.trace(lambda: pd.uniform([COUNT]))
    one, two = (pyir.compile(program, seed=7, threads=n) for n in (1, 2))
    (first,) = one()
    assert np.array_equal(first, two()[0])
    one.seed(7)
    assert np.array_equal(first, one()[0])
    assert not np.array_equal(*(pyir.compile(program)()[0] for _ in range(2)))


def test_the_backward_pass_sees_the_masks_of_the_forward_pass():
    def thin(i, x):
        return pd.dropout(x, None, 0.25, mode="upscale_in_train")[0]

    ones = np.ones(COUNT, np.float32)
    out, gradient = backward(lambda x: pd.fori_loop(0, 2, thin, x), f32[None], seed=0)(ones, ones)
    assert np.array_equal(out, gradient)
    assert np.unique(out) == pytest.approx([0, 16 / 9])
    assert (out > 0).mean() == pytest.approx(9 / 16, abs=0.005)
