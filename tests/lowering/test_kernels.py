"""The generated kernels against the plain linalg form, which IREE's own pipeline compiles.

The sizes are odd, so that tiles have remainders, and large enough for several workgroups.
"""

import iree.runtime
import ml_dtypes
import numpy as np
import pytest
from iree.compiler import tools
from support import assert_all_close, normal

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS, TARGETS


def conv(**options):
    return lambda x, w, b: pd.hardswish(pd.conv2d(x, w, **options) + b[:, None, None])


def after_relu(fn):
    return lambda x, *rest: fn(pd.relu(x), *rest)


def normalised(x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / pd.sqrt((centred * centred).mean(-1, keepdim=True))


def attention(q, k, v):
    return pd.softmax(pd.matmul(q, k, False, True)) @ v


# Each has a function, and shapes in which a negative extent is dynamic.
KERNELS = {
    "matmul": (lambda x, w, b: pd.relu(x @ w + b), (-131, 67), (67, 75), (75,)),
    "one column": (lambda x, w: x @ w, (-300, 129), (129,)),
    "dynamic matmul": (lambda x, w: x.T @ w, (-53, -29), (-53, -101)),
    "batched matmul": (
        lambda x, w: pd.matmul(x, w, False, True),
        (-3, 2, -37, 15),
        (-3, 2, -41, 15),
    ),
    "pointwise": (conv(), (-2, 19, -23, -17), (150, 19, 1, 1), (150,)),
    "dense": (conv(paddings=[1, 1]), (-2, 5, -23, -17), (24, 5, 3, 3), (24,)),
    "winograd": (conv(paddings=[1, 0]), (-2, 27, -23, -18), (41, 27, 3, 3), (41,)),
    "winograd 5x5": (conv(paddings=[2, 2]), (1, 70, -21, -30), (33, 70, 5, 5), (33,)),
    "winograd 9x7": (conv(paddings=[4, 1]), (-2, 18, -19, -22), (20, 18, 9, 7), (20,)),
    "dilated winograd": (
        conv(paddings=[3, 2], dilations=[3, 2]),
        (1, 32, -29, -31),
        (48, 32, 3, 3),
        (48,),
    ),
    "strided": (
        conv(strides=[2, 3], paddings=[2, 0, 1, 3], dilations=[2, 1]),
        (1, 3, -40, -37),
        (17, 3, 3, 5),
        (17,),
    ),
    "first layer": (
        conv(strides=[2, 2], paddings=[3, 3]),
        (-2, 3, -21, -77),
        (75, 3, 7, 7),
        (75,),
    ),
    "narrow first layer": (
        conv(paddings=[2, 2], dilations=[2, 2]),
        (2, 1, 3, 1),
        (5, 1, 3, 3),
        (5,),
    ),
    "sparse matmul": (after_relu(lambda x, w: x @ w), (3, -167, 150), (150, 229)),
    "sparse row": (after_relu(lambda x, w: x @ w), (-1, 1024), (1024, 256)),
    "sparse pointwise": (after_relu(conv()), (-2, 32, -23, -17), (128, 32, 1, 1), (128,)),
    "sparse window": (
        after_relu(conv(strides=[2, 1], paddings=[1, 2], dilations=[1, 2])),
        (-2, 70, -23, -17),
        (100, 70, 3, 2),
        (100,),
    ),
    "depthwise": (conv(paddings=[2, 2], groups=37), (-2, 37, -19, -33), (37, 1, 5, 5), (37,)),
    "strided depthwise": (
        conv(strides=[2, 2], paddings=[1, 1], groups=48),
        (1, 48, 31, 45),
        (48, 1, 3, 3),
        (48,),
    ),
    "groups of 4": (conv(paddings=[1, 1], groups=9), (-2, 36, -19, -33), (36, 4, 3, 3), (36,)),
    "groups of 8": (conv(strides=[2, 2], groups=5), (1, 40, 19, 33), (40, 8, 3, 2), (40,)),
    "reductions": (lambda x: (x.sum(0), x.max(1), x.mean([0, 2]), x.sum()), (-7, 300, -45)),
    "softmax": (lambda x: pd.softmax(x), (-90, 1001)),
    "short rows": (lambda x, w: normalised(x + w) * w, (-3, -301, 77), (77,)),
    "attention": (attention, (-2, 3, -67, 15), (-2, 3, -45, 15), (-2, 3, -45, 70)),
    "static attention": (attention, (2, 1, 31, 8), (2, 1, 100, 8), (2, 1, 100, 8)),
    "short attention": (attention, (5, 23, 8), (5, 3, 8), (5, 3, 20)),
    "turned": (lambda x, y: x.T * y + pd.exp(x).T, (-75, -37), (-37, -75)),
    "turned and padded": (
        lambda x: pd.pad(pd.transpose(x, [2, 1, 0]), 1.5, [2, 1, 0, 0, 3, 30]),
        (41, -3, 16),
    ),
    "turned into a part": (lambda x: pd.concat([x.T, 2 * x.T[:, 1:]], 1), (-9, 130)),
    "tokens of an image": (
        lambda x, w: normalised(pd.transpose(pd.flatten(pd.conv2d(x, w), 2, 3), [0, 2, 1])),
        (-2, 8, -9, -11),
        (24, 8, 1, 1),
    ),
    "movement": (lambda x: pd.concat([x.T[::2], pd.pad(x, 1.5, [0, 0, 1, 2]).T]), (-211, 345)),
}


def plain(program, arguments):
    code = tools.compile_str(
        str(pyir.to_linalg(program)),
        target_backends=["llvm-cpu"],
        extra_args=["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false"],
    )
    results = iree.runtime.load_vm_flatbuffer(code, driver="local-sync").main(*arguments)
    return [x.to_host().copy() for x in (results if isinstance(results, tuple) else [results])]


def traced(fn, shapes, dtype):
    dims = (tuple(None if n < 0 else n for n in shape) for shape in shapes)
    return pyir.trace(fn, *(pyir.TensorSpec("", np.dtype(dtype), shape) for shape in dims))


@pytest.mark.parametrize("name", KERNELS)
def test_against_plain_linalg(name):
    fn, *shapes = KERNELS[name]
    dtype = "float64" if name in ("batched matmul", "strided") else "float32"
    arguments = [normal(*map(abs, shape), dtype=dtype) for shape in shapes]
    expected = plain(pyir.trace(fn, *arguments), arguments)
    for target in (name for name, processor in PROCESSORS.items() if processor.is_present):
        function = pyir.compile(traced(fn, shapes, dtype), target=target, threads=2)
        assert_all_close(function(*arguments), expected, target)


@pytest.mark.parametrize("target", [name for name, x in PROCESSORS.items() if not x.is_present])
def test_other_processors_compile_and_are_refused_here(target, tmp_path):
    fn, *shapes = KERNELS["dense"]
    program = traced(lambda x, w, b: pd.conv2d(fn(x, w, b), w[:, :1], groups=24), shapes, "float32")
    pyir.compile_to_file(program, tmp_path / "m.vmfb", target=target)
    with pytest.raises(pyir.LoadError, match=f"for {target}, which this processor lacks"):
        pyir.load_compiled(tmp_path / "m.vmfb")


def test_a_long_sum_stays_accurate():
    assert pyir.jit(lambda x: x.sum())(np.full(20_000_000, 1, np.float32)) == 20_000_000


def test_rows_that_are_read_across_are_not_chained():
    x = normal(40, 40)
    y = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    assert_all_close([pyir.jit(lambda x: pd.softmax(x) + pd.softmax(x).T)(x)], [y + y.T])


@pytest.mark.parametrize(
    ("fn", "shapes"),
    [
        (lambda x, w: x @ w, [(-131, 66), (66, 75)]),
        (lambda x, w: pd.matmul(x, w, False, True), [(-3, -37, 32), (-41, 32)]),
        (
            lambda x, w: pd.conv2d(x, w, strides=[2, 2], paddings=[1, 1]),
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
    assert_all_close(found, plain(pyir.trace(fn, *rounded), rounded))


def test_a_first_layer_with_a_huge_stride():
    x, w = normal(1, 3, 2, 5), normal(16, 3, 1, 2)
    shapes = [(-1, 3, 2, -5), w.shape]
    program = traced(lambda x, w: pd.conv2d(x, w, strides=[1, 10**6]), shapes, "float64")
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
        for fn in (after_relu(pd.matmul), pd.matmul)
    )
    (found,) = sparse(x, w)
    assert any(x.kernel.startswith("sparse") for x in sparse.profile()) == (target != "neon")
    np.testing.assert_array_equal(found, dense(rectified, w)[0])
    with np.errstate(invalid="ignore"):
        expected = (rectified[..., None].astype(float) * w).sum(-2)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("resident", [True, False])
def test_skipping_zeros_in_any_number_of_rows(resident):
    w = normal(64, 128, dtype="float32")
    program = traced(lambda x: pd.relu(x) @ w, [(-1, -1, 64)], "float32")
    function = pyir.compile(program, resident=resident, threads=3)
    for rows in (0, 1, 2, 239, 241, 5001):
        x = normal(1, rows, 64, dtype="float32")
        assert_all_close(function(x), [np.maximum(x, 0) @ w], rows)
