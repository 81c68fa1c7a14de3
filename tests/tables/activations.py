import numpy as np
from scipy import special
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F, C = paddle.nn.functional, paddle._C_ops

# Each corner of a function below is among these.
X = np.concatenate([normal(12) * 3, [0, 0.5, -0.5, 1, -1, 2, 3, -3, 6, 25, -25, -0.25]])
X = X.reshape(2, 4, 3)
X32 = X.astype(np.float32)
EXTREME = np.float32([np.nan, np.inf, -np.inf, 1e4, -1e4, 100, -100])


def piecewise_linear(x):
    return [
        *(F.relu(x), F.relu6(x), F.leaky_relu(x, 0.25), F.leaky_relu(x, 1.5)),
        *(F.hardtanh(x, -1.0, 2.0), F.hardshrink(x), F.softshrink(x, 1.0)),
        *(F.thresholded_relu(x, 2.0, -0.5), F.hardsigmoid(x, 0.25, 0.5), F.hardswish(x)),
    ]


def smooth(x):
    return [
        *(F.elu(x, 0.5), F.selu(x, 1.25, 1.5), F.celu(x, 2.0), F.celu(x, -8.0), F.sigmoid(x)),
        *(F.softsign(x), F.tanhshrink(x), paddle.stanh(x, 0.5, 2.0), F.silu(x), F.swish(x)),
        F.gelu(x),
    ]


def with_tails(x):
    """Paddle adds their small values to 1, and so loses those."""
    return [F.log_sigmoid(x), F.softplus(x), F.softplus(x, 2, 3), F.mish(x)]


def tails_by_definition(x):
    given, x = x.numpy(), x.numpy().astype(float)
    softplus, gate = np.logaddexp(0, x), np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)
    results = [-np.logaddexp(0, -x), softplus, np.where(2 * x > 3, x, np.logaddexp(0, 2 * x) / 2)]
    results += [x * np.tanh(softplus), x * special.expit(2 * gate)]
    return [y.astype(given.dtype) for y in results]


def saturating(x):
    return [F.elu(x), F.selu(x), F.sigmoid(x), F.log_sigmoid(x), F.softplus(x), F.relu6(x)]


def saturating_by_definition(x):
    x = x.numpy()
    with np.errstate(all="ignore"):
        elu = np.where(x > 0, x, np.expm1(x))
        selu = np.where(x > 0, 1.050701 * x, 1.758099 * elu)
        softplus = np.logaddexp(0, x)
        return [elu, selu, 1 / (1 + np.exp(-x)), -np.logaddexp(0, -x), softplus, x.clip(0, 6)]


def prelus(x, one, first, last, each):
    return [
        *(F.prelu(x, one), F.prelu(x, first), F.prelu(x, last, "NLC")),
        C.prelu(x, each, "NCHW", "element"),
    ]


def maxouts(x):
    return [F.maxout(x, 2), F.maxout(x, 3, axis=-1)]


def softmaxes(x):
    return [f(x, axis) for f in (F.softmax, F.log_softmax) for axis in (-1, 0, 1)]


def dropouts(x):
    modes = ("upscale_in_train", "downscale_in_infer")
    return [*(F.dropout(x, 0.25, training=False, mode=mode) for mode in modes), F.dropout(x, 1.0)]


def in_place(x):
    settings = {"leaky_relu": [0.25], "elu": [1.0], "hardtanh": [-1.0, 1.0], "softmax": [-1]}
    copies = []
    for name in [*settings, "relu", "sigmoid", "silu"]:
        copies.append(x * 1)
        getattr(C, f"{name}_")(copies[-1], *settings.get(name, []))
    return copies


def by_name(api, x):
    unary = [getattr(api, name)(x) for name in ["relu", "hardswish", "silu", "logsigmoid"]]
    return [*unary, api.gelu(x, True), api.softplus(x, 1.0, 20.0), api.softmax(x, -1)]


ROWS = [
    row("piecewise linear", piecewise_linear, X32),
    row("smooth", smooth, X),
    row("with tails", lambda x: [*with_tails(x), C.mish(x.detach(), 1.0)], X, normwise=True),
    row("gelu's approximation", lambda x: F.gelu(x, approximate=True), X32, normwise=True),
    *(
        row(
            f"the tails in {dtype}",
            lambda x: [*with_tails(x), F.gelu(x, approximate=True)],
            np.array([-60, -25, -9, -6, -4, 4, 9, 19, 60], dtype),
            reference=tails_by_definition,
            has_gradient=False,
        )
        for dtype in ("float32", "float64")
    ),
    row("extreme", saturating, EXTREME, reference=saturating_by_definition, has_gradient=False),
    row("prelu", prelus, dynamic(X, 0), *(dynamic(normal(*x)) for x in [[1], [4], [3], [1, 4, 3]])),
    row("maxout with ties", maxouts, dynamic(normal(2, 4, 2, 6).round(), 0, 2)),
    row(
        "swiglu",
        lambda x, y: [C.swiglu(x, y), C.swiglu(x, None)],
        dynamic(normal(3, 4), 0),
        dynamic(X[0].T.copy(), 0),
    ),
    row("softmax", softmaxes, X),
    row("softmax of a scalar", lambda x: [F.softmax(x), F.log_softmax(x), F.mish(x)], normal()),
    row("empty", lambda x: [F.softmax(x), F.gelu(x)], normal(0, 3), has_gradient=False),
    row("dropout that draws nothing", dropouts, X),
    row("in place", in_place, X32, has_gradient=False),
    *(
        row(
            f"in {dtype}",
            lambda x: by_name(pd, x),
            (X.clip(-7, 7) * 2).astype(dtype),
            reference=lambda x: [y.astype(x.dtype) for y in by_name(C, x.astype("float32"))],
            is_traced=True,
            normwise=True,
        )
        for dtype in ("float16", "bfloat16")
    ),
]
