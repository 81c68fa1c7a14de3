"""Sampling grids, whose coordinates run from -1 to 1 and list the last axis first."""

import functools
import itertools
import operator
from typing import Literal

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    common_dtype,
    narrow,
    positions,
    require_rank,
    reshape,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.ops.nn.images import from_channels_last, to_channels_last


def _clip(x: Tensor, low: Extent, high: Extent) -> Tensor:
    """As in Paddle, a coordinate that lies on a limit has no gradient."""
    return where(x <= low, low, where(x >= high, high, x))


def _reflect(x: Tensor, length: Extent) -> Tensor:
    """`x`, mirrored at 0 and at `length` until it lies between them."""
    period = scalar(2 * extents.maximum(length, 1), x.dtype)
    rest = abs(x) - pd.floor(abs(x) / period).detach() * period
    return where(rest > length, period - rest, rest)


class GridSampleOp(PdOp, name="grid_sample"):
    """Reads an image or a volume at the coordinates in the last axis of `grid`."""

    x: Tensor
    grid: Tensor
    mode: Literal["bilinear", "nearest"] = "bilinear"
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros"
    align_corners: bool = True
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        dtype, rank = common_dtype(self.x, self.grid), self.x.rank
        require_rank(self.x, "x", 4, 5)
        require_rank(self.grid, "grid", rank)
        batch = same(self.x.shape[0], self.grid.shape[0], "x and grid must have one batch size")
        same(self.grid.shape[-1], rank - 2, f"a point of the grid needs {rank - 2} coordinates")
        x = to_channels_last(widen(self.x), "NCHW", rank)
        grid = reshape(widen(self.grid), (batch, *self.grid.shape[1:-1], rank - 2))
        taps = [
            self._taps(narrow(grid, rank - 1, rank - 3 - i, 1), extent)
            for i, extent in enumerate(x.shape[1:-1])
        ]

        def weighted(corner: tuple[tuple[Tensor, Tensor, Tensor], ...]) -> Tensor:
            indices, weights, are_inside = zip(*corner, strict=True)
            pixels = prim.gather(x, [positions(batch, 0, rank - 1), *indices])
            if self.padding_mode == "zeros":
                pixels = where(functools.reduce(operator.and_, are_inside), pixels, 0)
            return pixels * functools.reduce(operator.mul, weights)

        out = functools.reduce(operator.add, map(weighted, itertools.product(*taps)))
        return from_channels_last(out, "NCHW").astype(dtype)

    def _taps(self, coordinate: Tensor, extent: Extent) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Along one axis: each pixel that is read, its weight, and whether it exists."""
        place = self._place(coordinate, extent)
        if self.mode == "nearest":
            taps = [(pd.round(place.detach()), scalar(1, place.dtype))]
        else:
            before = pd.floor(place.detach())
            taps = [(before, before + 1 - place), (before + 1, place - before)]
        return [
            (reshape(at.astype(dtypes.INT64), at.shape[:-1]), weight, (at >= 0) & (at < extent))
            for at, weight in taps
        ]

    def _place(self, coordinate: Tensor, extent: Extent) -> Tensor:
        """The coordinate in pixels."""
        length, margin = (extent - 1, 0) if self.align_corners else (extent, 0.5)
        place = (coordinate + 1) * (scalar(length, coordinate.dtype) * 0.5)
        if self.padding_mode == "zeros":
            return _clip(place - margin, -2, extent + 1)  # So that it fits an integer.
        if self.padding_mode == "reflection":
            place = _reflect(place, length)
        return _clip(place - margin, 0, extent - 1)


class AffineGridOp(PdOp, name="affine_grid"):
    """The grid that a batch of affine maps makes of an image or a volume of `output_shape`."""

    input: Tensor
    output_shape: Ints
    align_corners: bool = True
    output: Result[Tensor]

    def decompose(self) -> Tensor:
        require_rank(self.input, "input", 3)
        if (rank := len(self.output_shape)) not in (4, 5):
            raise IRError(f"output_shape must have 4 or 5 entries, not {rank}")
        for found, wanted in zip(self.input.shape[1:], (rank - 2, rank - 1), strict=True):
            same(found, wanted, f"each map must be a {rank - 2} by {rank - 1} matrix")
        shape = (self.input.shape[0], *(1,) * (rank - 2), rank - 2)
        *columns, out = (
            reshape(narrow(widen(self.input), 2, i, 1), shape) for i in range(rank - 1)
        )
        for axis, column in enumerate(reversed(columns), 1):
            extent = self.output_shape[axis + 1]
            place = 2 * positions(extent, axis, rank).astype(out.dtype)
            if self.align_corners:
                out = out + column * (place / extents.maximum(extent - 1, 1) - 1)
            else:
                out = out + column * ((place + 1) / extent - 1)
        return out.astype(self.input.dtype)
