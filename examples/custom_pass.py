"""A pass of one's own: it finds x * sigmoid(x), and writes `swish` in its place.

This file is also a plugin: `pyir opt --plugin examples/custom_pass.py MODEL --fuse-swish`.
"""

import tempfile
from pathlib import Path

import numpy as np

import pyir
from pyir import ext, f32, pd


@ext.register_pass("fuse-swish")
@pyir.pattern("pd.multiply")
def fuse_swish(op):
    """Replace x * sigmoid(x) by swish(x)."""
    for x, gate in [(op.x, op.y), (op.y, op.x)]:
        if (sigmoid := gate.defining_op("sigmoid")) and sigmoid.x is x:
            return pd.swish(x)
    return None


if __name__ == "__main__":
    w = np.random.default_rng(0).standard_normal((8, 8), np.float32)

    def layer(x: f32[None, 8]):
        h = x @ w
        return h * pd.sigmoid(h) + x * pd.sigmoid(h)  # Only the first product is a swish.

    fused = pyir.run_passes(pyir.trace(layer), "fuse-swish")
    print(fused)
    assert (fused.op_counts()["pd.swish"], fused.op_counts()["pd.multiply"]) == (1, 1)

    with tempfile.TemporaryDirectory() as folder:
        fused.save(Path(folder, "model.json"))  # Paddle can run this file too.
        (found,) = pyir.compile(pyir.load(folder))(w)
    np.testing.assert_allclose(found, (w @ w + w) / (1 + np.exp(-w @ w)), atol=1e-5)
    print("Saved in Paddle's format and loaded again, it agrees with NumPy.")
