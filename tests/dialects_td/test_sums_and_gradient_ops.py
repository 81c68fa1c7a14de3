"""Selected rows, sums, and the ops that have gradient ops of their own. NumPy is the reference."""

import itertools

import numpy as np
import pytest
from support import assert_all_close, backward, compiled, normal

import pyir
from pyir import f64, i64, pd
from pyir.testing import check_gradients

ROWS = np.array([4, 1, 4])


def scattered(values, rows=ROWS):
    dense = np.zeros((6, values.shape[1]))
    np.add.at(dense, rows, values)
    return dense


@pytest.mark.parametrize("name", ["add_n", "add_n_", "add_n_with_kernel"])
def test_sums_of_any_mix_of_dense_and_selected_rows(name):
    add = getattr(pd, name)

    def build(x, values, rows):
        def sparse(factor):
            return pd.prim.selected_rows(rows, values * factor, 6)

        only_sparse = add([sparse(1), sparse(2)])
        return (
            add([x * 1, x * x]),
            add([x * 1, sparse(1), x, only_sparse]),
            pd.prim.to_dense(only_sparse),
            pd.get_tensor_from_selected_rows(only_sparse),
        )

    x, values = normal(6, 2), normal(3, 2)
    expected = [x + x * x, 2 * x + 4 * scattered(values), 3 * scattered(values)]
    program = pyir.parse(str(pyir.trace(build, f64[6, 2], f64[None, 2], i64[None])))
    results = pyir.compile(program)(x, values, ROWS)
    assert_all_close(results, [*expected, np.concatenate([values, 2 * values])])
    check_gradients(program, x, values, ROWS)


def test_add_n_in_place_overwrites_its_first_input():
    def build(x):
        first = x * 2
        pd.add_n_([first, x])
        return first

    assert backward(build, f64)(1.0, 1.0) == (3, 3)


def test_a_sparse_gradient_meets_dense_ones_also_in_a_loop():
    def build(table, rows):
        def look_up(ids):
            return pd.embedding(ids, table, padding_idx=1, sparse=True).sum()

        return (
            look_up(rows)
            + table[0].sum()
            + pd.fori_loop(0, 3, lambda i, y: y + look_up(rows[i:]), 0.0)
        )

    _, gradient = backward(build, f64[6, 2], i64[3])(normal(6, 2), ROWS, 1.0)
    assert_all_close([gradient], [np.outer([1.0, 0, 0, 0, 6, 0], [1, 1])])


def test_split_and_expand_with_their_gradient_ops():
    def build(x):
        first, _, last = pd.split(x, [1, -1, 2], 1)
        wide = pd.expand(first, [2, -1, 4])
        return wide, pd.split_grad([last, first], 1), pd.expand_grad(first, wide, [2, -1, 4])

    x = normal(3, 5)
    expected = [np.broadcast_to(x[:, :1], (2, 3, 4)), x[:, [3, 4, 0]], 8 * x[:, :1]]
    assert_all_close(compiled(build, f64[None, 5])(x), expected)
    check_gradients(lambda x: [pd.sin(y) for y in build(x)], x, order=2)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


ACTIVATIONS = {"none": lambda x: x, "relu": lambda x: np.maximum(x, 0), "gelu": gelu}
FLAGS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_fused_gemm_epilogue(activation):
    def build(x, y, bias):
        return [
            pd.fused_gemm_epilogue(x.T if a else x, y.T if b else y, bias, a, b, activation)[0]
            for a, b in FLAGS
        ] + [pd.fused_gemm_epilogue(x[None], y, bias, activation=activation)[0][0]]

    x, y, bias = normal(4, 3), normal(3, 5), normal(5)
    expected = [ACTIVATIONS[activation](x @ y + bias)] * 5
    assert_all_close(compiled(build, x, y, bias)(x, y, bias), expected)
    check_gradients(build, x, y, bias)


@pytest.mark.parametrize("activation", ["relu", "gelu"])
def test_fused_gemm_epilogue_grad_goes_through_the_activation_before_x(activation):
    def build(x, y, before, dout):
        return pd.fused_gemm_epilogue_grad(x, y, before, dout, activation_grad=f"{activation}_grad")

    function, before, y, dout = ACTIVATIONS[activation], normal(4, 3), normal(3, 5), normal(4, 5)
    x, slope = function(before), (function(before + 1e-6) - function(before - 1e-6)) / 2e-6
    expected = [dout @ y.T * slope, x.T @ dout, dout.sum(0)]
    results = compiled(build, x, y, before, dout)(x, y, before, dout)
    assert_all_close(results, expected, tolerance=1e-8)


def test_forward_only_ops_and_remainder():
    names = ["equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"]

    def build(x, y):
        overwritten = [x * 1 for _ in names]
        for name, target in zip(names, overwritten, strict=True):
            getattr(pd, f"{name}_")(target, y)
        pure = [getattr(pd, name)(x, y) for name in names]
        return x // y, x % y, pd.shape(x), *pure, *overwritten

    x, y, ones = np.array([7.0, -7, 2, 1]), np.array([2.0, 2, 2, -3]), np.ones(4)
    compared = [x == y, x != y, x < y, x <= y, x > y, x >= y]
    expected = [x // y, x % y, np.int32([4]), *compared, *compared, ones, -(x // y)]
    assert_all_close(backward(build, f64[None], f64[None])(x, y, ones, ones), expected)
