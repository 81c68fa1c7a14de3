"""Axes that only a call knows, and what the views refuse."""

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, foreign, normal

import pyir
from pyir import f32, f64, i64, pd

X = normal(2, 3, 4)


def test_each_call_may_name_other_axes():
    def f(x, a, b):
        raised = pd.unsqueeze(x, [a])
        return pd.sum(x, [a, b]), pd.cumsum(x, a), raised, pd.squeeze(raised, [a])

    function = compiled(f, f64[None, 3, 4], i64, i64)
    for a, b in [(0, 1), (2, 0), (-2, -1), (-3, 2)]:
        assert_all_close(function(X, a, b), [X.sum((a, b)), X.cumsum(a), np.expand_dims(X, a), X])
    for a, b in [(3, 0), (0, -4), (1, -2)]:
        with pytest.raises(pyir.Error, match="out of range"):
            function(X, a, b)


def test_only_the_axes_that_fit_the_shapes_are_taken():
    function = compiled(
        lambda x, y, a, b: (pd.concat([x, y], a), pd.squeeze(y, [b])),
        f64[2, 3],
        f64[2, 1],
        i64,
        i64,
    )
    x, y = X[:, :, 0], X[:, :1, 1]
    assert_all_close(function(x, y, 1, -1), [np.hstack([x, y]), y[:, 0]])
    with pytest.raises(pyir.Error, match=r"axes \[0\] are .* unfit for the shapes"):
        function(x, y, 0, 1)
    with pytest.raises(pyir.Error, match=r"extent 1 in \[2, 1\]"):
        function(x, y, 1, 0)


def test_the_counter_of_a_loop_may_be_the_axis():
    def f(x):
        return pd.fori_loop(0, 3, lambda i, x: pd.cumsum(x, i), x)

    def summed(x):
        return x.cumsum(0).cumsum(1).cumsum(2)

    wanted = [summed(X), np.flip(summed(np.flip(X)))]
    assert_all_close(backward(f, f64[2, 3, 4])(X, X), wanted, normwise=True)


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda x: pd.as_strided(x, [3], [3]), "out of range: 6 for the extent 6"),
        (lambda x: pd.as_strided(x, [3], [-1], 4), "out of range: -1"),
        (lambda x: pd.as_strided(x, [3], [1], 2), "within an element"),
        (lambda x: pd.view_dtype(x, "int64"), "12 bytes"),
        (lambda x: pd.view_dtype(x, "float16"), "have no gradient"),
        (lambda x: pd.view_slice(x, 1, 3), "out of range"),
        (lambda x: pd.index_select_strided(x, -3), "out of range: -3"),
        (lambda x: pd.reduce_as(x, x[:, 0]), r"does not reduce to \[2\]"),
        (lambda x: pd.shard_index(x.astype("int64"), 4, 2, 2), "no shard 2"),
    ],
)
def test_refusals(build, reason):
    with pytest.raises(pyir.Error, match=reason):
        pyir.vjp(pyir.trace(build, f32[2, 3]))


def test_an_index_outside_all_shards_is_an_error():
    function = compiled(lambda x: pd.shard_index(x, 4, 2, 0), i64[2, 1])
    with pytest.raises(pyir.Error, match="out of range: 4 for the extent 4"):
        function(np.int64([[1], [4]]))


def test_paddle_runs_what_its_own_kernels_would_not(tmp_path):
    def f(x, axis):
        tail = pd.gammaincc(1.0, x * x)
        views = pd.as_strided(x, [2], [5], 8), pd.index_select_strided(x, 1, 1)
        return *views, pd.max_with_index(x, 1)[0], pd.sum(x, [axis]), tail

    x = X[0]
    pyir.vjp(pyir.trace(f, f64[3, 4], i64)).save(tmp_path / "model.json")
    wanted = [x.flat[[1, 6]], x[:, 1], x.max(1), x.sum(0), np.exp(-x * x)]
    seeds = [*map(np.zeros_like, wanted[:-1]), np.ones_like(x)]
    found = foreign.load_with_paddle(tmp_path / "model.json")(x, np.array(0), *seeds)
    assert_all_close(found, [*wanted, -2 * x * wanted[-1]])
