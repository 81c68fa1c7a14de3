"""What is computed when the weights are set, and so is stored in their place."""

import math
import re

import numpy as np
import pytest
from support import assert_all_close, normal

import pyir
from pyir import f32, pd
from pyir.compiler.passes import run_passes

SIDE = 192
X = normal(3, SIDE, dtype="float32")
NUMBERS = np.random.default_rng(0).integers(-100, 100, (SIDE, SIDE))


def stored(weight, convert):
    """Check the product, and give the bytes that are stored and the count of a call's kernels."""

    def forward(x):
        like = pd.full(list(weight.shape), 0, weight.dtype.name)
        return x @ convert(pd.builtin.parameter("w", like=[like]))

    program = pyir.trace(forward, f32[None, SIDE])
    program.parameters["w"] = weight
    assert_all_close(pyir.compile(program)(X), [X @ convert(weight)], normwise=True)
    text = str(run_passes(program, "split-prepare").module)
    types = re.findall(r"util.global private .*tensor<(.*)x[fi](\d+)>", text)
    size = sum(math.prod(map(int, shape.split("x"))) * int(bits) // 8 for shape, bits in types)
    return size, text.partition("@main")[2].partition("@prepare")[0].count("flow.dispatch")


def test_an_int8_weight_is_not_stored_as_floats():
    size, _ = stored(NUMBERS.astype(np.int8), lambda w: w.astype("float32") * 0.5)
    assert size == SIDE * SIDE


@pytest.mark.parametrize(
    ("dtype", "convert"),
    [
        ("float32", lambda w: w.T * 0.5),
        ("float16", lambda w: w.astype("float32")),
        ("float32", lambda w: w.astype("int8").astype("float32")),
        ("float16", lambda w: (w.astype("float64") * 0.1).astype("float32")),
    ],
)
def test_a_call_only_multiplies(dtype, convert):
    assert stored(NUMBERS.astype(dtype), convert) == (4 * SIDE * SIDE, 1)
