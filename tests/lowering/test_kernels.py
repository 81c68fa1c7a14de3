"""Each kind of generated kernel against NumPy in float64, on each processor that is present.

The sizes are odd, so that tiles have remainders, and large enough for several workgroups.
"""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from support import assert_all_close, kinds_that_ran, normal, numpy_ops

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS, TARGETS


def conv(**options):
    return lambda xp, x, w, b: xp.hardswish(xp.conv2d(x, w, **options) + b[:, None, None])


def matmul(xp, x, w):
    return x @ w


def by_transpose(xp, x, w):
    return xp.matmul(x, w, False, True)


def after_relu(fn):
    return lambda xp, x, *rest: fn(xp, xp.relu(x), *rest)


def channels_last(fn):
    """A ReLU is seen only where no transpose lies between it and the convolution."""
    return lambda xp, x, *rest: fn(xp, xp.transpose(x, [0, 3, 1, 2]), *rest)


def normalised(xp, x):
    centred = x - x.mean(-1)[..., None]
    return centred / xp.sqrt((centred * centred).mean(-1)[..., None])


def attention(xp, q, k, v):
    return xp.softmax(by_transpose(xp, q, k)) @ v


def tokens(xp, x, w):
    return normalised(xp, xp.transpose(xp.flatten(xp.conv2d(x, w), 2, 3), [0, 2, 1]))


# By the kind of kernel that must run. Each row has a function of `pd` or `numpy_ops` and arrays,
# and then shapes in which a negative extent is dynamic.
KERNELS = {
    "contraction": {
        "matmul": (lambda xp, x, w, b: xp.relu(x @ w + b), (-131, 67), (67, 75), (75,)),
        "dynamic matmul": (lambda xp, x, w: x.T @ w, (-53, -29), (-53, -101)),
        "batched matmul": (by_transpose, (-3, 2, -37, 15), (-3, 2, -41, 15)),
        "pointwise": (conv(), (-2, 19, -23, -17), (150, 19, 1, 1), (150,)),
        "dense": (conv(paddings=[1, 1]), (-2, 5, -23, -17), (24, 5, 3, 3), (24,)),
    },
    "first_layer": {
        "strided": (
            conv(strides=[2, 3], paddings=[2, 0, 1, 3], dilations=[2, 1]),
            (1, 3, -40, -37),
            (17, 3, 3, 5),
            (17,),
        ),
        "7x7": (
            conv(strides=[2, 2], paddings=[3, 3]),
            (-2, 3, -21, -77),
            (75, 3, 7, 7),
            (75,),
        ),
        "narrow": (
            conv(paddings=[2, 2], dilations=[2, 2]),
            (2, 1, 3, 1),
            (5, 1, 3, 3),
            (5,),
        ),
    },
    "winograd": {
        "3x3": (conv(paddings=[1, 0]), (-2, 27, -23, -18), (41, 27, 3, 3), (41,)),
        "5x5": (conv(paddings=[2, 2]), (1, 70, -21, -30), (33, 70, 5, 5), (33,)),
        "9x7": (conv(paddings=[4, 1]), (-2, 18, -19, -22), (20, 18, 9, 7), (20,)),
        "dilated": (
            conv(paddings=[3, 2], dilations=[3, 2]),
            (1, 32, -29, -31),
            (48, 32, 3, 3),
            (48,),
        ),
    },
    "sparse": {
        "matmul": (after_relu(matmul), (3, -167, 150), (150, 229)),
        "row": (after_relu(matmul), (-1, 1024), (1024, 256)),
        "pointwise": (
            channels_last(after_relu(conv())),
            (-2, -23, -17, 32),
            (128, 32, 1, 1),
            (128,),
        ),
        "window": (
            channels_last(after_relu(conv(strides=[2, 1], paddings=[1, 2], dilations=[1, 2]))),
            (-2, -23, -17, 70),
            (100, 70, 3, 2),
            (100,),
        ),
    },
    "depthwise": {
        "5x5": (conv(paddings=[2, 2], groups=37), (-2, 37, -19, -33), (37, 1, 5, 5), (37,)),
        "strided": (
            conv(strides=[2, 2], paddings=[1, 1], groups=48),
            (1, 48, 31, 45),
            (48, 1, 3, 3),
            (48,),
        ),
    },
    "narrow_groups": {
        "groups of 4": (conv(paddings=[1, 1], groups=9), (-2, 36, -19, -33), (36, 4, 3, 3), (36,)),
        "groups of 8": (conv(strides=[2, 2], groups=5), (1, 40, 19, 33), (40, 8, 3, 2), (40,)),
    },
    "reduction": {
        "one column": (matmul, (-300, 129), (129,)),
        "axes": (lambda xp, x: (x.sum(0), x.max(1), x.mean((0, 2)), x.sum()), (-7, 300, -45)),
    },
    "rows": {
        "softmax": (lambda xp, x: xp.softmax(x), (-90, 1001)),
        "short rows": (lambda xp, x, w: normalised(xp, x + w) * w, (-3, -301, 77), (77,)),
        "attention": (attention, (-2, 3, -67, 15), (-2, 3, -45, 15), (-2, 3, -45, 70)),
        "static attention": (attention, (2, 1, 31, 8), (2, 1, 100, 8), (2, 1, 100, 8)),
        "short attention": (attention, (5, 23, 8), (5, 3, 8), (5, 3, 20)),
        "tokens of an image": (tokens, (-2, 8, -9, -11), (24, 8, 1, 1)),
    },
    "transpose": {
        "transposed": (lambda xp, x, y: x.T * y + xp.exp(x).T, (75, 37), (37, 75)),
        "transposed and padded": (
            lambda xp, x: xp.pad(xp.transpose(x, [2, 1, 0]), 1.5, [2, 1, 0, 0, 3, 30]),
            (41, -3, 16),
        ),
        "transposed into a part": (lambda xp, x: xp.concat([x.T, 2 * x.T[:, 1:]], 1), (-9, 130)),
    },
    "pointwise": {
        "may broadcast": (lambda xp, x, y: x.T * y + xp.exp(x).T, (-75, -37), (-37, -75)),
        "movement": (
            lambda xp, x: xp.concat([x.T[::2], xp.pad(x, 1.5, [0, 0, 1, 2]).T]),
            (-211, 345),
        ),
    },
}
IN_FLOAT64 = [("contraction", "batched matmul"), ("first_layer", "strided")]
# As a share of the largest result, since nearly every row has sums in which terms cancel.
TOLERANCE = {"float32": 2e-5, "float64": 1e-13}


def reference(fn, arguments):
    results = fn(numpy_ops, *(x.astype(float) for x in arguments))
    results = results if isinstance(results, tuple) else [results]
    return [x.astype(arguments[0].dtype) for x in results]


def traced(fn, shapes, dtype):
    dims = (tuple(None if n < 0 else n for n in shape) for shape in shapes)
    specs = (pyir.TensorSpec("", np.dtype(dtype), shape) for shape in dims)
    return pyir.trace(partial(fn, pd), *specs)


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, rows in KERNELS.items() for name in rows]
)
def test_against_numpy(kind, name):
    fn, *shapes = KERNELS[kind][name]
    dtype = "float64" if (kind, name) in IN_FLOAT64 else "float32"
    arguments = [normal(*map(abs, shape), dtype=dtype) for shape in shapes]
    program, expected = traced(fn, shapes, dtype), reference(fn, arguments)
    for target in (name for name, processor in PROCESSORS.items() if processor.is_present):
        function = pyir.compile(program, target=target, threads=2, profile=True)
        assert_all_close(function(*arguments), expected, target, TOLERANCE[dtype], normwise=True)
        assert kind in kinds_that_ran(function) or (kind, target) == ("sparse", "neon")


@pytest.mark.parametrize("target", [name for name, x in PROCESSORS.items() if not x.is_present])
def test_other_processors_compile_and_are_refused_here(target, tmp_path):
    fn, *shapes = KERNELS["contraction"]["dense"]
    program = traced(
        lambda xp, x, w, b: xp.conv2d(fn(xp, x, w, b), w[:, :1], groups=24), shapes, "float32"
    )
    pyir.compile_to_file(program, tmp_path / "m.vmfb", target=target)
    with pytest.raises(pyir.LoadError, match=f"for {target}, which this processor lacks"):
        pyir.load_compiled(tmp_path / "m.vmfb")


def test_a_long_sum_stays_accurate():
    assert pyir.jit(lambda x: x.sum())(np.full(20_000_000, 1, np.float32)) == 20_000_000


def test_rows_that_are_read_across_are_not_fused():
    x = normal(40, 40)
    y = numpy_ops.softmax(x)
    assert_all_close([pyir.jit(lambda x: pd.softmax(x) + pd.softmax(x).T)(x)], [y + y.T])


@pytest.mark.parametrize(
    ("fn", "shapes"),
    [
        (matmul, [(-131, 66), (66, 75)]),
        (by_transpose, [(-3, -37, 32), (-41, 32)]),
        (
            lambda xp, x, w: xp.conv2d(x, w, strides=[2, 2], paddings=[1, 1]),
            [(-2, 34, -13, -17), (24, 34, 3, 3)],
        ),
    ],
)
def test_bf16_rounds_the_operands_and_sums_in_f32(fn, shapes, tmp_path):
    program = traced(fn, shapes, "float32")
    arguments = [normal(*map(abs, shape), dtype="float32") for shape in shapes]
    pyir.compile_to_file(program, tmp_path / "m.vmfb", target="avx512", precision="bf16")
    if not TARGETS["avx512-bf16"].is_present:
        with pytest.raises(pyir.LoadError, match="which this processor lacks"):
            pyir.load_compiled(tmp_path / "m.vmfb")
        with pytest.raises(pyir.CompileError, match="AVX-512 BF16"):
            pyir.compile(program, precision="bf16")
        return
    rounded = [x.astype(ml_dtypes.bfloat16).astype(np.float32) for x in arguments]
    found = pyir.load_compiled(tmp_path / "m.vmfb")(*arguments)
    assert_all_close(found, reference(fn, rounded), tolerance=TOLERANCE["float32"], normwise=True)


def test_a_first_layer_with_a_huge_stride():
    x, w = normal(1, 3, 2, 5), normal(16, 3, 1, 2)
    shapes = [(-1, 3, 2, -5), w.shape]
    program = traced(lambda xp, x, w: xp.conv2d(x, w, strides=[1, 10**6]), shapes, "float64")
    expected = np.einsum("nchj,ocj->noh", x[..., :2], w[:, :, 0])[..., None]
    assert_all_close(pyir.compile(program)(x, w), [expected])


@pytest.mark.parametrize("target", [name for name, x in PROCESSORS.items() if x.is_present])
@pytest.mark.parametrize("zeros", [0, 0.1, 0.5, 0.95, 1])
def test_skipping_zeros_changes_no_bit_and_hides_no_nan(zeros, target):
    x, w = normal(2, 101, 130, dtype="float32"), normal(130, 200, dtype="float32")
    x = np.where(np.random.default_rng(0).random(x.shape) < zeros, -1, abs(x))
    x[0, 5, 129], x[1, 7, 3], w[70, 3], w[129, 199] = np.nan, np.inf, np.inf, np.nan
    shapes, rectified = [(-2, -101, 130), w.shape], np.maximum(x, 0)
    sparse, dense = (
        pyir.compile(traced(fn, shapes, "float32"), target=target, profile=True)
        for fn in (after_relu(matmul), matmul)
    )
    (found,) = sparse(x, w)
    assert ("sparse" in kinds_that_ran(sparse)) == (target != "neon")
    np.testing.assert_array_equal(found, dense(rectified, w)[0])
    with np.errstate(invalid="ignore"):
        expected = (rectified[..., None].astype(float) * w).sum(-2)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("resident", [True, False])
def test_skipping_zeros_in_any_number_of_rows(resident):
    w = normal(64, 128, dtype="float32")
    program = traced(lambda xp, x: xp.relu(x) @ w, [(-1, -1, 64)], "float32")
    function = pyir.compile(program, resident=resident, threads=3)
    for rows in (0, 1, 2, 239, 241, 5001):
        x = normal(1, rows, 64, dtype="float32")
        assert_all_close(function(x), [np.maximum(x, 0) @ w], rows, normwise=True)
