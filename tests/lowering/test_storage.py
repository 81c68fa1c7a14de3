"""Stacks and arrays in both forms and in the export, beside Python's lists."""

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, exchange, normal

import pyir
from pyir import f64, i64, pd

FORMS = pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])
WRITE, APPEND, POP, SAVE, RESTORE, REPEAT = range(6)


def interpreter(is_ragged):
    """Runs a script of rows (action, index, size), and returns the items end to end."""

    def run(x, script):
        _, inlet, outlet = pd.cf.stack_create()

        def trip(t, items):
            action, i, size = (script[t, column] for column in range(3))
            item = (x[:size] if is_ragged else x) + t.astype("float64")

            def save():
                pd.cf.tuple_push(inlet, [items, item])
                return pd.array_write(items, item, 0)

            def restore():
                return pd.array_write(*pd.cf.tuple_pop(outlet, like=[items, item]))

            actions = {
                WRITE: lambda: pd.array_write(items, item, i),
                APPEND: lambda: pd.array_write(items, item),
                POP: lambda: pd.array_pop(items)[0],
                SAVE: save,
                RESTORE: restore,
            }

            def choose(code):
                if code == REPEAT:
                    return pd.array_write(items, pd.array_read(items, i))
                return pd.cond(action == code, actions[code], lambda: choose(code + 1))

            return choose(WRITE)

        first = pd.array_write(pd.create_array("float64"), x[: script[0, 2]] if is_ragged else x)
        return pd.array_to_tensor(pd.fori_loop(0, script.shape[0], trip, first))[0]

    return run


def random_script(random, x, is_ragged, length):
    """A script, and what it gives with lists."""
    rows, items, saved = [], [], []
    while len(rows) < length:
        action, size = random.integers(6), random.integers(len(x) + 1)
        part = x[:size] if is_ragged else x
        items = items if rows else [part]
        item, i = part + len(rows), random.integers(len(items))
        if (action == POP and len(items) == 1) or (action == RESTORE and not saved):
            continue
        if action == WRITE:
            items[i] = item
        elif action == POP:
            items.pop()
        elif action == SAVE:
            saved.append([*items, item])
            items[0] = item
        elif action == RESTORE:
            items = saved.pop()
        else:
            items.append(item if action == APPEND else items[i])
        rows.append((action, i, size))
    return np.array(rows), np.concatenate(items)


@FORMS
@pytest.mark.parametrize("is_ragged", [False, True], ids=["even", "ragged"])
def test_arrays_are_written_popped_and_kept_on_a_stack(is_ragged, resident):
    spec = f64[None] if is_ragged else f64[3]
    function = compiled(interpreter(is_ragged), spec, i64[None, 3], resident=resident)
    assert (function._manifest.resident is not None) == resident
    random = np.random.default_rng(0)
    for length, width in [(1, 3), (300, 7), (20, 5000), (300, 40), (5, 0)]:
        x = normal(width if is_ragged else 3)
        script, expected = random_script(random, x, is_ragged, length)
        np.testing.assert_array_equal(function(x, script)[0], expected)


def test_the_export_stores_them_alike(tmp_path):
    random, x = np.random.default_rng(0), normal(40)
    script, expected = random_script(random, x, True, 60)
    program = pyir.trace(interpreter(True), f64[None], i64[None, 3])
    ((found,),) = exchange.run_exported(tmp_path, program, [[x, script]])
    np.testing.assert_array_equal(found, expected)


@FORMS
def test_what_was_pushed_does_not_see_an_update_in_place(resident):
    def f(x, n):
        _, inlet, outlet = pd.cf.stack_create()

        def push(i, y):
            pd.cf.tuple_push(inlet, [y])
            return y.at[i].set(0.0)

        last = pd.fori_loop(0, n, push, x)
        return pd.fori_loop(0, n, lambda i, y: y + pd.cf.tuple_pop(outlet, like=[x])[0], last)

    x = normal(200)
    assert_all_close(compiled(f, f64[None], i64, resident=resident)(x, 200), [x * np.r_[1:201]])


def held_bytes(function):
    return sum(block.nbytes for block in function._runner._blocks.values())


def test_small_items_are_stored_densely():
    def leapfrog(q, p, n):
        def step(i, state):
            q, p, qs, ps = state
            p = p - 0.005 * q
            q = q + 0.01 * p
            p = p - 0.005 * q
            return q, p, pd.array_write(qs, q), pd.array_write(ps, p)

        *_, qs, ps = pd.fori_loop(0, n, step, (q, p, *map(pd.create_array, ["float64"] * 2)))
        qs, ps = (pd.array_to_tensor(items, 0, True)[0] for items in (qs, ps))
        return (qs * qs).sum() + (ps * ps).sum()

    function, trips = backward(leapfrog, f64, f64, i64, threads=1), 100_000
    for _ in range(4):
        total, dq, dp = function(0.6, 0.8, trips, 1.0)
    # The energy is kept, and is a quadratic form of the start.
    assert (total, dq, dp) == pytest.approx((trips, 1.2 * trips, 1.6 * trips), rel=1e-4)
    assert held_bytes(function) < 300 * trips


def test_an_item_that_keeps_growing_wastes_little():
    def f(x, n):
        def trip(i, items):
            return pd.array_write(items, x[: i + 1], i % 2)

        return pd.array_read(pd.fori_loop(0, n, trip, pd.create_array("float64")), 1)

    function, x = compiled(f, f64[None], i64, threads=1), normal(20_000)
    np.testing.assert_array_equal(function(x, len(x))[0], x)
    assert held_bytes(function) < 20 * x.nbytes
