"""The kernels that sort and suppress, against NumPy, on each processor that is present."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import kinds_that_ran

import pyir
from pyir import pd
from pyir.runtime.targets import PROCESSORS

PRESENT = [name for name, processor in PROCESSORS.items() if processor.is_present]
# Around a vector, a block and a run, and with a last run that has no partner.
LENGTHS = [0, 1, 2, 7, 31, 32, 33, 64, 65, 129, 1000, 2047, 2048, 2049, 4097, 10_241, 70_001]


def with_ties(shape, dtype):
    """Half of the elements have any bits, and the others are a few special values."""
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    x = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    if dtype.kind in "iu":
        special = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    else:
        special = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0]
    return np.where(rng.random(shape) < 0.5, x, rng.choice(np.array(special, dtype), shape))


def stable_order(x, axis=-1, descending=False):
    with np.errstate(invalid="ignore"):
        x = x if x.dtype.kind in "biu" else x.astype(np.float64)
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, axis, kind="stable")


def without_odd_floats(x):
    """With no NaN and no -0.0, values are sorted without their positions."""
    with np.errstate(invalid="ignore"):
        return np.where((x != x) | (x == 0), np.zeros_like(x), x)


def assert_sorts(function, x, axis=-1, descending=False):
    found, order = function(x, x), stable_order(x, axis, descending)
    assert_array_equal(found[1], order)
    assert found[0].tobytes() == np.take_along_axis(x, order, axis).tobytes()


def spec(*shape, dtype="float32"):
    return pyir.TensorSpec("", np.dtype(dtype), shape)


def sorts(axis=-1, descending=False):
    """Each result has a sort of its own, since one that lacks the positions takes another way."""
    return lambda x, y: (pd.argsort(x, axis, descending)[0], pd.argsort(y, axis, descending)[1])


def compiled(fn, *specs, **options):
    return pyir.compile(pyir.trace(fn, *specs), threads=2, profile=True, **options)


@pytest.mark.parametrize("target", PRESENT)
def test_open_extents(target):
    function = compiled(sorts(), *[spec(None, None)] * 2, target=target)
    for shape in [(0, 5), *((rows, length) for length in LENGTHS for rows in (1, 3))]:
        x = with_ties(shape, "float32")
        for keys in (x, without_odd_floats(x)):
            assert_sorts(function, keys)
    assert {"sort", "merge"} <= set(kinds_that_ran(function))
    for x in (rising := np.arange(30_000, dtype="float32")[None], -rising, 0 * rising):
        assert_sorts(function, x)


@pytest.mark.parametrize(
    ("dtype", "shape", "axis", "descending"),
    [
        ("float32", (500, 3), 1, True),
        ("float16", (2, 30, 5), 1, False),
        (ml_dtypes.bfloat16, (300,), 0, True),
        ("float64", (2500, 2), 0, True),
        ("int32", (3, 50), 1, True),
        ("uint8", (2, 9), 1, False),
        ("bool", (2, 9), 1, True),
    ],
)
def test_dtypes_and_axes(dtype, shape, axis, descending):
    x = with_ties(shape, dtype)
    function = compiled(sorts(axis, descending), x, x)
    for keys in (x, without_odd_floats(x)):
        assert_sorts(function, keys, axis, descending)


def test_wide_integers_of_any_spread():
    function = compiled(sorts(), *[spec(None, dtype="int64")] * 2)
    x = with_ties((5000,), "int64")
    for keys in (x, x[:0], 0 * x, x >> 31, x >> 32, (x >> 40) + 2**62, x % 2 << 32):
        assert_sorts(function, keys)


def test_the_best_keep_the_order_of_their_ties():
    x = np.random.default_rng(0).integers(0, 300, (3, 5003)).astype("float32")
    x[0, ::500], x[1, 9:] = np.nan, np.nan
    found = compiled(lambda x: pd.topk(x, 40, largest=False)[1], x)(x)[0]
    assert_array_equal(found, stable_order(x)[:, :40])


def greedy(boxes, threshold):
    kept, areas = [], np.prod(boxes[:, 2:] - boxes[:, :2], 1)
    for i, box in enumerate(boxes):
        sides = np.minimum(box[2:], boxes[kept, 2:]) - np.maximum(box[:2], boxes[kept, :2])
        shared = np.prod(np.maximum(sides, 0), 1)
        with np.errstate(invalid="ignore"):
            if not np.any(shared / (areas[i] + areas[kept] - shared) > threshold):
                kept.append(i)
    return kept


@pytest.mark.parametrize("target", PRESENT)
def test_suppression(target):
    function = compiled(lambda x: pd.nms(x, 0.25), spec(None, 4), target=target)
    rng = np.random.default_rng(0)
    for count in (0, 1, 40, 900):
        corners, sides = rng.integers(0, 60, (count, 2)), rng.integers(0, 16, (count, 2))
        boxes = np.hstack([corners, corners + sides]).astype("float32")
        boxes[5::50, 1] = np.nan
        assert_array_equal(function(boxes)[0], greedy(boxes, 0.25))
    assert "suppress" in kinds_that_ran(function)
