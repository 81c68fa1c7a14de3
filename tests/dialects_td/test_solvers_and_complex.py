"""The failures of solvers and of transforms, and their gradients of the second order."""

import numpy as np
import pytest
from support import DEVICE, assert_close, compiled, normal

import pyir
from pyir import pd


def test_singular_and_indefinite_matrices_are_errors():
    def factorise(a, b):
        return pd.inverse(a), pd.cholesky(b)

    good = np.stack([np.eye(2)] * 2)
    function = compiled(factorise, good, good, device=DEVICE)
    with pytest.raises(pyir.Error, match="the matrix is singular"):
        function(np.stack([np.eye(2), [[1, 2], [2, 4]]]), good)
    with pytest.raises(pyir.Error, match="the matrix is not positive definite"):
        function(good, np.stack([np.eye(2), [[1, 2], [2, 1]]]))
    assert_close(function(good * 2, good)[0], good / 2)


def test_the_gradient_of_a_determinant_has_a_gradient():
    """The cofactors of a 2x2 matrix are linear in it."""
    a, direction = normal(2, 2), np.array([[1.0, 2], [3, 4]])

    def curvature(a):
        return pyir.grad(lambda a: (pyir.grad(pd.det)(a) * direction).sum())(a)

    assert_close(compiled(curvature, a, device=DEVICE)(a)[0], [[4.0, -3], [-2, 1]])


def test_one_compile_transforms_every_length():
    spec = pyir.TensorSpec("x", np.dtype(np.float64), (None,))
    function = compiled(lambda x: pd.as_real(pd.fft_r2c(x, [0])), spec, device=DEVICE)
    # A quadratic method would need 10**10 steps for the longest.
    for x in map(normal, [1, 2, 16, 17, 1024, 100_003]):
        assert_close(function(x)[0], np.fft.rfft(x).view(np.float64).reshape(-1, 2), normwise=True)
    with pytest.raises(pyir.Error, match="at least one point"):
        function(normal(0))
