"""Complex functions beside NumPy's: on the branch cuts, at zeros and infinities, and in range."""

import itertools

import numpy as np
import pytest
from support import DEVICE, assert_close, compiled, normal

import pyir

NAMES = """
    sqrt exp log log2 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh
    negative conjugate
"""
DTYPES = [np.complex64, np.complex128]


def grid(parts, dtype):
    signed = [sign * part for part in parts for sign in (1.0, -1.0)]
    return np.array([complex(x, y) for x, y in itertools.product(signed, signed)], dtype)


def landmarks(dtype):
    info = np.finfo(dtype)
    top, tiny, eps = float(info.max), float(info.tiny), float(info.eps)
    small = [0, tiny * eps * 8, tiny, tiny**0.5 / 9, 1e-10, 0.3, 1 - eps, 1, 1 + eps, 1.6, 3, 30]
    return grid([*small, 50, np.log(top) + 0.5, 1e10, top**0.5 * 9, top, np.inf, np.nan], dtype)


def mismatches(found, wanted, has_signs):
    """Each part must be near, beside the larger one. Zeros and infinities must be exact."""
    info = np.finfo(wanted.dtype)
    found, wanted = (np.stack([x.real, x.imag]) for x in (found, wanted))
    size = np.where(np.isfinite(wanted), abs(wanted), 0).max(0)
    is_near = abs(found - wanted) <= 8 * info.eps * size + 8 * info.smallest_subnormal
    is_right = is_near | (found == wanted) | (np.isnan(found) & np.isnan(wanted))
    has_sign = np.signbit(found) == np.signbit(wanted)
    is_right = np.where(has_signs, is_right & (has_sign | np.isnan(wanted)), is_right)
    is_right |= ~has_signs & np.isinf(wanted) & np.isinf(found) & np.isnan(wanted[::-1])
    return ~is_right.all(0)


@pytest.mark.parametrize("dtype", DTYPES)
@np.errstate(all="ignore")
def test_functions_agree_with_numpy_everywhere(dtype):
    z, functions = landmarks(dtype), [getattr(np, name) for name in NAMES.split()]
    results = compiled(lambda z: [f(z) for f in functions], z, device=DEVICE)(z)
    wrong = {}
    for function, found in zip(functions, results, strict=True):
        wanted = function(z)
        # C leaves some signs open where an operand is NaN, or an angle is infinite.
        has_signs = np.isfinite(z) | (~np.isnan(z) & (wanted != 0) & ~np.isnan(wanted))
        if (
            bad := mismatches(found, wanted, has_signs & np.isfinite(z) | is_arc(function, z))
        ).any():
            wrong[function.__name__] = bad.sum(), z[bad][:4], found[bad][:4], wanted[bad][:4]
    assert not wrong


def is_arc(function, z):
    return ~np.isnan(z) & function.__name__.startswith(("arc", "log", "sqrt"))


@pytest.mark.parametrize("dtype", DTYPES)
@np.errstate(all="ignore")
def test_quotients_and_powers_agree_with_numpy(dtype):
    points = grid([0, 0.5, 2, 3], dtype)
    z, w = (x.ravel() for x in np.meshgrid(np.append(points, dtype(np.inf)), points))

    def function(z, w):
        return z / w, z * w, np.sign(w), w**3, w**0.5, np.log1p(w), np.expm1(w), w**z

    *results, powers = compiled(function, z, w, device=DEVICE)(z, w)
    *expected, wanted = function(z, w)
    for i, pair in enumerate(zip(results, expected, strict=True)):
        assert not mismatches(*pair, np.isfinite(z) & (i < 2)).any(), i
    assert_close(powers[np.isfinite(z)], wanted[np.isfinite(z)], tolerance=50 * np.finfo(dtype).eps)
    is_exact = (z.imag == 0) & (z.real >= 2) & np.isfinite(z)
    assert np.array_equal(powers[is_exact], wanted[is_exact])


def test_small_arguments_keep_their_digits():
    z = normal(20, dtype=np.complex128) * 1e-12
    grown, logarithm = compiled(lambda z: (np.expm1(z), np.log1p(z)), z, device=DEVICE)(z)
    assert_close(grown, z + z * z / 2, tolerance=1e-15)
    assert_close(logarithm, z - z * z / 2, tolerance=1e-15)


def test_products_stay_in_range_where_numpy_does():
    function = compiled(lambda z: (z.prod(), pyir.pd.cumprod(z)), pyir.c128[None], device=DEVICE)
    turns = np.exp(1j * normal(1001))
    for z in (np.array([1e-200j, 1e200, 1e-200, 1e200j, 1e200]), turns, turns[:1], turns[:0]):
        product, products = function(z)
        assert_close(product, z.prod())
        assert_close(products, z.cumprod())
