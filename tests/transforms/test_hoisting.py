"""Work that leaves a loop must not be seen to have run if the loop takes no trip."""

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, normal

import pyir
from pyir import f32, f64, i64, pd


@pytest.mark.parametrize("resident", [True, False])
def test_an_invariant_that_fails(resident):
    def f(a, b, i, trips):
        terms = [
            lambda: (a // b).sum(),
            lambda: a[0] % b[0] + pd.divide(a[0], b[1]),
            lambda: a[i],
            lambda: pd.gather(a, i[None]).sum(),
            lambda: pd.ones([i], "int64").sum(),
        ]
        return [
            pd.fori_loop(0, trips[k], lambda _, y, f=f: y + f(), 0) for k, f in enumerate(terms)
        ]

    function = compiled(f, i64[40], i64[40], i64, i64[5], resident=resident)
    a, none = np.full(40, np.iinfo(np.int64).min), np.zeros(5, np.int64)
    assert function(a, 0 * a, -99, none) == function(a, 0 * a - 1, 2**60, none) == (0,) * 5
    for trips in np.eye(5, dtype=np.int64):
        with pytest.raises(pyir.ExecutionError):
            function(a, 0 * a, -99, trips)


@pytest.mark.parametrize("resident", [True, False])
def test_an_invariant_that_would_exhaust_the_memory(resident):
    def f(x, n):
        def trip(i, y):
            return pd.tanh(x[:, None] * x[None, :]) @ y

        return pd.fori_loop(0, n, trip, x)

    function, x = backward(f, f64[None], i64, resident=resident), normal(2**22)
    assert_all_close(function(x, 0, x), [x, x])
    x, seed = x[:5], normal(5)
    matrix = np.tanh(np.outer(x, x))
    inner = np.outer(seed, x) * (1 - matrix**2)
    assert_all_close(function(x, 1, seed), [matrix @ x, seed @ matrix + (inner + inner.T) @ x])


def test_an_invariant_nan():
    def f(x, w, n):
        return pd.fori_loop(0, n, lambda i, y: y @ pd.log(w), x)

    x, w = np.ones((1, 32), np.float32), -np.ones((32, 32), np.float32)
    function = backward(f, f32[1, 32], f32[32, 32], i64, check_nan=True)
    assert_all_close(function(x, w, 0, x), [x, x, 0 * w])
    with pytest.raises(pyir.ExecutionError, match=r"pd\.log"):
        function(x, w, 1, x)
