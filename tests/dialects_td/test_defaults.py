"""An op that is built without its settings does what Paddle's API does without them."""

import numpy as np
import pytest
from support import assert_all_close, normal
from support.oracle import paddle

import pyir
from pyir import pd

F = paddle.nn.functional
X = normal(2, 3, 4, 5, dtype=np.float32) * 2
CHANNELS = np.float32([0.5, 1, 2])
CALLS = {
    **{
        name: (
            lambda x, name=name: getattr(pd, name)(x),
            getattr(F, name, None) or getattr(paddle, name),
        )
        for name in (
            *("leaky_relu", "hardtanh", "hardsigmoid", "label_smooth", "clip", "scale"),
            *("cumsum", "cumprod", "logcumsumexp", "cummax", "cummin", "var", "std"),
        )
    },
    "logit": (lambda x: pd.logit(abs(x) * 1e-9), lambda x: paddle.logit(abs(x) * 1e-9)),
    "clip of integers": (
        lambda x: (pd.clip(x.astype("int64"), 0.5), pd.clip(x.astype("int64"), max=1)),
        lambda x: (paddle.clip(x.astype("int64"), 0.5), paddle.clip(x.astype("int64"), max=1)),
    ),
    "p_norm": (pd.p_norm, paddle.linalg.norm),
    "median": (lambda x: pd.median(x)[0], paddle.median),
    "nanmedian": (lambda x: pd.nanmedian(x, 1)[0], lambda x: paddle.nanmedian(x, 1)),
    "median of integers": (
        lambda x: pd.median(x.astype("int64"), 2)[0],
        lambda x: paddle.median(x.astype("int64"), 2),
    ),
    "biased": (
        lambda x: (pd.var(x, unbiased=False), pd.std(x, unbiased=False)),
        lambda x: (paddle.var(x, unbiased=False), paddle.std(x, unbiased=False)),
    ),
    "cumsum of bools": (lambda x: pd.cumsum(x > 0), lambda x: (x > 0).astype("int64").cumsum()),
    "cumsum of bytes": (
        lambda x: pd.cumsum((x > 0).astype("uint8") * 200),
        lambda x: paddle.cumsum(((x > 0).astype("int64") * 200).astype("uint8")),
    ),
    "logsumexp of integers": (
        lambda x: (pd.logsumexp(x.astype("int32")), pd.logcumsumexp(x.astype("int32"))),
        lambda x: (x.astype("int32").logsumexp(), x.astype("int32").logcumsumexp()),
    ),
    "batch_norm": (
        lambda x: pd.batch_norm(x, CHANNELS, CHANNELS)[0],
        lambda x: F.batch_norm(x, *map(paddle.to_tensor, [CHANNELS] * 2), None, None),
    ),
    "bilinear_interp": (
        lambda x: pd.bilinear_interp(x, [7, 3]),
        lambda x: F.interpolate(x, [7, 3], mode="bilinear"),
    ),
}


def test_defaults():
    results = pyir.jit(lambda x: {name: f(x) for name, (f, _) in CALLS.items()}, threads=1)(X)
    for name, (_, api) in CALLS.items():
        wanted = [y.numpy() for y in paddle.utils.flatten(api(paddle.to_tensor(X)))]
        assert_all_close(paddle.utils.flatten(results[name]), wanted, name, normwise=True)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: pd.var(x, unbiased=False, correction=2), "unbiased or correction"),
        (lambda x: pd.bilinear_interp(x, [2, 2], interp_method="nearest"), "interp_method"),
        *(
            (lambda x, name=name: getattr(pd, name)(x.astype("int64")), "needs a tensor of floats")
            for name in ("softmax", "p_norm", "var", "std", "layer_norm", "label_smooth")
        ),
    ],
)
def test_what_would_be_ignored_or_cut_off_is_refused(build, message):
    with pytest.raises(pyir.Error, match=message):
        pyir.trace(build, X)
