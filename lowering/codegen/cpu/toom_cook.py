"""The matrices of Winograd's F(m, r) along one axis, after Lavin and Gray (2016).

`pixels` outputs of a filter with `taps` entries are `of_products @ (of_filter @ g * of_image @ d)`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyfromroots
from numpy.typing import NDArray

# The last place stands for infinity. More points than these would round too much in f32.
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
_PIXELS = 4

Matrix = NDArray[Any]


@dataclass(frozen=True)
class Scheme:
    """A window that is too long is cut into `parts`, whose products are summed."""

    pixels: int
    taps: int
    parts: int

    @classmethod
    def for_window(cls, length: int) -> "Scheme":
        parts = -(-length // (len(_POINTS) + 2 - _PIXELS))
        return cls(_PIXELS if length > 1 else 1, -(-length // parts), parts)

    @property
    def places(self) -> int:
        return self.pixels + self.taps - 1

    @property
    def reach(self) -> int:
        """The pixels that a tile reads, in all parts."""
        return self.pixels + self.parts * self.taps - 1

    @property
    def _points(self) -> Matrix:
        return np.array(_POINTS[: self.places - 1], float)

    def _powers(self, count: int) -> Matrix:
        return np.vstack([np.vander(self._points, count, increasing=True), np.eye(count)[-1]])

    @property
    def of_image(self) -> Matrix:
        points = self._points
        rows = [[*polyfromroots(points[points != point]), 0] for point in points]
        return np.array([*rows, polyfromroots(points)])

    @property
    def of_filter(self) -> Matrix:
        scales = [np.prod(point - self._points[self._points != point]) for point in self._points]
        return self._powers(self.taps) / np.array([*scales, 1])[:, None]

    @property
    def of_products(self) -> Matrix:
        return self._powers(self.pixels).T
