"""Keeps sums of squares within the range of their dtype."""

from collections.abc import Iterable

import numpy as np

from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import reduce, where
from pyir.dialects_td.core.values import Tensor, scalar


def scale_for(squares: Tensor, epsilon: float = 0) -> Tensor:
    """A power of two to multiply numbers by, given the sum of their squares as it came out.

    It is 1 unless that sum is near or past an end of the range, and it changes no rounding.
    An `epsilon` that is added to the squares hides the small ones, which then need no scale.
    """
    top = np.finfo(squares.dtype).maxexp
    huge, tiny = 2.0 ** (top * 3 // 4), 2.0 ** (-top // 2)
    scale = where(squares > huge, 2.0 ** (-top * 5 // 8), scalar(1, squares.dtype))
    return scale if epsilon >= tiny else where(squares < tiny, 2.0 ** (top * 11 // 16), scale)


def scaled(x: Tensor, axes: Iterable[int], epsilon: float = 0) -> tuple[Tensor, Tensor]:
    """x times the scale for its elements along `axes`, and that scale."""
    scale = scale_for(reduce(x * x, "sum", axes), epsilon)
    return x * scale, scale


def inverse_root(squares: Tensor, scale: Tensor, epsilon: float) -> Tensor:
    """The factor that normalises scaled numbers: 1 / sqrt(squares + epsilon * scale ** 2)."""
    unit = where(squares.equals(0), 1, scale)  # There a small scale would lose epsilon.
    return pd.rsqrt(squares + epsilon * unit * unit) * (unit / scale)
