from itertools import chain

import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import row

from pyir import pd

C = paddle._C_ops

# At the scale 127 these are ties, and levels out of range.
TIES = np.float32([[0.5, 1.5, -2.5, 3.25], [-127.5, 200, -200, 0], [126.5, -0.5, 64, -7.75]])
X = normal(3, 4, dtype=np.float32)
ONE = np.float32([1.5])


OPS = ("quantize_linear", "dequantize_linear")


def linear(name, x, scale, quant_axis, qmax=127, round_type=0, only_observer=False):
    """Eager mode has only the legacy form. In Paddle's executor, `dequantize_linear` quantises."""
    if paddle.in_dynamic_mode():
        given = {"quant_axis": quant_axis, "qmax": qmax, "round_type": round_type}
        settings = chain(*given.items(), ["only_observer", only_observer])
        return getattr(paddle._legacy_C_ops, name)(x, scale, scale * 0, *settings)
    settings = (quant_axis, 8, -qmax - 1, qmax, round_type, True, only_observer)
    return getattr(C, name)(x, scale, scale * 0, scale, scale, *settings)[0]


def per_tensor(x, scale):
    options = [{}, {"round_type": 1}, {"qmax": 7}, {"only_observer": True}]
    return [linear(name, x, scale, -1, **given) for name in OPS for given in options]


def per_channel(x, *scales):
    return [linear(name, x, scales[axis], axis, round_type=axis) for name in OPS for axis in (0, 1)]


def float8(x, scale):
    return [linear("quantize_linear", x, scale, -1, qmax) for qmax in (448, 57344)]


def training(x, total):
    whole, by_row = (
        pd.quantize_linear(x, total, None, total, total * 2, axis, is_test=False)
        for axis in (-1, 0)
    )
    return [*whole, by_row[0], by_row[3]]


def training_by_definition(x, total):
    state, total, rows = total * 1.8 + 1, total * 0.9 + x.abs().max(), x.abs().max(1)
    whole, by_row = linear(OPS[0], x, total / state, -1), linear(OPS[0], x, rows, 0)
    return [whole, state, total, total / state, by_row, rows]


def of_int8(x, scale):
    return pd.dequantize_linear(x, scale, quant_axis=1)[0]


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


FORWARD = {"has_gradient": False, "tolerance": 1e-6}
COLUMNS = np.float32([0.5, 1, 2, 3])

ROWS = [
    row("per tensor", per_tensor, TIES, np.float32([127]), **FORWARD),
    row("per channel", per_channel, X, np.float32([1, 0, 2.5]), COLUMNS, **FORWARD),
    row("8-bit floats", float8, X**5, ONE, **FORWARD),
    row("training", training, X, ONE, reference=training_by_definition, is_traced=True, **FORWARD),
    row(
        "stored as int8",
        of_int8,
        np.int8([[-128, -1, 5, 127]]),
        COLUMNS,
        reference=lambda x, scale: x.astype("float32") * scale / 127,
        is_traced=True,
    ),
    row("simulated", simulated, X, tolerance=1e-6),
    row("with a moving average", averaged, X, ONE, tolerance=1e-6),
]
