"""A run-time error gives the actual extents or index, and blames the op that the user wrote."""

import numpy as np
import pytest

import pyir
from pyir import f32, i64, pd

IMAGE = f32[None, 4, None, None]
FILTER = np.ones((4, 4, 3, 3), np.float32)


def ones(*shape):
    return np.ones(shape, np.float32)


def convolved(x):
    return pd.conv2d(x, FILTER, paddings=[1, 1])


CASES = {
    "broadcast between convolutions": (
        lambda x, y: convolved(convolved(x) + convolved(y)),
        [IMAGE, IMAGE],
        [ones(1, 4, 8, 55), ones(1, 4, 8, 56)],
        ["pd.add", "[1, 4, 8, 55] and [1, 4, 8, 56]"],
    ),
    "concat between convolutions": (
        lambda x, y: pd.concat([convolved(x), convolved(y)], 1),
        [IMAGE, IMAGE],
        [ones(1, 4, 7, 5), ones(1, 4, 6, 5)],
        ["pd.concat", "axis 1", "[1, 4, 7, 5] and [1, 4, 6, 5]"],
    ),
    "reshape": (
        lambda x: x.reshape(2, 3),
        [f32[None]],
        [ones(7)],
        ["pd.reshape", "[7] to [2, 3]"],
    ),
    "product": (
        lambda x, y: x @ y,
        [f32[2, None], f32[None, 5]],
        [ones(2, 3), ones(4, 5)],
        ["pd.matmul", "3", "4"],
    ),
    "index into nothing": (
        lambda x, i: pd.embedding(i, x),
        [f32[None, 2], i64[None]],
        [ones(0, 2), [0]],
        ["pd.embedding"],
    ),
    "negative index": (lambda x: x[-3], [f32[None]], [ones(2)], ["-3 for the extent 2"]),
    "traced index": (
        lambda x, i: x[:, i],
        [f32[2, 5], i64],
        [ones(2, 5), 5],
        ["5 for the extent 5"],
    ),
    "index array": (
        lambda x, i: pd.embedding(i, x),
        [f32[None, 2], i64[None]],
        [ones(9, 2), [3] * 50 + [-(2**63), 0]],
        ["pd.embedding", f"{-(2**63)} for the extent 9"],
    ),
}


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_message(name, resident):
    function, specs, arguments, wanted = CASES[name]
    with pytest.raises(pyir.ExecutionError) as raised:
        pyir.compile(pyir.trace(function, *specs), threads=1, resident=resident)(*arguments)
    message = str(raised.value)
    assert all(part in message for part in wanted) and "?" not in message, message


def test_a_check_survives_as_text():
    program = pyir.run_passes(pyir.trace(lambda x, i: x[i], f32[None], i64), "decompose")
    with pytest.raises(pyir.ExecutionError, match="-8 for the extent 3"):
        pyir.compile(pyir.parse(str(program)), threads=1)(ones(3), -8)
