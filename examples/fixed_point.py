"""Differentiate a fixed point implicitly: the backward pass is a second fixed point.

If z = f(a, z), then a cotangent g of z gives u = g + u df/dz, and that of a is u df/da. Nothing is
saved from the iterations, so memory does not grow with their number.
"""

from functools import partial

import numpy as np

import pyir
from pyir import pd


def iterate(step, z):
    def is_moving(old, new):
        return abs(new - old).max() > 1e-13

    return pd.while_loop(is_moving, lambda _, z: (z, step(z)), (z, step(z)))[1]


@partial(pyir.custom_vjp, nondiff_argnums=[0])
def fixed_point(f, a, guess):
    return iterate(partial(f, a), guess)


def forward(f, a, guess):
    z = fixed_point(f, a, guess)
    return z, (a, z)


def backward(f, saved, dz):
    def weighted(a, z, u):
        return (f(a, z) * u).sum()

    u = iterate(lambda u: dz + pyir.grad(weighted, argnums=1)(*saved, u), dz)
    return pyir.grad(weighted)(*saved, u), None


fixed_point.defvjp(forward, backward)


def layer(weights, z):
    return pd.tanh(weights["w"] @ z + weights["b"])


def loss(weights):
    z = fixed_point(layer, weights, pd.zeros_like(weights["b"]))
    return (z * z).sum() / 2, z


random = np.random.default_rng(0)
w, b = random.standard_normal((6, 6)) * 0.15, random.standard_normal(6)
gradient = pyir.grad(loss, has_aux=True)
found, z = gradient({"w": w, "b": b})

# The implicit function theorem, with a linear solver.
slopes = 1 - z * z
of_b = slopes * np.linalg.solve(np.eye(6) - w.T * slopes, z)
np.testing.assert_allclose(z, np.tanh(w @ z + b), atol=1e-12)
np.testing.assert_allclose(found["b"], of_b, atol=1e-10)
np.testing.assert_allclose(found["w"], np.outer(of_b, z), atol=1e-10)

counts = pyir.trace(gradient, {"w": w, "b": b}).op_counts()
assert "pd_cf.tuple_push" not in counts
print(f"z      = {z}\ndL/db  = {found['b']}\nsolved = {of_b}")
print(f"The program has {counts['pd.while']} loops, and no stack.")
