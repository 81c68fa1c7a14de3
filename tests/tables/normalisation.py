import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

F, ops = paddle.nn.functional, paddle._C_ops
IMAGE = normal(3, 4, 5, 4) * 2 + 1
FIXED_CHANNELS = dynamic(IMAGE, 0, 2)
SCALE, BIAS, MEAN = (dynamic(normal(4, seed=seed)) for seed in range(3))
VARIANCE = dynamic(np.abs(normal(4, seed=3)))


def batch_norm(layout="NCHW", **options):
    def build(x, mean, variance, *affine):
        # Paddle gives the running statistics no gradient, and updates them in place.
        running = [mean.detach() * 1, variance.detach() * 1]
        weight, bias = affine or (None, None)
        settings = {"momentum": 0.75, "epsilon": 0.125, "data_format": layout}
        return F.batch_norm(x, *running, weight, bias, **settings, **options), *running

    return build


def sync_batch_norm(x, mean, variance, scale, bias):
    running = [mean.detach() * 1, variance.detach() * 1]
    return pd.sync_batch_norm_(x, *running, scale, bias, False, 0.75, 0.125)[0], *running


def rms_norm(x, scale):
    inverse = paddle.rsqrt((x * x).mean([2, 3], keepdim=True) + 0.125)
    return x * inverse * scale, inverse.squeeze([2, 3])


def layer_norm(x, *affine):
    return F.layer_norm(x, [5, 4], *affine, epsilon=1e-3)


CHANNELS = (FIXED_CHANNELS, MEAN, VARIANCE, SCALE, BIAS)
ROWS = [
    row("batch_norm", batch_norm(), *CHANNELS),
    row("batch_norm in training", batch_norm(training=True), *CHANNELS),
    row("batch_norm in training, NHWC", batch_norm("NHWC", training=True), *CHANNELS),
    row("batch_norm, global", batch_norm(training=True, use_global_stats=True), *CHANNELS),
    row("batch_norm of rank 2", batch_norm("NC", training=True), normal(6, 4), MEAN, VARIANCE),
    row("batch_norm of a volume", batch_norm("NCDHW"), normal(2, 4, 2, 3, 2), *CHANNELS[1:]),
    row(
        "sync_batch_norm_",
        sync_batch_norm,
        *CHANNELS,
        reference=batch_norm(training=True),
        is_traced=True,
    ),
    row("layer_norm", layer_norm, dynamic(IMAGE, 0, 1), dynamic(normal(20)), dynamic(-normal(20))),
    row(
        "layer_norm far from zero",
        layer_norm,
        dynamic((IMAGE + 300).astype(np.float32), 0, 1),
        reference=lambda x: layer_norm(x.astype("float64")).astype("float32"),
        normwise=True,
    ),
    row(
        "layer_norm in float16",
        lambda x: pd.layer_norm(x, None, None, 1e-3, 2)[0],
        dynamic((IMAGE * 200).astype(np.float16), 0, 1),
        reference=lambda x: layer_norm(x.astype("float64")).astype("float16"),
        is_traced=True,
    ),
    *(
        row(
            f"group_norm, {layout}",
            lambda x, w, b, layout=layout: F.group_norm(x, 2, w, b, 0.125, data_format=layout),
            *(FIXED_CHANNELS, SCALE, BIAS),
        )
        for layout in ("NCHW", "NHWC")
    ),
    row(
        "group_norm without a scale, where Paddle's gradient is wrong",
        lambda x: F.group_norm(x, 4, epsilon=0.125),
        normal(2, 8, 3),
        reference=lambda x: F.group_norm(
            x, 4, *paddle.to_tensor(np.outer([1.0, 0], [1] * 8)), 0.125
        ),
    ),
    row(
        "instance_norm",
        lambda x, w, b: ops.instance_norm(x, w, b, 0.125),
        FIXED_CHANNELS,
        SCALE,
        BIAS,
    ),
    row("instance_norm of rank 3", lambda x: F.instance_norm(x, eps=0.125), normal(2, 3, 5)),
    row(
        "rms_norm",
        lambda x, scale: pd.rms_norm(x, scale, [5, 4], 0.125),
        *(IMAGE, normal(5, 4)),
        reference=rms_norm,
        is_traced=True,
    ),
    row(
        "affine_channel",
        lambda *given: [ops.affine_channel(*given, x) for x in ("NCHW", "NHWC", "AnyLayout")],
        *(FIXED_CHANNELS, SCALE, BIAS),
    ),
]
