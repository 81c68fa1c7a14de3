import numpy as np
from support import normal
from support.oracle import paddle, placeholder, static_graph
from support.rows import row

C = paddle._C_ops

# At the scale 127 these are ties, and levels out of range.
TIES = np.float32([[0.5, 1.5, -2.5, 3.25], [-127.5, 200, -200, 0], [126.5, -0.5, 64, -7.75]])
X = normal(3, 4, dtype=np.float32)
ONE = np.float32([1.5])


def linear(op, x, scale, axis, highest=127, rounding=0, is_test=True, only_observer=False):
    state = paddle.full([1], 2.0)
    options = (axis, 8, -highest - 1, highest, rounding, is_test, only_observer)
    return op(x, scale, scale * 0, state * 3, state, *options)


def per_tensor(x, scale):
    options = [{}, {"rounding": 1}, {"highest": 7}, {"only_observer": True}]
    ops = (C.quantize_linear, C.dequantize_linear)
    return [linear(op, x, scale, -1, **given)[0] for op in ops for given in options]


def per_channel(x, rows, columns):
    return [
        linear(op, x, scale, axis, rounding=axis)[0]
        for op in (C.quantize_linear, C.dequantize_linear)
        for axis, scale in enumerate([rows, columns])
    ]


def float8(x, scale):
    return [linear(C.quantize_linear, x, scale, -1, highest)[0] for highest in (448, 57344)]


def training(x, scale, rows):
    by_row = linear(C.quantize_linear, x, rows, 0, is_test=False)
    return [*linear(C.quantize_linear, x, scale, -1, is_test=False), by_row[0], by_row[3]]


def simulated(x):
    pairs = [
        C.fake_quantize_dequantize_abs_max(x, 4, 0),
        *(C.fake_channel_wise_quantize_dequantize_abs_max(x, 8, 1, axis) for axis in (0, 1)),
    ]
    return [y for out, scale in pairs for y in (out, scale.detach())]


def averaged(x, scale):
    scale = scale.detach()
    tested, trained = (
        C.fake_quantize_dequantize_moving_average_abs_max(
            x, scale, scale * 2, scale * 3, 0.5, 4, is_test, 1
        )
        for is_test in (True, False)
    )
    return [tested[0], trained[0], *(y.detach() for y in trained[1:])]


def executed(name, build, *inputs):
    """These ops have no eager form, so Paddle's executor is the reference."""

    def reference(*_):
        feed = {f"x{i}": x for i, x in enumerate(inputs)}
        with static_graph() as graph:
            outputs = build(*(placeholder(key, x.shape, "float32") for key, x in feed.items()))
            return paddle.static.Executor().run(graph, feed, outputs)

    return row(name, build, *inputs, reference=reference, has_gradient=False, tolerance=1e-6)


ROWS = [
    executed("per tensor", per_tensor, TIES, np.float32([127])),
    executed("per channel", per_channel, X, np.float32([1, 0, 2.5]), np.float32([0.5, 1, 2, 3])),
    executed("8-bit floats", float8, X**5, ONE),
    executed("training", training, X, ONE, np.ones(3, np.float32)),
    row("simulated", simulated, X, tolerance=1e-6),
    row("with a moving average", averaged, X, ONE, tolerance=1e-6),
]
