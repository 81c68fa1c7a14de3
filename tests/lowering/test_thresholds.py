"""A size that picks another kernel or rewrite changes no result.

The operands are small integers, whose sums are exact in any order.
"""

import numpy as np
import paddle
import paddle.nn.functional as F
from support import assert_all_close, compiled, kinds_that_ran

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS


def integers(*shape):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(np.float32)


def run_together(functions, operands, kinds):
    """`kinds` are those of the kernels that the sizes must reach."""

    def together(*flat):
        rest = iter(flat)
        pairs = zip(functions, operands, strict=True)
        return [fn(*(next(rest) for _ in group)) for fn, group in pairs]

    arrays = [x for group in operands for x in group]
    function = compiled(together, *arrays, threads=1, profile=True)
    results = function(*arrays)
    assert kinds <= kinds_that_ran(function)
    return results


def test_products():
    # Rows, depth and columns, around the limits of narrow, sparse, blocked and cached products.
    sizes = [(3, 15, 1), (3, 16, 1), (3, 16, 2), (5, 31, 96), (5, 32, 96), (5, 33, 96), (5, 64, 40)]
    sizes += [(240, 65, 96), (241, 513, 96), (1, 512, 511), (1, 512, 512), (13, 512, 513)]
    operands = [(integers(rows, depth), integers(depth, n)) for rows, depth, n in sizes]
    for x, w in operands:
        x[0, -1], w[0, -1] = np.nan if len(x) > 1 else 1, np.inf
    kinds = {"reduction", "contraction"} | (set() if PROCESSORS["neon"].is_present else {"sparse"})
    results = run_together([lambda x, w: pd.relu(x) @ w] * len(sizes), operands, kinds)
    for found, (x, w) in zip(results, operands, strict=True):
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(found, np.maximum(x, 0) @ w)


def test_convolutions():
    # Channels, the filter's shape and groups, around the limits of each kind of convolution.
    layers = [(4, (5, 4, 2, 11), 1), (4, (5, 4, 2, 12), 1), (4, (5, 4, 12, 11), 1)]
    layers += [(31, (8, 31, 3, 3), 1), (32, (8, 32, 3, 3), 1), (32, (8, 32, 2, 5), 1)]
    layers += [(15, (16, 15, 3, 3), 1), (16, (16, 16, 3, 3), 1), (16, (1, 16, 1, 1), 1)]
    layers += [(8, (8, 2, 3, 3), 4), (10, (10, 2, 3, 3), 5), (15, (15, 3, 3, 3), 5)]
    operands = [(integers(1, n, 13, 14), integers(*shape)) for n, shape, _ in layers]
    for x, w in operands:
        x[0, 0, 6, 6], w[-1, -1, 0, 0] = np.nan, np.inf
    functions = [
        lambda x, w, groups=groups: pd.conv2d(x, w, paddings=[1, 1], groups=groups)
        for *_, groups in layers
    ]
    expected = [
        F.conv2d(*map(paddle.to_tensor, pair), padding=1, groups=groups).numpy()
        for pair, (*_, groups) in zip(operands, layers, strict=True)
    ]
    kinds = {"contraction", "first_layer", "narrow_groups", "winograd"}
    results = run_together(functions, operands, kinds)
    assert_all_close(results, expected, tolerance=1e-5, normwise=True)


def test_scatters_and_reductions():
    def sums(x, index):
        return pd.index_add(x[:2], index, x).sum() + x.sum([0, 1]) + x.max([0, 1])

    operands = [(integers(n, 32), np.arange(n) % 2) for n in (2, 32, 33)]
    results = run_together([sums] * 3, operands, {"reduction", "scatter"})
    for found, (x, _) in zip(results, operands, strict=True):
        assert found == x[:2].sum() + 2 * x.sum() + x.max()


def test_offsets_past_32_bits():
    """The pages of the array that are never written take no memory."""
    x = np.zeros((2**16 + 2, 2**16), np.uint8)
    x[-1, -1], x[2**15, 5], x[-2, 5] = 7, 9, 3

    def reads(x, index):
        return x[-2:].max(1), x[:, 5].max(), pd.gather(x, index).T[5], x[-2:, -9:].T + 1

    program = pyir.trace(reads, pyir.TensorSpec("", x.dtype, (None, None)), pyir.i64[None])
    found = pyir.compile(program, threads=1)(x, np.array([2**15, 2**16]))
    assert_all_close(found, [np.uint8([3, 7]), np.uint8(9), np.uint8([9, 3]), x[-2:, -9:].T + 1])
