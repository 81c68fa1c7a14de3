"""Norms and normalisations over the whole range of their dtype, and the errors of long sums."""

import mpmath
import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import normal

import pyir
from pyir import pd

X, SEED = normal(6), normal(6, seed=1)


def length(x, order=2):
    return (abs(x) ** order).sum() ** (1 / mpmath.mpf(order))


def centred(x):
    return x - x.sum() / len(x)


def standardised(x):
    return centred(x) / length(centred(x)) * len(x) ** 0.5


def batch_norm(x):
    statistics = np.zeros(1, x.dtype), np.ones(1, x.dtype)
    return pd.batch_norm(x[:, None], *statistics, is_test=False, epsilon=0)[0]


# If x is scaled, the result is scaled by that to the power of the degree.
HOMOGENEOUS = {
    "2-norm": (1, pd.p_norm, length),
    "5-norm": (1, lambda x: pd.p_norm(x, 5), lambda x: length(x, 5)),
    "-3-norm": (1, lambda x: pd.p_norm(x, -3), lambda x: length(x, -3)),
    "frobenius_norm": (1, lambda x: pd.frobenius_norm(x.reshape(2, 3)), length),
    "dist": (1, lambda x: pd.dist(x[:3], x[3:]), lambda x: length(x[:3] - x[3:])),
    "std": (1, pd.std, lambda x: length(centred(x)) / 5**0.5),
    "var": (2, pd.var, lambda x: length(centred(x)) ** 2 / 5),
    "complex abs": (1, lambda x: abs(pd.complex(x[0], x[1])), lambda x: length(x[:2])),
    "complex quotient": (
        0,
        lambda x: pd.real(pd.complex(x[0], x[1]) / pd.complex(x[2], x[3])),
        lambda x: (mpmath.mpc(*x[:2]) / mpmath.mpc(*x[2:4])).real,
    ),
    "atan2": (0, lambda x: pd.atan2(x[0], x[1]), lambda x: mpmath.atan2(x[0], x[1])),
    "norm": (0, lambda x: pd.norm(x, 0, 0)[0], lambda x: x / length(x)),
    "rms_norm": (0, lambda x: pd.rms_norm(x, epsilon=0)[0], lambda x: x / length(x) * 6**0.5),
    "layer_norm": (0, lambda x: pd.layer_norm(x[None], epsilon=0)[0], standardised),
    "group_norm": (0, lambda x: pd.group_norm(x[None], epsilon=0, groups=1)[0], standardised),
    "instance_norm": (0, lambda x: pd.instance_norm(x[None, None], epsilon=0)[0], standardised),
    "batch_norm": (0, batch_norm, standardised),
}


def weighted(y):
    y = y.reshape(-1)
    return (y * SEED[: len(y)].astype(y.dtype)).sum()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_magnitude(dtype):
    def all_cases(x):
        return [pyir.value_and_grad(lambda x, f=f: weighted(f(x)))(x) for _, f, _ in cases]

    cases, info = HOMOGENEOUS.values(), np.finfo(dtype)
    program, x = pyir.jit(all_cases, threads=1), (X / abs(X).max()).round(2).astype(dtype)
    with mpmath.workprec(100):
        exact_x, step = np.array(list(map(mpmath.mpf, x.tolist()))), mpmath.mpf(2) ** -30
        totals = [lambda x, f=f: weighted(np.array(f(x), object)) for _, _, f in cases]
        values = [f(exact_x) for f in totals]
        slopes = [
            [(f(exact_x + d) - f(exact_x - d)) / (2 * step) for d in np.eye(6) * step]
            for f in totals
        ]
    for exponent in np.linspace(info.minexp + 8, info.maxexp - 3, 60).astype(int).tolist():
        results = zip(
            HOMOGENEOUS.items(), program(np.ldexp(x, exponent)), values, slopes, strict=True
        )
        for (name, (degree, *_)), found, *wanted in results:
            for order in (0, 1):
                if info.minexp + 8 <= (shift := exponent * (degree - order)) <= info.maxexp - 3:
                    expected = np.array(wanted[order], float)
                    np.testing.assert_allclose(
                        np.ldexp(found[order].astype(float), -shift),
                        expected,
                        atol=200 * info.eps * abs(expected).max(),
                        err_msg=f"{name} at 2 ** {exponent}, order {order}",
                    )


@pytest.mark.parametrize("resident", [True, False])
def test_the_ends_of_the_range(resident):
    def measures(x):
        y, mean, variance = pd.layer_norm(x)
        slope = pyir.grad(lambda x: (pd.layer_norm(x)[0][:, 0]).sum())(x)
        return pd.p_norm(x, axis=1), pd.std(x, 1), pd.var(x, 1), y, mean, variance, slope

    x = np.float32(
        [[3e38, 0, 0, -1e38], [3e-44, 0, 4e-44, 0], [2**100] * 4, [1.5e19, -1.5e19] * 2, [0.1] * 4]
    )
    wide = x.astype(float)
    inverse = 1 / np.sqrt(wide.var(1, keepdims=True) + 1e-5)
    y = (wide - wide.mean(1, keepdims=True)) * inverse
    spreads = np.linalg.norm(wide, axis=1), wide.std(1, ddof=1), wide.var(1, ddof=1)
    slope = inverse * (np.eye(4)[0] - 0.25 - y * y[:, :1] / 4)
    results = pyir.jit(measures, threads=1, resident=resident)(x)
    for found, wanted in zip(results, [*spreads, y, wide.mean(1), wide.var(1), slope], strict=True):
        for row, expected in zip(found, wanted, strict=True):
            if (size := abs(expected).max()) > float(np.finfo(np.float32).max):
                assert row == np.inf
            else:
                np.testing.assert_allclose(row, expected, rtol=0, atol=1e-5 * size + 5e-43)


def test_running_products_whose_stretches_leave_the_range():
    def products(x):
        backward = pd.cumprod(x[::-1], 0, reverse=True)[::-1]
        return pd.cumprod(x), backward, pyir.grad(lambda x: pd.cumprod(x)[1])(x)

    program = pyir.jit(products, threads=1)
    for x in np.float32([[0, 1e30, 1e30, 2], [1e-30, 1e30, 1e30, 2], [1e30, 1e-30, 1e-30, 2]]):
        np.testing.assert_allclose(program(x), [*[x.cumprod()] * 2, [x[1], x[0], 0, 0]], rtol=1e-6)


def test_limits_on_a_huge_norm():
    x = np.float32([[3e30, 4e30]])
    found = pyir.jit(lambda x: (pd.renorm(x, 2, 0, 1e-20), pd.clip_by_norm(x, 1e-20)))(x)
    np.testing.assert_allclose(found, [[[6e-21, 8e-21]]] * 2, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, bfloat16])
def test_long_sums(dtype):
    """A sum that goes term by term has thousands of times these errors."""

    def sums(x):
        losses = [
            pd.kldiv_loss(-x, pd.ones_like(x)),
            pd.identity_loss(x),
            pd.nll_loss(-x[:, None], pd.zeros(x.shape, "int64"))[0],
        ]
        layer = pd.layer_norm(x[None])[1:]
        return pd.cumsum(x / 64), pd.logcumsumexp(x), pd.mean(x), *losses, pd.var(x), *layer

    x = (np.random.default_rng(0).integers(32, 96, 1 << 20) * 0.0123).astype(dtype)
    wide = x.astype(np.longdouble)
    running = np.cumsum(wide / 64), np.log(np.cumsum(np.exp(wide)))
    exact = [*running, *[wide.mean()] * 4, wide.var(ddof=1), wide.mean(), wide.var()]
    for found, wanted in zip(pyir.jit(sums, threads=1)(x), exact, strict=True):
        tolerance = max(16 * np.finfo(np.float32).eps, float(np.spacing(dtype(1))))
        np.testing.assert_allclose(found.astype(float), np.float64(wanted), rtol=tolerance)
