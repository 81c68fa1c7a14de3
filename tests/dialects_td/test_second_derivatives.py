"""First and second derivatives of smooth functions at ties, zeros and masked entries.

The expected ones are central differences in mpmath, at a precision that leaves no rounding error.
"""

from itertools import permutations, product

import mpmath
import numpy as np
import pytest
from mpmath import mpf

import pyir
from pyir import pd

inf = np.inf
FAR = mpf(10) ** 30  # It stands in for infinity in the expected values.
exp, log, sqrt = (np.vectorize(f, otypes=[object]) for f in (mpmath.exp, mpmath.log, mpmath.sqrt))

# Every function takes four numbers.
ZEROS, EQUAL, MIXED, PLAIN = [0, 0, 0, 0], [0.1] * 4, [0, 0.5, 0.5, 0], [0.3, -0.7, 0.2, 0.6]
NEAR = [ZEROS, EQUAL, MIXED, PLAIN, [0, 0, 0, 0.5], [0.5, 0, 0, 0]]
MASKED = [*NEAR, [-inf, 0, 0, -inf], [-inf, -inf, 1, 1], [1, -inf, -inf, -inf]]
ENDS = [*NEAR, [-inf, inf, -1e25, 1e25], [-800, 800, -40, 40]]


def sigmoid(x):
    return 1 / (1 + mpmath.exp(-x))


def softplus(x):
    return mpmath.log1p(mpmath.exp(x))


def softmax(x):
    return exp(x) / exp(x).sum()


def rows(x):
    return x.reshape(2, 2)


def standardised(x, epsilon=0.5):
    x = x - x.sum() / x.size
    return x / sqrt((x * x).sum() / x.size + epsilon)


def variance(x):
    return ((x - x.sum() / 4) ** 2).sum() / 3


def det(a):
    def term(order):
        swaps = sum(i > j for k, i in enumerate(order) for j in order[k:])
        return (-1) ** swaps * np.prod(a[range(len(a)), order])

    return sum(map(term, permutations(range(len(a)))))


def inverse(a):
    return np.array([[a[1, 1], -a[0, 1]], [-a[1, 0], a[0, 0]]]) / det(a)


def spread_out(x):
    """A matrix of rank 1 at zero, whose rank each number may raise."""
    places = np.eye(9)[[0, 4, 5, 8]]
    return (x @ places).reshape(3, 3) + np.outer([1.0, 2, -1], [2.0, 1, 1])


def definite(x):
    return rows(x) + rows(x).T + 3 * np.eye(2)


def attention(q, k, bias):
    weights = exp(np.outer(q, k) + bias)
    return weights @ k / weights.sum(1)


def flash(q, k, bias):
    q, k = q.reshape(1, 2, 1, 1), k.reshape(1, 2, 1, 1)
    return pd.flash_attn(q, k, k, None, bias)[0]


def as_complex(x):
    return pd.as_complex(rows(x))


def each(name, exact, points=ENDS, before=lambda x: x, **settings):
    exact = np.vectorize(exact, otypes=[object])
    return lambda x: getattr(pd, name)(before(x), **settings), lambda x: exact(before(x)), points


def above_one(x):
    return x + 2


ELEMENTWISE = {
    **{n: each(n, getattr(mpmath, n)) for n in ("tanh", "atan", "asinh")},
    **{n: each(n, getattr(mpmath, n), MASKED) for n in ("exp", "expm1")},
    **{
        n: each(n, getattr(mpmath, n), NEAR)
        for n in ["sin", "cos", "tan", "asin", "acos", "sinh", "cosh", "atanh", "log1p", "erfinv"]
    },
    **{
        n: each(n, getattr(mpmath, n), NEAR, above_one)
        for n in ["sqrt", "log", "log10", "acosh", "digamma"]
    },
    "erf": each("erf", mpmath.erf),
    "log2": each("log2", lambda x: mpmath.log(x, 2), NEAR, above_one),
    "rsqrt": each("rsqrt", lambda x: x**-0.5, NEAR, above_one),
    "lgamma": each("lgamma", mpmath.loggamma, NEAR, above_one),
    "reciprocal": each("reciprocal", lambda x: 1 / x, MASKED, above_one),
    "logit": each("logit", lambda x: mpmath.log(x / (1 - x)), NEAR, lambda x: x / 2 + 0.5, eps=0),
    "sigmoid": each("sigmoid", sigmoid),
    "logsigmoid": each("logsigmoid", lambda x: -softplus(-x)),
    "softplus": each("softplus", softplus),
    "silu": each("silu", lambda x: x * sigmoid(x)),
    "mish": each("mish", lambda x: x * mpmath.tanh(softplus(x))),
    "gelu": each("gelu", lambda x: x * mpmath.ncdf(x)),
    "tanh gelu": each(
        "gelu",
        lambda x: x * sigmoid(mpmath.sqrt(8 / mpmath.pi) * (x + 0.044715 * x**3)),
        approximate=True,
    ),
    "stanh": each("stanh", lambda x: 1.7159 * mpmath.tanh(0.67 * x)),
    "tanh_shrink": each("tanh_shrink", lambda x: x - mpmath.tanh(x)),
    "hardswish": each("hardswish", lambda x: x * min(max(x + 3, 0), 6) / 6, [[-9, 9, 0, inf]]),
    # These three are smooth away from zero.
    "softsign": each("softsign", lambda x: x / (1 + abs(x)), ENDS, above_one),
    "elu": each("elu", lambda x: x if x > 0 else mpmath.expm1(x), ENDS, lambda x: x - 1),
    "celu": each("celu", lambda x: x if x > 0 else mpmath.expm1(x), ENDS, lambda x: x - 1),
    **{f"power {n}": each("pow", lambda x, n=n: x**n, NEAR, y=n) for n in range(6)},
}
ELEMENTWISE["clipped logit"] = (
    lambda x: pd.logit(x, 0.1),
    lambda x: log(np.clip(x, 0.1, 0.9) / (1 - np.clip(x, 0.1, 0.9))),
    [[0, 1, 0.5, 0.3]],
)
ARITHMETIC = {
    "power": (
        lambda x: x[:2] ** x[2:],
        lambda x: x[:2] ** x[2:],
        [[2, 1, 0, 0], [1, 0.5, 1, 1], [3, 3, 2, -1]],
    ),
    "powers of zero": (lambda x: x ** np.arange(4.0), lambda x: x ** np.arange(4), NEAR),
    "atan2": (
        lambda x: pd.atan2(x[:2], x[2:] + 1),
        lambda x: np.vectorize(mpmath.atan2)(x[:2], x[2:] + 1),
        [*NEAR, [-inf, 1, -1, inf]],
    ),
    "lerp": (lambda x: pd.lerp(x[0], x[1], x[2:]), lambda x: x[0] + x[2:] * (x[1] - x[0]), NEAR),
    "both extrema": (
        lambda x: pd.maximum(x, x) * pd.minimum(x, x) + pd.fmax(x, x) * pd.fmin(x, x),
        lambda x: 2 * x * x,
        NEAR,
    ),
    "prod": (pd.prod, np.prod, [*NEAR, [0, 2, 3, 4]]),
    "cumprod": (lambda x: pd.cumprod(x, 0), np.cumprod, [*NEAR, [0, 2, 3, 4]]),
    "complex arithmetic": (
        lambda x: pd.real(pd.exp(as_complex(x)) / (as_complex(x) + 2)),
        lambda x: [(mpmath.exp(z) / (z + 2)).real for z in x[::2] + 1j * x[1::2]],
        NEAR,
    ),
}
LENGTHS = {
    "abs": (lambda x: abs(x) ** 2, lambda x: x * x, NEAR),
    "complex abs": (lambda x: abs(as_complex(x)) ** 2, lambda x: rows(x * x).sum(1), NEAR),
    "norm": (lambda x: pd.p_norm(x) ** 2, lambda x: (x * x).sum(), NEAR),
    "two norms": (lambda x: 0.5 * pd.p_norm(x) * pd.p_norm(x), lambda x: (x * x).sum() / 2, NEAR),
    "one of the norms": (
        lambda x: pd.square(pd.p_norm(rows(x), 2, 1)[1]),
        lambda x: (x * x)[2:].sum(),
        NEAR,
    ),
    "cosine of a norm": (
        lambda x: pd.cos(pd.frobenius_norm(rows(x))),
        lambda x: mpmath.cos(sqrt((x * x).sum())[()]),
        NEAR,
    ),
    "a kernel of a distance": (
        lambda x: pd.exp(-((pd.dist(x[:2], x[2:]) / 3) ** 2)),
        lambda x: exp(-((x[:2] - x[2:]) ** 2).sum() / 9),
        NEAR,
    ),
    "norm in a loop": (
        lambda x: pd.fori_loop(0, 2, lambda i, y: y + pd.p_norm(y - x[0]) ** 2, x),
        lambda x: (y := x + ((x - x[0]) ** 2).sum()) + ((y - x[0]) ** 2).sum(),
        NEAR,
    ),
    "4-norm": (lambda x: pd.p_norm(x, 4) ** 4, lambda x: (x**4).sum(), NEAR),
    "3-norm": (lambda x: pd.p_norm(x, 3), lambda x: (abs(x) ** 3).sum() ** (1 / mpf(3)), NEAR[1:]),
    "squared_l2_norm": (pd.squared_l2_norm, lambda x: (x * x).sum(), NEAR),
    "var": (pd.var, variance, NEAR),
    "std": (lambda x: pd.std(x) ** 2, variance, NEAR),
    "std of unequal numbers": (pd.std, lambda x: sqrt(variance(x)), NEAR[2:]),
    "renorm": (
        lambda x: pd.renorm(x[None], 2, 0, 0.4),
        lambda x: x * 0.4 / max(sqrt((x * x).sum())[()], 0.4),
        NEAR,
    ),
}
NORMALISATIONS = {
    "norm": (lambda x: pd.norm(x, 0, 0.5)[0], lambda x: x / sqrt((x * x).sum() + 0.5), NEAR),
    "rms_norm": (
        lambda x: pd.rms_norm(x, epsilon=0.5)[0],
        lambda x: x / sqrt((x * x).sum() / 4 + 0.5),
        NEAR,
    ),
    "layer_norm": (lambda x: pd.layer_norm(x[None], epsilon=0.5)[0], standardised, NEAR),
    "group_norm": (lambda x: pd.group_norm(x[None], epsilon=0.5, groups=1)[0], standardised, NEAR),
    "instance_norm": (
        lambda x: pd.instance_norm(x[None, None], epsilon=0.5)[0],
        standardised,
        NEAR,
    ),
    "batch_norm": (
        lambda x: pd.batch_norm(x[:, None], np.zeros(1), np.ones(1), is_test=False, epsilon=0.5)[0],
        standardised,
        NEAR,
    ),
    "softmax": (pd.softmax, softmax, MASKED),
    "log_softmax": (lambda x: pd.exp(2 * pd.log_softmax(x)), lambda x: softmax(x) ** 2, MASKED),
    "logsumexp": (pd.logsumexp, lambda x: log(exp(x).sum()), [*MASKED, [-1e9] * 4]),
    "logsumexp of logsumexp": (
        lambda x: pd.logsumexp(pd.logsumexp(rows(x), [1])),
        lambda x: log(exp(x).sum()),
        MASKED,
    ),
    "logcumsumexp": (
        lambda x: pd.exp(2 * pd.logcumsumexp(x, 0)),
        lambda x: exp(x).cumsum() ** 2,
        MASKED,
    ),
    "exclusive logcumsumexp": (
        lambda x: pd.exp(pd.logcumsumexp(x, 0, exclusive=True, reverse=True)),
        lambda x: exp(x).sum() - exp(x).cumsum(),
        MASKED,
    ),
    "swiglu": (pd.swiglu, lambda x: x[:2] / (1 + exp(-x[:2])) * x[2:], NEAR),
    "attention": (
        lambda x: flash(x[:2], x[2:], np.array([[0, -inf], [0, 0]])),
        lambda x: attention(x[:2], x[2:], np.array([[0, -FAR], [0, 0]])),
        NEAR,
    ),
}
LABELS = np.array([0, 1, 0.25, 0])
LOSSES = {
    "cross entropy": (
        lambda x: pd.cross_entropy_with_softmax(x[None], np.array([[2]]))[1],
        lambda x: -log(softmax(x)[2]),
        MASKED[:-1],
    ),
    "an ignored sample": (
        lambda x: pd.cross_entropy_with_softmax(rows(x), np.array([[-100], [0]]))[1],
        lambda x: [0, -log(softmax(x[2:])[0])],
        MASKED[:-1],
    ),
    "soft labels": (
        lambda x: pd.cross_entropy_with_softmax(x[None], LABELS[None], True)[1],
        lambda x: -(log(softmax(x)) * LABELS).sum(),
        MASKED[:-2],
    ),
    "sigmoid cross entropy": (
        lambda x: pd.sigmoid_cross_entropy_with_logits(x, LABELS),
        lambda x: log(1 + exp(x)) - x * LABELS,
        [*NEAR, [-inf, inf, 0, -inf]],
    ),
    "bce_loss": (
        lambda x: pd.bce_loss(x, LABELS),
        lambda x: -log([1 - x[0], x[1], x[2] ** 0.25 * (1 - x[2]) ** 0.75, 1 - x[3]]),
        [[0, 1, 0.25, 0.5], [1e-20, 0.5, 0.5, 0]],
    ),
    "log_loss": (
        lambda x: pd.log_loss(x[:2], x[2:], 1.0),
        lambda x: (x[2:] - 1) * log(2 - x[:2]) - x[2:] * log(x[:2] + 1),
        NEAR,
    ),
    "huber_loss": (
        lambda x: pd.huber_loss(x[:2], x[2:], 2.0)[0],
        lambda x: (x[:2] - x[2:]) ** 2 / 2,
        NEAR,
    ),
    "kldiv_loss": (
        lambda x: pd.kldiv_loss(x, LABELS, "none"),
        lambda x: LABELS * (log(LABELS + (LABELS == 0)) - x),
        MASKED[:-2],
    ),
    "kldiv_loss of logarithms": (
        lambda x: pd.kldiv_loss(x[2:], x[:2], "none", True),
        lambda x: exp(x[:2]) * (x[:2] - x[2:]),
        [*MASKED[:-3], [-inf, 0, -inf, 1], [-inf, -inf, 1, 1]],
    ),
}
MATRICES = {
    "det": (lambda x: pd.det(spread_out(x)), lambda x: det(spread_out(x)), NEAR),
    "inverse": (lambda x: pd.inverse(definite(x)), lambda x: inverse(definite(x)), NEAR),
    "solve": (lambda x: pd.solve(definite(x), x[:2]), lambda x: inverse(definite(x)) @ x[:2], NEAR),
    "slogdet": (lambda x: pd.slogdet(definite(x))[1], lambda x: log(det(definite(x))), NEAR),
    "cholesky": (lambda x: (c := pd.cholesky(definite(x))) @ c.T, definite, NEAR),
    "lu": (
        lambda x: pd.lu(definite(x))[0][1],
        lambda x: np.array([definite(x)[1, 0], det(definite(x))]) / definite(x)[0, 0],
        NEAR,
    ),
}
FAMILIES = [ELEMENTWISE, ARITHMETIC, LENGTHS, NORMALISATIONS, LOSSES, MATRICES]


def expected(exact, point):
    """The results, and the gradient and the Hessian of their sum with the weights 1, 2, ..."""
    with mpmath.workprec(400):
        x = np.array([mpf(z) if np.isfinite(z) else FAR * int(np.sign(z)) for z in point])
        h = mpf(2) ** -60
        steps = np.eye(4, dtype=int) * h

        def total(x):
            return sum(k * y for k, y in enumerate(np.ravel(exact(x)), 1))

        gradient = [(total(x + a) - total(x - a)) / (2 * h) for a in steps]
        hessian = np.zeros((4, 4))
        for i, j in zip(*np.triu_indices(4), strict=True):
            corners = (p * q * total(x + p * steps[i] + q * steps[j]) for p, q in SIGNS)
            hessian[i, j] = hessian[j, i] = sum(corners) / (4 * h * h)
        return np.array(np.ravel(exact(x)), float), np.array(gradient, float), hessian


SIGNS = list(product((1, -1), repeat=2))


def derivatives(function):
    """It gives the results, the gradient, and the Hessian's product with a direction."""

    def total(x):
        y = function(x).reshape(-1)
        return (y * np.arange(1.0, len(y) + 1)).sum(), y

    def slope(x, direction):
        gradient, y = pyir.grad(total, has_aux=True)(x)
        return (gradient * direction).sum(), (y, gradient)

    return pyir.grad(slope, has_aux=True)


@pytest.mark.parametrize("cases", FAMILIES, ids=lambda cases: next(iter(cases)))
def test_to_the_second_order(cases):
    functions = [derivatives(function) for function, _, _ in cases.values()]
    program = pyir.jit(
        lambda xs, direction: [f(x, direction) for f, x in zip(functions, xs, strict=True)],
        threads=1,
    )
    wrong = []
    for i in range(max(len(points) for _, _, points in cases.values())):
        xs = [np.array(points[i % len(points)], float) for _, _, points in cases.values()]
        by_case = zip(*(program(xs, direction) for direction in np.eye(4)), strict=True)
        for (name, (_, exact, points)), found in zip(cases.items(), by_case, strict=True):
            if i >= len(points):
                continue
            (y, gradient), hessian = found[0][1], [row for row, _ in found]
            wanted_y, *wanted = expected(exact, points[i])
            is_far = ~np.isfinite(points[i]).all() & np.isinf(y) & (y * np.sign(wanted_y) > 0)
            pairs = zip(
                [np.where(is_far, wanted_y, y), gradient, hessian], [wanted_y, *wanted], strict=True
            )
            for order, (a, b) in enumerate(pairs):
                if not np.allclose(a, b, rtol=1e-8, atol=1e-8):
                    wrong.append(f"{name} at {points[i]}, order {order}: {a}, not {b}")
    assert not wrong, "\n".join(wrong)
