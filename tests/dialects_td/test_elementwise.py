"""What the op tables cannot hold: programs that Paddle's API for the CPU refuses, and bad input."""

import numpy as np
import pytest
from support import assert_all_close, compiled

import pyir
from pyir import f32, pd

MIXED_SUM = """
func.func @main(%x: tensor<2xf32>, %y: tensor<2xf16>) -> tensor<2xf32> {
  %0 = "pd.add"(%x, %y) : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""


def test_a_sum_of_unlike_floats_is_promoted(tmp_path):
    """Paddle for a GPU saves this with no cast."""
    (path := tmp_path / "sum.mlir").write_text(MIXED_SUM)
    x, y, dout = np.float32([1e5, 1e-4]), np.float16([1, 2]), np.float32([3, 4])
    results = pyir.compile(pyir.vjp(pyir.load(path)))(x, y, dout)
    assert_all_close(results, [x + y, dout, dout.astype(np.float16)], tolerance=1e-12)


def test_a_probability_out_of_range_is_an_error():
    with pytest.raises(pyir.Error, match="from 0 to 1"):
        compiled(lambda x: pd.bce_loss(x, x), f32[2])(np.float32([0.5, 1.5]))


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda x: pd.prelu(x, x, mode="channel"), "alpha has the wrong size"),
        (lambda x: pd.maxout(x, 2), "groups must divide"),
        (lambda x: pd.swiglu(x), "must be even"),
        (lambda x: pd.exp(x > 0), "floats or integers"),
        (lambda x: pd.bitwise_left_shift(x, x), "needs integers"),
        (lambda x: pd.kldiv_loss(x, x, "median"), "reduction must be"),
        (lambda x: pd.huber_loss(x, x[0]), "same shape"),
        (lambda x: pd.quantize_linear(x, x[0]), "a scale for each channel"),
        (lambda x: pd.quantize_linear(x, x[:, 0], round_type=2), "round_type must be 0 or 1"),
        (lambda x: pd.uniform_inplace(x, diag_num=3, diag_step=2), "do not fit"),
    ],
)
def test_bad_settings_are_refused(build, reason):
    with pytest.raises(pyir.Error, match=reason):
        pyir.trace(build, f32[2, 3])
