"""Fourier transforms of any length in n log n steps.

A length made of small factors takes one Stockham stage for each, which is a matrix product. Any
other length, or one that is known only at run time, becomes a convolution of a power-of-two length
by Bluestein's identity.
"""

import math

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, possibly
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    narrow,
    positions,
    reshape,
    transpose,
    where,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.control_flow import while_loop
from pyir.dialects_td.primitives.products import swap_last

_LARGEST_RADIX = 32


def fft(rows: Tensor) -> Tensor:
    """The forward transform of each row of a complex matrix, unscaled."""
    return _bluestein(rows) if _radices(rows.shape[1]) is None else _stockham(rows)


def _roots(powers: Tensor, order: Extent, dtype: DType) -> Tensor:
    """exp(-2 pi i powers / order). The angle is reduced in integers, where that is exact."""
    order, real = extents.maximum(order, 1), dtypes.part_of(dtype)
    nearest = (powers + order // 2) % order - order // 2
    angle = nearest.astype(real) / order * (-2 * math.pi)
    return pd.complex(pd.cos(angle), pd.sin(angle))


def _stage(rows: Tensor, radix: Extent, rest: Extent, done: Extent) -> Tensor:
    """Split each of `done` interleaved transforms of length `radix * rest` into `radix` more."""
    count, digits = rows.shape[0], positions(radix)
    matrix = _roots(positions(radix, 0, 2) * digits, radix, rows.dtype)
    mixed = prim.dot(transpose(reshape(rows, [count, radix, rest, done]), (0, 2, 3, 1)), matrix)
    if possibly(rest != 1):
        mixed = mixed * _roots(positions(rest, 0, 3) * digits, radix * rest, rows.dtype)
    return reshape(swap_last(mixed), rows.shape)


def _radices(length: Extent) -> list[int] | None:
    """Factors of a static length, of which none is too large, if it has such."""
    if not isinstance(length, int):
        return None
    found = []
    while length > 1:
        found.append(max(n for n in range(1, _LARGEST_RADIX + 1) if length % n == 0))
        if found[-1] == 1:
            return None
        length //= found[-1]
    return found


def _stockham(rows: Tensor) -> Tensor:
    """The transform of each row. A length that is not static must be a power of two."""
    length = rows.shape[1]
    if (radices := _radices(length)) is not None:
        for i, radix in enumerate(radices):
            rows = _stage(rows, radix, math.prod(radices[i + 1 :]), math.prod(radices[:i]))
        return rows

    def stage(counter: Tensor, real: Tensor, imag: Tensor) -> list[Tensor]:
        done = extents.maximum(counter.extent, 1)
        radix = extents.clamp(length // done, 1, _LARGEST_RADIX)
        out = _stage(pd.complex(real, imag), radix, length // done // radix, done)
        return [counter * radix, pd.real(out), pd.imag(out)]

    start = [scalar(1, dtypes.INT64), pd.real(rows), pd.imag(rows)]
    return pd.complex(*while_loop(lambda done, *_: done < length, stage, start)[1:])


def _power_of_two(least: Extent) -> Extent:
    if isinstance(least, int):
        return 1 << (least - 1).bit_length()
    (power,) = while_loop(lambda n: n < least, lambda n: [n * 2], [scalar(1, dtypes.INT64)])
    return extents.maximum(power.extent, 1)


def _bluestein(rows: Tensor) -> Tensor:
    """Since 2jk = j² + k² - (k - j)², the transform is a convolution between two chirps."""
    count, length = rows.shape
    size = _power_of_two(2 * length - 1)
    chirp = _roots(positions(length) * positions(length), 2 * length, rows.dtype)
    distance = positions(size, 1, 2).minimum(size - positions(size))
    kernel = _roots(-distance * distance, 2 * length, rows.dtype)
    padded = reshape(prim.pad(rows * chirp, (0, 0), (0, size - length)), [count, size])
    spectra = _stockham(pd.concat([padded, where(distance < length, kernel, 0)]))
    product = narrow(spectra, 0, 0, count) * narrow(spectra, 0, count, 1)
    convolved = pd.conj(narrow(_stockham(pd.conj(product)), 1, 0, length))
    return times_real(convolved * chirp, 1 / scalar(size, dtypes.part_of(rows.dtype)))


def times_real(z: Tensor, factor: Tensor) -> Tensor:
    return pd.complex(pd.real(z) * factor, pd.imag(z) * factor)
