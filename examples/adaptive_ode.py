"""Differentiate through an ODE solver that chooses its own steps, and fit a parameter with that.

The equation is logistic growth, whose exact solution checks both the value and the gradient.
"""

import numpy as np

import pyir
from pyir import pd


def solve(f, y, end, tolerance=1e-9):
    """The 3(2) pair of Bogacki and Shampine. A step that errs too much is tried again, shorter."""

    def step(t, h, y, tries):
        h = pd.minimum(h, end - t)
        k1 = f(y)
        k2 = f(y + h / 2 * k1)
        k3 = f(y + 3 * h / 4 * k2)
        new = y + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
        # The gradient is that of the solution, and not of the choice of steps.
        error = pd.detach(abs(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * f(new)) / 72).max())
        t, y = pd.cond(error <= tolerance, lambda: (t + h, new), lambda: (t, y))
        factor = 0.9 * (tolerance / (error + 1e-30)) ** (1 / 3)
        return t, h * factor.maximum(0.2).minimum(4), y, tries + 1

    _, _, y, tries = pd.while_loop(lambda t, *_: t < end, step, (0.0, 0.1, y, 0))
    return y, tries


def exact(rate, start, end):
    return start / (start + (1 - start) * np.exp(-rate * end))


START, END = np.array([0.01, 0.1, 0.5]), 3.0
OBSERVED = exact(1.7, START, END)


def loss(rate):
    y, tries = solve(lambda y: rate * y * (1 - y), pd.to_tensor(START), END)
    return ((y - OBSERVED) ** 2).sum(), tries


loss_and_slope = pyir.jit(pyir.value_and_grad(loss, has_aux=True))

rate = 1.0
print("    rate  steps       loss      slope      exact")
for _ in range(6):
    (value, tries), slope = loss_and_slope(rate)
    y = exact(rate, START, END)
    wanted = (2 * (y - OBSERVED) * END * y * (1 - y)).sum()
    print(f"{rate:8.5f} {tries:6} {value:10.2e} {slope:10.6f} {wanted:10.6f}")
    assert abs(slope - wanted) < 1e-6
    rate -= float(slope)
assert abs(rate - 1.7) < 1e-4
