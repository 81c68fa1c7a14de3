"""Exports that stock IREE is apt to get wrong. scripts/check_exchange.py tries many more."""

import re
from functools import partial

import numpy as np
import pytest
from support import exchange, normal
from support.trials import Trial

import pyir
from pyir import pd


def trial(f, *calls, is_dynamic=True, **options):
    """`f` takes the library first, and NumPy gives the expected results."""
    shapes = ((None,) * x.ndim if is_dynamic else x.shape for x in calls[0])
    specs = (pyir.TensorSpec("", x.dtype, shape) for x, shape in zip(calls[0], shapes, strict=True))
    program = pyir.trace(lambda *xs: f(pd, *xs), *specs)
    return Trial(f.__name__, program, calls, [f(np, *call) for call in calls], **options)


def softmax(xp, x):
    return pd.softmax(x) if xp is pd else np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def cond(xp, holds, first, second):
    return pd.cond(holds, first, second) if xp is pd else (first if holds else second)()


def test_a_kernel_may_branch_in_a_program_that_updates_a_tensor_in_a_loop(tmp_path):
    def powers(xp, x, n):
        if xp is np:
            return [x**n]
        return [pd.fori_loop(0, 3, lambda i, y: y.at[i].set((x**n)[i]), x)]

    exchange.check_together([trial(powers, [np.int64([2, -1, 3]), np.int64([5, 71, 0])])], tmp_path)


def test_a_tensor_keeps_its_place_where_paths_meet(tmp_path):
    def masks(xp, lengths, width):
        mask = xp.arange(width)[None] < lengths[:, None]
        odd = xp.logical_xor(mask, (xp.arange(width) % 2 == 1)[None])
        return mask, xp.cumsum(odd.astype("int64"), 1), xp.all(mask, (1,))

    def branches(xp, x, n):
        def scaled(k):
            return x * k, x[1:] - k

        def chain(k):
            rest = partial(chain, k + 1) if k < 5 else lambda: (x, x[::2])
            return cond(xp, n == k, partial(scaled, k + 2), rest)

        return chain(0)

    def choice(xp, x, y, n):
        return [cond(xp, n > 2, lambda: x, lambda: y)]

    counts, x = np.arange(7), normal(4, 3)
    trials = [
        trial(masks, *((np.int64([3, 0, 5]), np.array(n + 1)) for n in counts)),
        trial(branches, *((x, np.array(n)) for n in counts)),
        trial(choice, *((x, normal(5, 7), np.array(n)) for n in counts)),
    ]
    exchange.check_together(trials, tmp_path)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_reduction_is_read_in_two_orientations(is_dynamic, tmp_path):
    def symmetric(xp, x):
        y = softmax(xp, x)
        return [y + y.T]

    def distances(xp, x):
        lengths = (x * x).sum(1)
        return [lengths[:, None] + lengths[None]]

    def products(xp, x):
        y = xp.tanh(x @ x)
        return [y - y.T]

    def pairs(xp, x):
        y = x @ x[:, :3]
        return [y[:, None] * y[None]]

    x = normal(48, 48, dtype=np.float32) / 4
    functions = symmetric, distances, products, pairs
    trials = [trial(f, [x], is_dynamic=is_dynamic, normwise=[0]) for f in functions]
    exchange.check_together(trials, tmp_path)


def test_small_host_tensors_views_and_empty_tensors(tmp_path):
    def from_views(xp, x, y):
        return [xp.minimum(x[..., 0], y), x[..., 1][::-1]]

    def no_trips(xp, x):
        return [pd.bincount(x[:0], minlength=2) if xp is pd else np.zeros(2, np.int64)]

    def take(x, i):
        return pd.take_along_axis(x, i.reshape(2, 1, -1), 2)

    x, i, seed = normal(2, 1, 5), np.int64([2, 0, 2, 1]), normal(2, 1, 2)
    gradient = np.zeros_like(x)
    np.add.at(gradient, ([0, 0, 1, 1], 0, i), seed.ravel())
    backward = pyir.vjp(pyir.trace(take, pyir.f64[2, 1, None], pyir.i64[None]))
    expected = [np.take_along_axis(x, i.reshape(2, 1, 2), 2), gradient]
    trials = [
        Trial("take", backward, [[x, i, seed]], [expected]),
        trial(from_views, [normal(3, 9, 2), normal(3, 1)]),
        trial(no_trips, [i]),
    ]
    exchange.check_together(trials, tmp_path)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_long_sums_keep_their_digits(is_dynamic, tmp_path):
    def sums(xp, x, half):
        return [x.sum(1), x @ x.T, half.sum(1), half @ half.T]

    x = np.random.default_rng(0).random((2, 200_000), np.float32)
    arguments = [x, x[:, :20_000].astype(np.float16)]
    program = trial(sums, arguments, is_dynamic=is_dynamic).program
    (results,) = exchange.run_exported(tmp_path, program, [arguments])
    exact = sums(np, *(x.astype(np.float64) for x in arguments))
    for found, wanted in zip(results, exact, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=np.finfo(found.dtype).eps)


@pytest.mark.parametrize(
    ("is_dynamic", "pattern"),
    [
        (True, "solve|cumprod"),
        (False, "matmul with no inner extent|pool2d, uneven, NHWC|depthwise.* 2 channels by .*{}"),
    ],
)
def test_rows_of_the_op_tables(is_dynamic, pattern, tmp_path):
    from support.rows import tables

    rows = [row for rows in tables().values() for row in rows if re.fullmatch(pattern, row.name)]
    assert len(rows) == pattern.count("|") + 1
    exchange.check_together([row.trial(is_dynamic, tmp_path) for row in rows], tmp_path)
