"""The overlap of simple polygons, which need not be convex.

On a vertical line, a polygon is the signed sum of the half-lines below its edges. So the area that
two share is a signed sum, over the pairs of their edges, of half the area between the two edges.
That is continuous in the corners, and has no special case for edges that touch.
"""

from typing import NamedTuple, Self

import numpy as np

from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import reduce, unsqueeze, where, widen
from pyir.dialects_td.core.values import Tensor


class _Edges(NamedTuple):
    x0: Tensor
    y0: Tensor
    x1: Tensor
    y1: Tensor

    @classmethod
    def of(cls, polygons: Tensor, new_axis: int) -> Self:
        starts = widen(polygons[:, 0::2]), widen(polygons[:, 1::2])
        ends = (pd.roll(x, [-1], [1]) for x in starts)
        return cls(*(unsqueeze(x, new_axis) for x in (*starts, *ends)))

    def area(self) -> Tensor:
        base = reduce(self.y0, "min", [1, 2])
        strips = (self.x1 - self.x0) * ((self.y0 - base) + (self.y1 - base))
        return abs(_total(strips)) / 2

    def height(self, x: Tensor) -> Tensor:
        return self.y0 + (self.y1 - self.y0) * ((x - self.x0) / (self.x1 - self.x0))


def _total(x: Tensor) -> Tensor:
    return reduce(x, "sum", [1, 2], keep=False)


def polygon_iou(first: Tensor, second: Tensor) -> Tensor:
    """The intersection over the union, for rows of x1, y1, x2, y2, ... It is 0 without area."""
    a, b = _Edges.of(first, 2), _Edges.of(second, 1)
    left = a.x0.minimum(a.x1).maximum(b.x0.minimum(b.x1))
    right = a.x0.maximum(a.x1).minimum(b.x0.maximum(b.x1))
    near, far = (a.height(x) - b.height(x) for x in (left, right))
    spread = abs(near) + abs(far)
    gap = where(near * far < 0, (near * near + far * far) / spread, spread) / 2
    between = where(left < right, gap * (right - left), 0)
    shared = abs(_total(between * pd.sign(a.x1 - a.x0) * pd.sign(b.x1 - b.x0))) / 2
    # The terms of polygons that lie apart cancel, but for their rounding.
    heights = where(
        left < right, (abs(a.y0) + abs(a.y1) + abs(b.y0) + abs(b.y1)) * (right - left), 0
    )
    is_apart = shared <= _total(heights) * float(np.finfo(shared.dtype).eps)
    return where(is_apart, 0, shared / (a.area() + b.area() - shared)).astype(first.dtype)
