"""Extents and small integer tensors are tracked symbolically. That must never show in a result."""

import numpy as np
import pytest

import pyir
from pyir import f32, f64, i32, i64, pd

A, C = 6364136223846793005, 1442695040888963407  # Knuth's generator.
EXTREMES = [-(2**63), 2**63 - 1, 2**62, -(2**62), 2**63 - 5, 0, -1, 7, 2**32, -(2**61) - 3]


def build(function, *specs, **options):
    return pyir.compile(pyir.trace(function, *specs), threads=1, **options)


def test_a_comparison_of_extents_is_a_run_time_value():
    def tests(x, y):
        m, n = x.shape[0], y.shape[0]
        return m == 0, m != n, ~(m > 2) & (n == 3.0), (m == n) | (np.int32(2) == m), m / 2, m**2

    function = build(tests, f64[None], f64[None])
    for m, n in [(0, 0), (2, 3), (3, 3), (5, 1)]:
        wanted = m == 0, m != n, m <= 2 and n == 3, m in (n, 2), m / 2, m**2
        found = function(np.ones(m), np.ones(n))
        assert [(x.item(), type(x.item())) for x in found] == [(x, type(x)) for x in wanted]


def test_a_loop_ends_on_unequal_extents():
    def total(x):
        step = lambda x, s: (x[1:], s + x[0])  # noqa: E731
        return pd.while_loop(lambda x, s: x.shape[0] != 0, step, (x, 0.0))[1]

    assert build(total, f64[None])(np.arange(5.0), timeout=20) == (10,)


@pytest.mark.parametrize("test", [lambda x: x.shape[0] == 0, lambda x: x.shape == (3,)])
def test_python_cannot_test_an_open_extent(test):
    with pytest.raises(pyir.Error, match=r"pd\.cond"):
        pyir.trace(lambda x: x if test(x) else -x, f64[None])


def test_extents_divide_as_python_integers_do():
    function = build(lambda x, y: divmod(x.shape[0], y.shape[0] - 3), f64[None], f64[None])
    for n in (0, 1, 5):
        assert function(np.ones(7), np.ones(n)) == divmod(7, n - 3)
    with pytest.raises(pyir.ExecutionError, match="division by zero"):
        function(np.ones(7), np.ones(3))


def wrapping(xp, x, y):
    positive = xp.maximum(x, 0)
    return [
        (x * A + C) % 1000,
        x * 10 // 10 == x,
        x + 1 > x,
        x < y,
        x - y >= 0,
        positive * positive >= 0,
        xp.maximum(x + 5, x),
        abs(xp.minimum(x, 0)) >= 0,
        x // 2**40 // 2**40,
        (x * 2**32) * 2**32 == 0,
    ]


def test_int64_wraps_where_its_elements_are_tracked():
    """The host computes on scalars that a loop carries, from what is known about them."""

    def in_loop(x, y, table):
        def body(i, a, b, results):
            found = [z.astype("int64") for z in wrapping(pd, a, b)]
            found.append(table[(a * A + C) % 1000])
            return i + 1, x[(i + 1) % count], y[(i + 1) % count], results.at[i].set(pd.stack(found))

        start = 0, x[0], y[0], pd.zeros([count, 11], "int64")
        return pd.while_loop(lambda i, *_: i < count, body, start)[-1]

    x, count = np.array(EXTREMES), len(EXTREMES)
    y = np.roll(x, 3)
    wanted = wrapping(np, x, y)
    found = pyir.jit(in_loop, threads=1)(x, y, np.arange(1000))
    np.testing.assert_array_equal(found.T, [*wanted, wanted[0]])


def test_arithmetic_on_a_shape_tensor_wraps():
    def powers(n, m):
        return (n * A + C) % 1000, n * n * n * n // n, m * m // m, m * 100_000 > 0

    function = build(lambda x: powers(pd.shape64(x)[:1], pd.shape(x)[:1]), f32[None, 0])
    wanted = powers(np.int64([99_999]), np.int32([99_999]))
    for found, value in zip(function(np.ones((99_999, 0), np.float32)), wanted, strict=True):
        assert found[0] == value[0]


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("spec", [i64[32], i64[33], i32[None]])
def test_integer_division_by_zero_raises(spec, resident):
    def divide(x, y, kind):
        unused = lambda: (x // y) * 0  # noqa: E731
        return pd.cond(
            kind < 2, lambda: pd.cond(kind < 1, unused, lambda: x % y), lambda: pd.divide(x, y)
        )

    function = build(divide, spec, spec, i64, resident=resident)
    x = np.arange(1, 1 + (spec.shape[0] or 50), dtype=spec.dtype)
    for kind in range(3):
        assert (function(x, x, kind)[0] == kind // 2).all()
        with pytest.raises(pyir.ExecutionError, match="integer division by zero"):
            function(x, x - 9, kind)


def test_a_zero_divisor_that_divides_nothing_is_no_error():
    function = build(lambda x, go: pd.cond(go, lambda: x // 0, lambda: x), i64[None], pyir.boolean)
    assert function([1, 2], False)[0].tolist() == [1, 2]
    assert function(np.zeros(0, np.int64), True)[0].size == 0
    with pytest.raises(pyir.ExecutionError, match="integer division by zero"):
        function([1, 2], True)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integer_powers_wrap(dtype):
    x = np.arange(-9, 10, dtype=dtype)[:, None]
    y = np.array([0, 1, 5, 63, 64, 70, 1001, np.iinfo(dtype).max], dtype)
    np.testing.assert_array_equal(pyir.jit(lambda x, y: x**y, threads=1)(x, y), x**y)


def test_bounds_past_int32_are_bounds():
    keys = [slice(2**31 + 2, 2**31 + 5), slice(-(2**31) - 3, 36), slice(2**31 + 30, None)]
    keys += [slice(3, None, 2**31), slice(None, None, 2**63 - 1), slice(2**31 + 4, 2**31, -1)]
    x = np.zeros(2**31 + 37, np.uint8)  # Its pages are never touched.
    x[:40], x[-40:] = np.arange(40), np.arange(100, 140)
    for spec in (x, pyir.u8[None]):
        found = build(lambda x: [x[key] for key in keys], spec)(x)
        assert [y.tolist() for y in found] == [x[key].tolist() for key in keys]


def test_a_chain_of_products_of_extents_compiles():
    def squares(x):
        for _ in range(9):
            x = (pd.concat([x, x[:1]])[:, None] * x).reshape(-1)
        return x

    assert build(squares, f64[None])(np.zeros(0))[0].size == 0


def test_a_long_chain_of_open_extents_compiles():
    def differences(x, y):
        for _ in range(12):
            x = x[1:] - x[:-1]
        for step in range(90):  # Nothing shortens this chain.
            y = pd.concat([y[::2], y[1::2]]) if step % 30 == 0 else y[:-1] if step % 2 else y[1:]
        return x, y

    def reference(y):
        for step in range(90):
            y = np.r_[y[::2], y[1::2]] if step % 30 == 0 else y[:-1] if step % 2 else y[1:]
        return y

    function = build(differences, f64[None], f64[None])
    for count in (400, 5):
        x = np.random.default_rng(0).random(count)
        found = function(x, x)
        np.testing.assert_allclose(found[0], np.diff(x, 12), atol=1e-9)
        np.testing.assert_array_equal(found[1], reference(x))
