"""Every kind of sum against its exact value. The terms are positive, so errors pile up."""

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS

TENTH = np.float32(0.1)
# A chain of additions misses these by more than 1e-5 from a few thousand terms on.
SUMS, PRODUCTS = 5e-7, 6e-6
HALVES = [np.float16, ml_dtypes.bfloat16]


def run(fn, *arguments, is_open=False, **options):
    specs = [
        pyir.TensorSpec("", x.dtype, (None,) * x.ndim if is_open else x.shape) for x in arguments
    ]
    return pyir.compile(pyir.trace(fn, *specs), threads=1, **options)(*arguments)


def tenths(*shape, dtype=np.float32):
    return np.full(shape, TENTH, dtype)


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def assert_counts(found, count, tolerance):
    np.testing.assert_allclose(found.astype(float), float(TENTH) * count, rtol=tolerance)


# Each has a function, the shapes of its image and its filter, and the kernel that is to run.
DEEP = {
    "dense": (pd.matmul, (7, 100_001), (100_001, 19), "contraction"),
    "batched": (pd.matmul, (2, 3, 50_000), (2, 50_000, 5), "contraction"),
    "one column": (pd.matmul, (3, 100_001), (100_001, 1), "reduction"),
    "sparse": (lambda x, w: pd.relu(x) @ w, (5, 20_001), (20_001, 128), None),
    "window": (pd.conv2d, (1, 600, 7, 8), (9, 600, 7, 7), "contraction"),
    "long window": (pd.conv2d, (1, 1, 1, 30_003), (2, 1, 1, 30_000), "contraction"),
    "tall window": (pd.conv2d, (1, 3, 4000, 5), (2, 3, 4000, 3), "contraction"),
    "winograd": (pd.conv2d, (1, 4096, 18, 18), (16, 4096, 3, 3), "winograd"),
    "depthwise": (
        lambda x, w: pd.conv2d(x, w, groups=3),
        (1, 3, 9000, 4),
        (3, 1, 9000, 3),
        "depthwise",
    ),
    "wide depthwise": (
        lambda x, w: pd.conv2d(x, w, groups=3),
        (1, 3, 1, 20_002),
        (3, 1, 1, 20_000),
        None,
    ),
}


@pytest.mark.parametrize("name", DEEP)
def test_products(name):
    fn, image, filter, kernel = DEEP[name]
    x, w = tenths(*image), ones(*filter)
    function = pyir.compile(pyir.trace(fn, x, w), threads=1, profile=True)
    depth = w[0].size if len(filter) == 4 else filter[-2]
    assert_counts(function(x, w)[0], depth, 5 * PRODUCTS if name == "winograd" else PRODUCTS)
    assert kernel is None or any(time.kernel.startswith(kernel) for time in function.profile())


@pytest.mark.parametrize("resident", [True, False])
def test_open_depths_on_both_sides_of_a_run(resident):
    spec = pyir.f32[None, None]
    program = pyir.trace(lambda x, w: (x @ w, x.sum(1), w.sum(0), x.sum()), spec, spec)
    function = pyir.compile(program, threads=1, resident=resident)
    random = np.random.default_rng(0)
    for depth in (0, 1, 31, 32, 33, 511, 512, 513, 1024, 1025, 40_000):
        x, w = (random.integers(-9, 10, s).astype("f") for s in [(7, depth), (depth, 19)])
        for found, wanted in zip(function(x, w), (x @ w, x.sum(1), w.sum(0), x.sum()), strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_ones_add_up_past_the_last_integer_of_a_float():
    x = ones(2, 2**24 + 1000)
    for found in run(lambda x: (x @ x.T, x @ x[0]), x):
        assert (found == x.shape[1]).all()


def test_a_long_sum_keeps_infinities():
    x = ones(4, 5000)
    x[0, 3], x[1, 700], x[1, 4000], x[2, :2000] = np.inf, np.inf, -np.inf, -3e38
    index = np.zeros(5000, np.int64)

    def sums(x, w, index):
        added = pd.index_add(pd.zeros_like(x[:, :1]), index, x, 1)
        return x.sum(1), x.T.sum(0), (x @ w)[:, 0], added[:, 0]

    for found in run(sums, x, ones(5000, 3), index):
        np.testing.assert_array_equal(found, [np.inf, np.nan, -np.inf, 5000])


@pytest.mark.parametrize("target", [name for name, x in PROCESSORS.items() if x.is_present])
@pytest.mark.parametrize(("depth", "size"), [(9000, 1), (100, 3), (520, 2)])
def test_skipping_zeros_changes_no_bit_of_a_long_sum(depth, size, target):
    random = np.random.default_rng(0)
    x = np.maximum(random.standard_normal((1, depth, 5, 7), np.float32), 0)
    w = random.standard_normal((128, depth, size, size), np.float32)

    def both(x, w):
        return [pd.conv2d(z, w, [2, 2], [size // 2] * 2) for z in (x, pd.relu(x))]

    np.testing.assert_array_equal(*run(both, x, w, target=target))


@pytest.mark.parametrize(("dtype", "is_open"), [(np.float32, False), (np.float64, True)])
def test_reductions(dtype, is_open):
    def sums(long, tall, box):
        return long.sum(), tall.sum(0), box.sum([0, 2]), box.sum([0, 1])

    shapes = [(3_000_001,), (300_000, 3), (31, 17, 31)]
    found = run(sums, *(np.full(shape, 0.1, dtype) for shape in shapes), is_open=is_open)
    for total, count in zip(found, [3_000_001, 300_000, 31 * 31, 31 * 17], strict=True):
        wanted = float(dtype(0.1)) * count
        np.testing.assert_allclose(total.astype(float), wanted, rtol=4 * np.finfo(dtype).eps)


def test_pools():
    def pools(x):
        return [
            pd.pool2d(x, size, [50, 50], pooling_type="avg", adaptive=adaptive)
            for size, adaptive in [([1, 1], True), ([2, 3], True), ([32, 32], False)]
        ]

    for found in run(pools, tenths(1, 2, 500, 700)):
        assert_counts(found, 1, 2 * SUMS)


@pytest.mark.parametrize("groups", [1, 4])
def test_the_gradient_of_a_filter(groups):
    x, w = tenths(8, 4, 130, 130), ones(4, 4 // groups, 3, 3)
    program = pyir.vjp(pyir.trace(lambda x, w: pd.conv2d(x, w, groups=groups), x, w))
    *_, dw = pyir.compile(program, threads=1)(x, w, ones(8, 4, 128, 128))
    assert_counts(dw, 8 * 128 * 128, PRODUCTS)


def test_a_wide_depthwise_window_has_each_weight_in_its_place():
    random = np.random.default_rng(0)
    x, w = (random.integers(-9, 10, s).astype("f") for s in [(2, 3, 2, 700), (3, 1, 2, 600)])
    wanted = np.einsum("nchwij,czij->nchw", sliding_window_view(x, (2, 600), (2, 3)), w)
    np.testing.assert_array_equal(run(lambda x, w: pd.conv2d(x, w, groups=3), x, w)[0], wanted)


@pytest.mark.parametrize("dtype", [*HALVES, np.float32, np.float64])
def test_scatters(dtype):
    def scatters(x, index, updates):
        return [
            pd.index_add(x, index, updates),
            pd.scatter_nd_add(x, index[:, None], updates),
            pd.scatter(x, index, updates, overwrite=False),
            pd.index_put(x, [index], updates, accumulate=True),
            pd.put_along_axis(x, pd.tile(index[:, None], [1, 11]), updates, 0, "add"),
        ]

    index = np.arange(120_000) % 3 % 2 * 3
    updates = np.full((index.size, 11), 0.1, dtype)
    wanted = np.bincount(index, minlength=5)[:, None] * np.full(11, float(updates[0, 0]))
    for found in run(scatters, np.zeros((5, 11), dtype), index, updates):
        np.testing.assert_allclose(found.astype(float), wanted, rtol=ml_dtypes.finfo(dtype).eps)


@pytest.mark.parametrize("resident", [True, False])
def test_a_scatter_forgets_the_rounding_of_the_one_before(resident):
    def repeated(x, index, updates):
        return pd.fori_loop(0, 2, lambda i, y: pd.index_add(y * 0, index, updates), x)

    updates = np.float16([[2048, 1], [1, 2048]])
    (found,) = run(repeated, np.zeros((3, 2), "e"), np.zeros(2, int), updates, resident=resident)
    assert found.tolist() == [[2048, 2048], [0, 0], [0, 0]]


def test_weighted_counts():
    bins, weights = np.zeros(1_000_000, np.int64), tenths(1_000_000)

    def counts(bins, weights):
        return pd.bincount(bins, weights), pd.histogram(weights, weights, 1, 0.0, 1.0)

    for found in run(counts, bins, weights):
        assert_counts(found, bins.size, SUMS)


@pytest.mark.parametrize("dtype", HALVES)
def test_gradients_in_half_precision(dtype):
    def forward(table, bias, line, index):
        windows = pd.unfold(line, [1, 1024], [1, 1], [0, 0, 0, 0], [1, 1])
        return pd.embedding(index, table) + bias, windows

    table, bias, line = (ones(*shape, dtype=dtype) for shape in [(2, 3), (3,), (1, 1, 1, 2047)])
    index = np.zeros(8192, np.int64)
    function = pyir.compile(pyir.vjp(pyir.trace(forward, table, bias, line, index)), threads=1)
    douts = ones(8192, 3, dtype=dtype), ones(1, 1024, 1024, dtype=dtype)
    *_, dtable, dbias, dline = function(table, bias, line, index, *douts)
    assert dtable.tolist() == [[8192] * 3, [0] * 3]
    assert dbias.tolist() == [8192] * 3
    assert dline[0, 0, 0, 1023] == 1024
