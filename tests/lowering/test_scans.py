"""The kernels for scans and compaction, against NumPy."""

import numpy as np
import pytest
from support import kinds_that_ran, normal

import pyir
from pyir import pd
from pyir.dialects_td.core.registry import prim
from pyir.runtime.targets import PROCESSORS

PRESENT = [name for name, processor in PROCESSORS.items() if processor.is_present]
# Empty, short, around a vector and a thread's columns, and long enough for several segments.
SHAPES = [(0, 3), (3, 0), (1, 1), (301, 3), (7, 263), (2, 100_003), (50_001, 3), (700, 259)]


def compiled(fn, dtype, *shape, **options):
    program = pyir.trace(fn, pyir.TensorSpec("", np.dtype(dtype), shape))
    return pyir.compile(program, **{"threads": 2} | options)


def backwards(fn, x, axis):
    return np.flip(fn(np.flip(x, axis), axis), axis)


@pytest.mark.parametrize("target", PRESENT)
def test_sums_along_either_axis_from_either_end(target):
    def sums(x):
        return (
            pd.cumsum(x, 1) * 2,
            pd.cumsum(x, 0),
            *(pd.cumsum(x, i, reverse=True) for i in (1, 0)),
        )

    function = compiled(sums, "float32", None, None, target=target, profile=True)
    for shape in SHAPES:
        x = abs(normal(*shape, dtype="float32"))
        wide = x.astype(float)
        expected = [wide.cumsum(1) * 2, wide.cumsum(0)]
        expected += [backwards(np.cumsum, wide, axis) for axis in (1, 0)]
        for found, wanted in zip(function(x), expected, strict=True):
            np.testing.assert_allclose(found, wanted, rtol=1e-7)
    assert {"scan", "scan_totals"} <= kinds_that_ran(function)


def test_a_long_sum_does_not_depend_on_the_threads():
    x = normal(300_007, dtype="float64")
    program = pyir.trace(pd.cumsum, pyir.TensorSpec("", x.dtype, x.shape))
    alone, shared = (pyir.compile(program, threads=n)(x)[0] for n in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    exact = x.astype(np.longdouble).cumsum()
    assert abs(alone - exact).max() <= max(10 * abs(x.cumsum() - exact).max(), 1e-11)


def test_each_kind_with_special_values():
    def scans(x):
        return pd.cumsum(x, 1), pd.cumprod(x, 1), pd.logcumsumexp(x, 1), *pd.cummax(x, 1)

    x = np.round(normal(6, 37, dtype="float32") * 3) + np.float32(0.5)
    x[0, 9], x[1, [2, 21]], x[2, [5, 6]], x[3, :6] = np.nan, (np.inf, -np.inf), np.inf, -np.inf
    x[4], x[5, :4] = -0.0, (1e-30, 1e30, 1e30, 1e-30)
    sums, products, logs, largest, places = compiled(scans, "float32", 6, 37)(x)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(sums, x.astype(float).cumsum(1), rtol=1e-7)
        np.testing.assert_array_equal(products, x.cumprod(1))
        np.testing.assert_allclose(logs, np.logaddexp.accumulate(x.astype(float), 1), rtol=1e-7)
    assert np.signbit(sums[4]).all()
    np.testing.assert_array_equal(largest, peaks := np.maximum.accumulate(x, 1))
    records = np.where((x == peaks) | np.isnan(x), np.arange(37), 0)
    np.testing.assert_array_equal(places, np.maximum.accumulate(records, 1))


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integers_wrap_around(dtype):
    def scans(x):
        return [prim.scan(x, 0, True, kind) for kind in ("sum", "prod", "min")]

    info = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(info.min, info.max, 70_001, dtype) | 1
    found = compiled(scans, dtype, *x.shape, resident=dtype == "int32")(x)
    for scanned, ufunc in zip(found, (np.add, np.multiply, np.minimum), strict=True):
        np.testing.assert_array_equal(scanned, ufunc.accumulate(x[::-1], dtype=dtype)[::-1])


def test_the_gradients_of_the_primitive():
    def loss(x):
        return (prim.scan(x, 1, True, "max") + 10 * prim.scan(x, 1, False, "sum")).sum()

    (found,) = compiled(pyir.grad(loss), "float32", 1, 4)(np.float32([[1, 5, 2, 3]]))
    np.testing.assert_array_equal(found, [[40, 32, 20, 12]])


@pytest.mark.parametrize("axis", [0, 1])
def test_the_gradients_of_long_products_and_log_sums(axis):
    def gradients(x):
        scans = (pd.cumprod, pd.logcumsumexp)
        return [pyir.grad(lambda x, scan=scan: scan(x, axis).sum())(x) for scan in scans]

    x = 1 + normal(20_001, 19, dtype="float32") / 100
    x = x.T.copy() if axis else x
    function, wide = compiled(gradients, "float32", *x.shape, profile=True), x.astype(float)
    of_products = backwards(np.cumsum, wide.cumprod(axis), axis) / wide
    of_logs = backwards(np.cumsum, 1 / np.exp(wide).cumsum(axis), axis) * np.exp(wide)
    np.testing.assert_allclose(function(x), [of_products, of_logs], rtol=2e-5)
    assert "recurrence" in kinds_that_ran(function)


@pytest.mark.parametrize("resident", [True, False])
def test_compaction_at_any_density(resident):
    def select(x):
        return pd.nonzero(x), pd.masked_select(x, x > 0)

    function = compiled(select, "float32", None, None, resident=resident)
    for shape in [*SHAPES, (2, 64), (2, 32_768)]:
        for share in (0, 0.01, 0.5, 1):
            x = normal(*shape, dtype="float32") * (np.random.default_rng(0).random(shape) < share)
            places, positive = function(x)
            np.testing.assert_array_equal(places, np.argwhere(x))
            np.testing.assert_array_equal(positive, x[x > 0])


def test_compaction_has_its_own_kernels_under_a_gradient():
    loss = pyir.grad(lambda x: (pd.masked_select(x, x > 0) ** 2).sum())
    function, x = compiled(loss, "float32", 70_001, profile=True), normal(70_001, dtype="float32")
    np.testing.assert_allclose(function(x)[0], 2 * np.maximum(x, 0), rtol=1e-6)
    assert {"true_counts", "true_places"} <= kinds_that_ran(function)
