"""Pools, scatters and counts mean by their defaults what Paddle's API does, at any magnitude."""

import numpy as np
import paddle
import paddle.nn.functional as F
from support import assert_all_close, normal

import pyir
from pyir import pd


def test_defaults():
    x, volume, rows = normal(1, 2, 6, 8), normal(1, 2, 4, 4, 6), normal(3, 4)
    index, labels = np.array([[2]]), np.array([5, 2, 5, 9])

    def in_pyir(x, volume, rows, index, labels):
        return [
            pd.pool2d(x, [2, 3]),
            pd.pool3d(volume, [2, 2, 3]),
            pd.lp_pool2d(x, [3, 2], norm_type=2),
            pd.unpool(*pd.max_pool2d_with_index(x, [2, 2]), ksize=[2, 2]),
            pd.unpool3d(*pd.max_pool3d_with_index(volume, [2, 2, 2]), [2, 2, 2]),
            pd.put_along_axis(rows, index, 0.1, 0),
            pd.put_along_axis(rows, index, rows[:, :1], 1, "add"),
            pd.unique(labels)[0],
        ]

    def in_paddle(x, volume, rows, index, labels):
        return [
            F.max_pool2d(x, [2, 3]),
            F.max_pool3d(volume, [2, 2, 3]),
            F.lp_pool2d(x, 2, [3, 2]),
            F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2),
            F.max_unpool3d(*F.max_pool3d(volume, 2, return_mask=True), 2),
            paddle.put_along_axis(rows, index, paddle.to_tensor(0.1, "float64"), 0),
            paddle.put_along_axis(rows, index, rows[:, :1], 1, "add"),
            paddle.unique(labels),
        ]

    arguments = x, volume, rows, index, labels
    expected = [y.numpy() for y in in_paddle(*map(paddle.to_tensor, arguments))]
    found = pyir.jit(in_pyir, threads=1)(*arguments)
    assert_all_close(found, expected, tolerance=1e-6)
    assert (found[5][2] == 0.1).all()


def test_the_product_of_booleans_is_logical():
    b = normal(9, 5) > 0.5
    assert_all_close(pyir.jit(lambda b: (b @ b.T, b @ b[0]))(b), [b @ b.T, b @ b[0]])


def test_a_norm_of_windows_neither_overflows_nor_underflows():
    scales = np.float32([1e-30, 0, 1, 1e30])[:, None, None]
    x = np.float32([[[3, 0], [0, -4]]]) * scales

    def norms(x):
        whole = pd.lp_pool2d(x[None], [2, 2], norm_type=2)
        return whole, pd.lp_pool2d(x[None], [2, 1], norm_type=2, adaptive=True)

    function = pyir.compile(pyir.vjp(pyir.trace(norms, x)), threads=1)
    whole, rows, dx = function(x, np.ones((1, 4, 1, 1), "f"), np.zeros((1, 4, 2, 1), "f"))
    np.testing.assert_allclose(whole[0], 5 * scales, rtol=1e-6)
    np.testing.assert_allclose(rows[0], [[3], [4]] * scales, rtol=1e-6)
    np.testing.assert_allclose(dx, [[0.6, 0], [0, -0.8]] * np.sign(scales), rtol=1e-6)
