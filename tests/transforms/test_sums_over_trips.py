"""The sums that a backward pass makes are about as accurate as NumPy's sums of the same terms."""

import math

import ml_dtypes
import numpy as np
import pytest
from support import assert_all_close, backward, normal

import pyir
from pyir import f32, i64, pd

TRIPS = 200_000


def assert_accurate(found, terms, label=""):
    """Within ten times the error of NumPy's pairwise sum, or of one rounding."""
    exact, rounding = math.fsum(terms.astype(float)), float(ml_dtypes.finfo(terms.dtype).eps) / 2
    numpys = abs(float(terms.sum()) - exact) if terms.itemsize > 2 else 0
    error = np.abs(np.asarray(found, float) - exact).max()
    assert error <= 10 * max(numpys, rounding * abs(exact)), f"{label}: {found} is not {exact}"


def over_trips(term, n):
    return pd.fori_loop(0, n, lambda t, total: total + term(t).astype("float32").sum(), 0.0)


# The gradient of each is the sum of `c`, in all of `w` or in its first row.
def invariant(w, c):
    return over_trips(lambda t: w * c[t], c.shape[0])


def in_a_branch(w, c):
    def term(t):
        return pd.cond(c[t] > 0, lambda: w * c[t], lambda: pd.zeros_like(w))

    return over_trips(term, c.shape[0])


def in_nested_loops(w, c):
    return over_trips(lambda i: over_trips(lambda j: w * c[20 * i + j], 20), c.shape[0] // 20)


def outer_products(w, c):
    return over_trips(lambda t: pd.expand(c[t], [1, w.shape[0]]) @ w, c.shape[0])


def a_slice(w, c):
    return over_trips(lambda t: w[t // TRIPS] * c[t], c.shape[0])


def gathered_columns(w, c):
    return over_trips(lambda t: pd.gather(w.T, (t // TRIPS)[None], 1) * c[t], c.shape[0])


def sparse_rows(w, c):
    return over_trips(lambda t: pd.embedding((t // TRIPS)[None], w, sparse=True) * c[t], c.shape[0])


def an_item(w, c):
    items = pd.array_write(pd.create_array(w.dtype), w[0])
    return over_trips(lambda t: pd.array_read(items, 0) * c[t], c.shape[0])


def a_slice_of_a_carry(w, c):
    def trip(t, state):
        rows, total = state
        rows = rows.at[1 + t % 2].set(rows[0] * c[t])
        return rows, total + rows[1 + t % 2].astype("float32").sum()

    return pd.fori_loop(0, c.shape[0], trip, (w, 0.0))[1]


def an_item_of_a_carry(w, c):
    def trip(t, items):
        return pd.array_write(items, pd.array_read(items, 0) * c[t])

    items = pd.fori_loop(0, c.shape[0], trip, pd.array_write(pd.create_array(w.dtype), w[0]))
    return over_trips(lambda t: pd.array_read(items, t + 1), c.shape[0])


SUMS = [invariant, in_a_branch, in_nested_loops, outer_products]
SUMS += [a_slice, gathered_columns, sparse_rows, an_item, a_slice_of_a_carry, an_item_of_a_carry]
# One for each way in which a sum is kept.
SOME = [in_nested_loops, sparse_rows, an_item]


def gradients(cases, dtype, checkpoint=False, resident=True):
    def f(w, c):
        return sum(case(w[i], c) for i, case in enumerate(cases))

    w = np.zeros((len(cases), 32, 32), dtype)
    program = pyir.trace(f, w, pyir.TensorSpec("c", np.dtype(dtype), (None,)))
    program = pyir.vjp(program, "w", checkpoint=checkpoint)
    function = pyir.compile(program, threads=1, resident=resident)
    return lambda c: function(w, c, np.float32(1))[1][:, 0]


def all_terms(dtype, count):
    scale = 1 / 16 if dtype == np.float16 else 1
    return [(x * scale).astype(dtype) for x in (np.full(count, 0.1), abs(normal(count)))]


@pytest.mark.parametrize(
    ("cases", "dtype", "trips", "options"),
    [
        pytest.param(SUMS, np.float32, TRIPS, {}, id="f32"),
        pytest.param(SUMS, ml_dtypes.bfloat16, TRIPS, {}, id="bf16"),
        pytest.param(SOME, np.float16, TRIPS, {"checkpoint": True}, id="f16, checkpoints"),
        pytest.param(SOME, np.float64, 3000, {"resident": False}, id="f64, hosted"),
    ],
)
def test_sums_over_many_trips(cases, dtype, trips, options):
    function = gradients(cases, dtype, **options)
    for terms in all_terms(dtype, trips):
        for case, found in zip(cases, function(terms), strict=True):
            assert_accurate(found, terms, case.__name__)


def test_infinite_terms_and_none():
    function, terms = gradients(SUMS, np.float32), np.ones(100, np.float32)
    assert not function(terms[:0]).any()
    for place in (0, 50, 99):
        assert np.isposinf(
            function(np.where(np.arange(100) == place, np.float32(np.inf), terms))
        ).all()
    assert np.isposinf(function(terms * 1e37)).all()


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_sums_without_a_loop(dtype):
    terms = np.full(600, 0.1, dtype)

    def f(x, y, c):
        return pd.add_n([x] * terms.size) * c, pd.add_n(
            [y[:1]] * 3 + [y[i // 600 :][:1] for i in range(3, 100)]
        )

    x, y, ones = terms[0], terms[:2], np.ones((), dtype)
    total, _, dx, dy, _ = backward(f, x, y, ones)(x, y, ones, x, y[:1])
    assert_accurate([total, dx], terms)
    assert_accurate(dy[0], terms[:100])


def test_a_sum_that_the_user_carries_is_rounded_on_each_trip():
    def f(x, n):
        return pd.fori_loop(
            0, n, lambda i, total: total + x.T @ x, pd.full([32, 32], 2.0**24, "float32")
        )

    x = np.ones((1, 32), np.float32)
    total, slope = backward(f, x, i64)(x, 100, np.ones((32, 32), np.float32))
    assert_all_close([slope], [6400 * x])
    assert (total == 2**24).all()


def test_slices_that_do_not_overlap_need_no_second_sum():
    def f(x):
        return over_trips(lambda i: over_trips(lambda j: x[i, j], x.shape[1]), x.shape[0])

    program = pyir.run_passes(pyir.vjp(pyir.trace(f, f32[None, None])), "decompose")
    assert pyir.run_passes(program, "compensate-long-sums").op_counts() == program.op_counts()
