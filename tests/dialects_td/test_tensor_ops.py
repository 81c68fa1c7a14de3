"""What the op tables cannot say: refusals, and sizes that change between calls."""

import numpy as np
import pytest
from support import compiled, normal

import pyir
from pyir import pd

MATRIX = pyir.TensorSpec("x", np.dtype("float32"), (3, 4))
FLOATS = pyir.TensorSpec("x", np.dtype("float32"), (None,))
INTEGERS = pyir.TensorSpec("i", np.dtype("int64"), (None,))
INTEGER = pyir.TensorSpec("", np.dtype("int64"), ())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: pd.einsum([x, x], "ij,jk->ik"), "do not broadcast"),
        (lambda x: pd.einsum([x], "ijk"), "does not fit an operand of rank 2"),
        (lambda x: pd.einsum([x], "ij->ii"), "used once"),
        (lambda x: pd.einsum([x], "ij->k"), "must be an operand's"),
        (lambda x: pd.einsum([x], "i,j"), "needs 2 operands"),
        (lambda x: pd.einsum([x], "i.j"), "only letters"),
        (lambda x: pd.diagonal(x, 0, 1, -1), "two different axes"),
        (lambda x: pd.kthvalue(x, 5), "k must be from 1"),
        (lambda x: pd.topk(x, 5), "k is larger"),
        (lambda x: pd.roll(x, [1, 2], [0]), "shifts must have 1 entries"),
        (lambda x: pd.unstack(x, 0, 4), "num must be the extent"),
        (lambda x: pd.cross(x, x, 1), "must have extent 3"),
        (lambda x: pd.put_along_axis(x, [[0]], x, 0, "xor"), "reduce must be"),
        (lambda x: pd.histogram(x, min=2, max=1), "min must not be above max"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(pyir.Error, match=message):
        pyir.trace(build, MATRIX)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda i: pd.bincount(i), "out of range"),
        (lambda i: pd.repeat_interleave_with_tensor_index(i, i), "must not be negative"),
        (lambda i: pd.index_add(i, i * 9, i), "out of range"),
        (lambda i: (*pd.assert_op((i > 0).all()), i), "assertion"),
    ],
)
def test_bad_data_is_refused(build, message):
    with pytest.raises(pyir.Error, match=message):
        compiled(build, INTEGERS)(np.int64([1, -1]))


def test_a_slice_takes_any_bounds_at_run_time():
    function = compiled(
        lambda x, *bounds: pd.strided_slice(x, *bounds, [0]), FLOATS, INTEGER, INTEGER, INTEGER
    )
    for x in (normal(n, dtype=np.float32) for n in (0, 1, 4)):
        for start, end, step in np.ndindex(13, 13, 4):
            bounds = start - 6, end - 6, (-3, -1, 1, 2)[step]
            (found,) = function(x, *map(np.int64, bounds))
            np.testing.assert_array_equal(found, x[slice(*bounds)], f"{len(x)} {bounds}")
    with pytest.raises(pyir.Error, match="step must not be 0"):
        function(x, *np.int64([0, 1, 0]))


def test_orders_and_counts_at_every_length():
    def build(x, k):
        distinct, *counts = pd.unique(x, is_sorted=True)
        smallest = pd.topk(x, k, largest=False)[1]
        return (
            pd.topk(x, k)[1],
            smallest,
            distinct,
            *counts,
            pd.searchsorted(distinct, x),
            x.roll(3),
        )

    function = compiled(build, FLOATS, INTEGER)
    for n in (0, 1, 2, 31, 32, 33, 100, 5000):
        x, k = np.round(normal(n, dtype=np.float32) * 9), min(n, 7)
        distinct, first, inverse, counts = np.unique(x, True, True, True)
        orders = [np.argsort(keys, kind="stable")[:k] for keys in (-x, x)]
        expected = [*orders, distinct, first, inverse, counts, inverse, np.roll(x, 3)]
        for found, wanted in zip(function(x, np.int64(k)), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, f"length {n}")


@pytest.mark.parametrize(("indices", "updates"), [(3, None), (None, 3), (1, None), (None, 1)])
def test_a_scatter_whose_count_is_static_in_one_operand(indices, updates):
    count = indices or updates
    x, index, rows = normal(5, 4), np.array([4, 0, 4])[:count], normal(count, 4, seed=1)
    specs = pyir.f64[5, 4], pyir.i64[indices], pyir.f64[updates, 4]
    (found,) = compiled(lambda x, i, rows: pd.index_add(x, i, rows, 0), *specs)(x, index, rows)
    np.add.at(x, index, rows)
    np.testing.assert_allclose(found, x)
