"""Random ops: their distributions, their seeds, and the mask that a backward pass sees."""

import math

import numpy as np
import pytest
from support import backward, compiled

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
