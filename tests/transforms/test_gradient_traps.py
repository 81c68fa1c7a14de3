"""Kinds of gradient that other systems have got wrong. Expected values are worked out by hand."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_all_close, backward, normal

import pyir
from pyir import f64, i64, pd
from pyir.testing import check_gradients


def test_an_overwritten_carry_has_a_gradient_only_after_zero_trips():
    def f(x, i):
        return pd.while_loop(lambda x, i: i < 11, lambda x, i: (i * i, i + 1), (x, i))[0]

    function = backward(f, f64, f64)
    assert function(5.0, 8.0, 1.0) == (100, 0, 20)
    assert function(5.0, 11.0, 1.0) == (5, 1, 0)


def test_a_carry_that_is_read_and_written_needs_every_trip():
    def f(x, i):
        return pd.while_loop(lambda x, i: i < 3, lambda x, i: (x + i, i + 1), (x, i))[0]

    assert backward(f, f64, f64)(1.0, 1.0, 1.0) == (4, 1, 2)


def test_derivatives_of_any_order_through_if():
    def f(x):
        return pd.cond(x > 0, lambda: x * x * x * x, lambda: pd.sin(x))

    second = pyir.grad(pyir.grad(f))
    both = pyir.jit(lambda x: (second(x), pyir.grad(second)(x)))
    assert both(2.0) == (48, 48)
    assert both(-1.0) == pytest.approx((np.sin(1), -np.cos(1)))


def test_derivatives_of_any_order_through_while():
    def power(x):
        return pd.while_loop(lambda y: y < 100, lambda y: y * x, x)

    first = pyir.vjp(pyir.trace(power, f64))
    second = pyir.vjp(first, "x")
    third = pyir.compile(pyir.vjp(second, "x"))
    # At 3 this is x ** 5, and at 200 it is x. Each order's cotangents pick the last gradient.
    picks = [1.0, 0.0, 1.0, 0.0, 0.0, 1.0]
    assert third(3.0, *picks) == (243, 405, 540, 540)
    assert third(200.0, *picks) == (200, 1, 0, 0)


def test_a_checkpointed_derivative_is_differentiated_again():
    def f(x, n):
        return pd.fori_loop(0, n, lambda i, pair: (pair[1] * x, pair[0] * x), (x, x))[0]

    first = pyir.vjp(pyir.trace(f, f64, i64), checkpoint=True)
    second = pyir.compile(pyir.vjp(first, "x"))
    for n in (0, 1, 2, 3, 9):
        expected = 2 ** (n + 1), (n + 1) * 2**n, (n + 1) * n * 2 ** (n - 1)
        assert second(2.0, n, 1.0, 0.0, 1.0) == expected


def test_second_derivatives_through_nested_loops_and_arrays():
    def f(x, n):
        def outer(i, items):
            last = pd.fori_loop(0, i, lambda j, y: pd.tanh(y * pd.array_read(items, j)), x)
            return pd.array_write(items, pd.cond(i % 2 == 0, lambda: last * x, lambda: last))

        items = pd.fori_loop(0, n, outer, pd.array_write(pd.create_array("float64"), x))
        return pd.array_to_tensor(items, 0, True)[0]

    check_gradients(f, normal(3), 4, order=2)


def test_a_read_accumulates_into_its_slot_and_a_write_clears_it():
    def f(x, n):
        def trip(i, state):
            items, total = state
            items = pd.array_write(items, x * (i + 1), i)
            total = total + pd.array_read(items, i) * pd.array_read(items, i)
            return pd.array_write(items, x * 100, i), total

        items, total = pd.fori_loop(0, n, trip, (pd.create_array("float64"), 0.0))
        return total + pd.array_read(items, 0)

    assert backward(f, f64, i64)(2.0, 3, 1.0) == (14 * 4 + 200, 28 * 2 + 100)


def test_array_gradients_are_summed_although_one_is_absent():
    def f(x):
        items = pd.create_array("float64")
        for factor in (2, 3, 5):
            items = pd.array_write(items, x * factor)
        first, unused, last = (pd.array_read(items, i) for i in range(3))
        return first * last, unused > 0

    assert backward(f, f64)(2.0, 1.0) == (40, True, 40)


def test_slice_assignment():
    def f(a, v):
        b = 2 * a
        return b.at[0, :, 2].set(b[0, :, 2] * v)

    a, v, seed = normal(2, 3, 4), normal(3), normal(2, 3, 4, seed=1)
    factor = np.full(a.shape, 2.0)
    factor[0, :, 2] *= v
    expected = [a * factor, seed * factor, 2 * (a * seed)[0, :, 2]]
    assert_all_close(backward(f, a, v)(a, v, seed), expected)


def double_until_100(x):
    return pd.while_loop(lambda x: x < 100, lambda x: x * 2, x)


def square_until_100(x):
    return pd.while_loop(lambda x: x < 100, lambda x: x * x + 1, x)


def test_two_calls_share_no_saved_state():
    # From 2 the values are 5, 26 and 677. From 1 there is one more trip, which doubles the slope.
    slope = 4 * 10 * 52

    def f(a, b):
        return 2 * square_until_100(a) + square_until_100(b)

    function = backward(f, f64, f64)
    expected = {(2.0, 1.0): (2031, 2 * slope, 2 * slope), (1.0, 2.0): (2031, 4 * slope, slope)}
    calls = list(expected) * 100
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda pair: function(*pair, 1.0), calls))
    assert results == [expected[pair] for pair in calls]


def test_the_trip_count_is_known_only_at_run_time():
    function = backward(double_until_100, f64)
    assert [function(x, 1.0) for x in (1.0, 30.0, 500.0)] == [(128, 128), (120, 4), (500, 1)]


def test_cost_follows_the_trips_taken_and_not_a_bound():
    def f(x):
        return pd.while_loop(
            lambda i, x: (i < 10**18) & (x < 5), lambda i, x: (i + 1, x * x), (0, x)
        )

    assert backward(f, f64)(3.0, 1.0) == (1, 9, 6)


def test_the_branch_not_taken_never_contributes():
    def f(b):
        return pd.cond(b > 0, lambda: b * np.nan, lambda: b * 3) + pd.cond(
            b > 0, lambda: pd.sqrt(b), lambda: 1.0
        )

    assert backward(f, f64)(-1.0, 1.0) == (-2, 3)


def test_only_some_operands_are_active():
    def f(x, y):
        return pd.fori_loop(0, x.shape[0], lambda i, z: z.at[i].set(x[i] * y[i]), pd.zeros_like(x))

    x, y, seed = (normal(7, seed=i) for i in range(3))
    function = backward(f, f64[None], f64[None], wrt="y")
    assert_all_close(function(x, y, seed), [x * y, x * seed])


def test_a_linear_stencil_saves_no_state():
    def step(i, u):
        return u.at[1:-1].set(0.25 * u[:-2] + 0.5 * u[1:-1] + 0.25 * u[2:])

    program = pyir.vjp(pyir.trace(lambda u, n: pd.fori_loop(0, n, step, u), f64[20], i64))
    assert "pd_cf.tuple_push" not in program.op_counts()
    matrix = np.eye(20)
    matrix[1:-1] = 0.25 * matrix[:-2] + 0.5 * matrix[1:-1] + 0.25 * matrix[2:]
    whole, u, seed = np.linalg.matrix_power(matrix, 500), normal(20), normal(20, seed=1)
    assert_all_close(pyir.compile(program)(u, 500, seed), [whole @ u, seed @ whole])


def test_carries_that_share_an_init_or_yield_an_outer_value_stay_distinct():
    def f(x, w, n):
        return pd.fori_loop(0, n, lambda i, pair: (pair[1] + 1, w), (x, x))

    function = backward(f, f64, f64, i64)
    assert function(2.0, 7.0, 0, 1.0, 10.0) == (2, 2, 11, 0)
    assert function(2.0, 7.0, 1, 1.0, 10.0) == (3, 7, 1, 10)
    assert function(2.0, 7.0, 2, 1.0, 10.0) == (8, 7, 0, 11)


def test_a_carry_that_changes_shape():
    def f(x, n):
        return pd.fori_loop(0, n, lambda i, y: pd.concat([y, pd.sin(y[-2:]) * x]), x)

    check_gradients(f, normal(2), 3, order=2)
