"""Nested control flow: the work grows with the depth, and does not double with each level."""

from collections import Counter

import numpy as np
import pytest
from support import assert_all_close, compiled, normal

import pyir
from pyir import f32, f64, i64, pd
from pyir.dialects_td.core.analysis import Analysis

DEPTH = 32


def branch(inner, x):
    return pd.cond(x.sum() > 0, lambda: inner(x), lambda: -x)


def counted(inner, x):
    return pd.fori_loop(0, 1, lambda i, y: inner(y), x)


def conditional(inner, x):
    return pd.while_loop(lambda go, y: go, lambda go, y: (False, inner(y)), (True, x))[1]


def summed(inner, x):
    """Starts from a number, which takes the dtype and the shape of x."""
    return pd.fori_loop(0, 1, lambda i, total: total + inner(x), 0)


def summed_locally(inner, x):
    """The number takes an extent that exists only inside the enclosing loop."""
    part = x[x > -9]
    return pd.fori_loop(0, 1, lambda i, total: total + inner(part).sum() * part / part, 0.0)


def growing(inner, x):
    return pd.fori_loop(0, 1, lambda i, y: inner(pd.concat([y, y[:1]]))[1:], x)


def collected(inner, x):
    items = pd.fori_loop(0, 1, lambda i, a: pd.array_write(a, inner(x)), pd.create_array())
    return pd.array_read(items, 0)


def nested(levels, depth, innermost):
    if not depth:
        return innermost
    inner = nested(levels, depth - 1, innermost)
    return lambda x: levels[depth % len(levels)](inner, x)


@pytest.mark.parametrize(
    ("levels", "most_calls"),
    [
        ([branch], 1),
        ([counted], 1),
        ([conditional], 1),
        ([branch, counted, conditional], 1),
        ([summed], 2),
        ([growing], 2),
        ([collected], 2),
        ([branch, summed, growing, collected], 6),
    ],
)
def test_the_innermost_function_is_traced_and_analysed_a_few_times(levels, most_calls, monkeypatch):
    calls, visits, visit = [], Counter(), Analysis.block
    monkeypatch.setattr(Analysis, "block", lambda s, b, xs: visits.update([b]) or visit(s, b, xs))
    pyir.trace(nested(levels, DEPTH, lambda x: calls.append(x) or x * 2), f32[None])
    assert len(calls) <= most_calls
    assert max(visits.values()) <= 4


def test_extents_from_inside_a_nest_do_not_double_the_work():
    calls = []
    pyir.trace(nested([summed_locally], 6, lambda x: calls.append(x) or x), f32[3])
    assert len(calls) <= 6**2


def test_a_mixed_nest_and_its_gradient():
    function = nested([branch, summed, counted, collected, conditional], 10, lambda x: x * x)
    x = np.float32([1, 2, 3])
    program = pyir.vjp(pyir.trace(function, f32[None]))
    assert_all_close(pyir.compile(program, threads=1)(x, np.ones_like(x)), [x * x, 2 * x])


def python_loop(start, stop, body, state):
    for i in range(start, stop):
        state = body(i, state)
    return state


def changing_types(loop, concat, x, n):
    def sum_while_growing(i, y):
        total = loop(0, 2, lambda j, total: total + y, 0.0)
        return concat([total, y[:1] * y.shape[0]])

    def shift(i, state):
        a, b, c = loop(0, 3, lambda j, s: (s[0] + x, s[0], s[1]), (0.0, 0.0, 0))
        return state + c[1] + b[0] + a

    def previous(i, state):
        y, _ = loop(0, 2, lambda j, s: (concat([s[0], x]), s[0]), (state, 0.0))
        return y

    def late_growth(i, total):
        _, late = loop(0, 3, lambda j, s: (concat([s[0], x]), s[0]), (x, x))
        return total + loop(0, 2, lambda j, s: s + late, 0.0).sum()

    def widening(i, total):
        return loop(0, 2, lambda j, s: s + total + x, 0) + x[:, None]

    bodies = [(sum_while_growing, x), (shift, 0), (previous, x), (late_growth, 0), (widening, 0)]
    return [loop(0, n, body, init) for body, init in bodies]


def test_inner_carries_follow_the_types_that_outer_ones_take_later():
    x = normal(3, dtype=np.float32)
    function = compiled(
        lambda x, n: changing_types(pd.fori_loop, pd.concat, x, n), f32[3], i64, threads=1
    )
    assert_all_close(function(x, 3), changing_types(python_loop, np.concatenate, x, 3))


def test_tracing_a_body_again_leaves_nothing_behind():
    program = pyir.trace(
        lambda x: pd.fori_loop(0, 2, lambda i, total: total + x * np.ones(40), 0.0), f64[40]
    )
    assert list(program.parameters) == ["constant_0"]
    assert str(program).count("pd.while") == str(program).count("pd_builtin.parameter") == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda i, total: total[None], "one path gives"),
        (lambda i, total: pd.fori_loop(0, 2, lambda j, s: s + pd.ones([2]), 0.0) @ total, "matmul"),
    ],
)
def test_an_error_in_a_body_is_reported(body, message):
    with pytest.raises(pyir.ProgramError, match=message):
        pyir.trace(lambda: pd.fori_loop(0, 2, body, 0.0))


def test_the_deepest_nest_has_a_gradient_and_endless_recursion_is_refused():
    def endless(x):
        return branch(endless, x)

    deepest = pyir.trace(nested([collected], DEPTH, lambda x: x), f32[3])
    assert len(pyir.parse(str(pyir.vjp(deepest))).signature.outputs) == 2
    with pytest.raises(pyir.UnsupportedError, match="nests more than 32"):
        pyir.trace(endless, f32[3])
