"""A value on which no result of a run depends adds nothing to a gradient, though it be NaN.

`root(x)` is NaN below zero, and so is its slope. Expected values are worked out by hand.
"""

import numpy as np
from support import assert_all_close, backward, normal

import pyir
from pyir import f64, i64, pd

root = pd.sqrt


@pyir.custom_vjp
def custom_root(x):
    return root(x)


custom_root.defvjp(lambda x: (root(x), root(x)), lambda y, dy: (dy / (2 * y),))


def before_a_branch(x, n, root=root):
    y = root(x)
    return pd.cond(x > 0, lambda: y, lambda: 3 * x)


def out_of_a_branch(x, n):
    y = pd.cond(n > 0, lambda: root(x), lambda: x)
    return pd.cond(x > 0, lambda: y, lambda: 3 * x)


def out_of_a_loop(x, n):
    y = pd.fori_loop(0, n, lambda i, y: y + root(x) / n, 0 * x)
    return pd.cond(x > 0, lambda: y, lambda: 3 * x)


def an_overwritten_carry(x, n):
    return pd.fori_loop(0, pd.where(x > 0, 0, n), lambda i, y: 3 * x, root(x))


def an_earlier_trip(x, n):
    def trip(i, y):
        return pd.cond((i == n - 1) & (x < 0), lambda: 3 * x, lambda: y * 1)

    return pd.fori_loop(0, n, trip, root(x))


def zero_trips(x, n):
    y = root(x)
    return pd.fori_loop(0, pd.where(x > 0, n, 0), lambda i, z: y, 3 * x)


def a_branch_in_a_loop_in_a_loop(x, n):
    y = root(x)

    def inner(j, z):
        return pd.cond((x > 0) & (j == 1), lambda: y, lambda: z)

    return pd.fori_loop(0, n, lambda i, z: pd.fori_loop(0, i, inner, z), 3 * x)


def an_unread_item(x, n):
    items = pd.array_write(pd.array_write(pd.create_array("float64"), 3 * x), root(x))
    return pd.array_read(items, (x > 0).astype("int64"))


def unread_items_of_a_loop(x, n):
    first = pd.array_write(pd.create_array("float64"), 3 * x)
    items = pd.fori_loop(0, n, lambda i, items: pd.array_write(items, root(x + i)), first)
    return pd.array_read(items, (x > 0).astype("int64"))


def an_unused_pop(x, n):
    _, inlet, outlet = pd.cf.stack_create()
    pd.cf.tuple_push(inlet, [root(x), 3 * x])
    y, z = pd.cf.tuple_pop(outlet, like=[x, x])
    return pd.cond(x > 0, lambda: y, lambda: z)


def a_tuple_that_is_never_popped(x, n):
    _, inlet, outlet = pd.cf.stack_create()
    pd.cf.tuple_push(inlet, [root(x)])
    return pd.cond(x > 0, lambda: pd.cf.tuple_pop(outlet, like=[x])[0], lambda: 3 * x)


def a_custom_gradient(x, n):
    return before_a_branch(x, n, custom_root)


def a_gradient_in_a_loop(x, n):
    def integral(x):
        y = x * root(x) / 1.5
        return pd.cond(x > 0, lambda: y, lambda: 1.5 * x * x)

    return pd.fori_loop(0, n, lambda i, y: y + pyir.grad(integral)(x) / n, 0 * x)


# Each gives the root of a positive x, and three times a negative one.
WITH_STACKS = [an_unused_pop, a_tuple_that_is_never_popped, a_gradient_in_a_loop]
WITH_LOOPS = [
    *(out_of_a_loop, an_overwritten_carry, an_earlier_trip, zero_trips),
    *(a_branch_in_a_loop_in_a_loop, unread_items_of_a_loop),
]
CASES = [before_a_branch, out_of_a_branch, an_unread_item, a_custom_gradient]
CASES += WITH_STACKS + WITH_LOOPS
DERIVATIVES = {4.0: [2, 1 / 4, -1 / 32, 3 / 256], -9.0: [-27, 3, 0, 0]}


def side_by_side(cases):
    return pyir.trace(
        lambda x, n: pd.stack([f(x[i], n) for i, f in enumerate(cases)]), f64[len(cases)], i64
    )


def check(program, count, order, **options):
    """The cotangents of each order pick the last result of the one before."""
    function, ones = pyir.compile(program, **options), np.ones(count)
    picks = [ones * (i == last) for last in range(order) for i in range(last + 1)]
    for x, expected in DERIVATIVES.items():
        results = function(x * ones, 3, *picks)
        assert_all_close(results, [y * ones for y in expected[: order + 1]])


def test_first_and_second_derivatives():
    check(pyir.vjp(pyir.vjp(side_by_side(CASES), "x"), "x"), len(CASES), 2)


def test_the_hosted_form():
    check(pyir.vjp(side_by_side(CASES), "x"), len(CASES), 1, resident=False)


def test_third_derivatives():
    program = side_by_side(cases := [before_a_branch, an_earlier_trip, unread_items_of_a_loop])
    for _ in range(3):
        program = pyir.vjp(program, "x")
    check(program, len(cases), 3)


def test_with_checkpoints():
    check(pyir.vjp(side_by_side(WITH_LOOPS), "x", checkpoint=True), len(WITH_LOOPS), 1)


def test_a_nan_on_which_a_result_depends_is_kept():
    def f(x, n):
        y = root(x)
        return pd.fori_loop(0, n, lambda i, z: pd.cond(i == 1, lambda: z + 0 * y, lambda: z), x)

    function = backward(f, f64, i64)
    assert function(-1.0, 1, 1.0) == (-1, 1)
    assert np.isnan(function(-1.0, 3, 1.0)).all()


def test_a_rejected_trip_adds_no_rows_to_a_batch_of_products():
    def f(xs, w):
        def trip(t, total):
            y = (xs[t] @ w).sum()
            return pd.cond(pd.isfinite(y), lambda: total + y, lambda: total)

        return pd.fori_loop(0, xs.shape[0], trip, 0.0)

    xs, w = normal(130, 2, 32), normal(32, 32)
    xs[::7, 0, 0], xs[3::11, 1, 5] = np.nan, np.inf
    function = backward(f, f64[None, 2, 32], w, wrt="w")
    for count in (0, 1, 30, 130):
        rows = xs[:count][np.isfinite(xs[:count]).all((1, 2))].sum((0, 1))
        expected = [(rows @ w).sum(), np.outer(rows, np.ones(32))]
        assert_all_close(function(xs[:count], w, 1.0), expected)


def test_a_recurrence_needs_no_branch():
    def f(h, c, w, n):
        def trip(i, state):
            c = state[1] + pd.tanh(state[0] @ w)
            return pd.tanh(c), c

        return pd.fori_loop(0, n, trip, (h, c))[0]

    program = pyir.vjp(pyir.trace(f, f64[2, 2], f64[2, 2], f64[2, 2], i64))
    assert "pd.if" not in program.op_counts()


def test_the_code_grows_linearly_with_the_nesting():
    def nest(x, depth):
        y = pd.sin(pd.exp(root(x)))
        if not depth:
            return y
        return pd.while_loop(
            lambda z: z < 9, lambda z: pd.cond(z > 0, lambda: nest(y, depth - 1), lambda: z), x
        )

    counts = [pyir.vjp(pyir.trace(lambda x, n=n: nest(x, n), f64)).op_counts() for n in (1, 2, 3)]
    assert np.diff([count["pd.if"] for count in counts], 2) == 0
