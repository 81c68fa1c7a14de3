"""Padding around images and volumes."""

from typing import Literal

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.extents import Extent, provably_same
from pyir.dialects_td.core.fields import Ints
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import narrow, positions, require_length, require_rank
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary


class Pad3dOp(Unary, name="pad3d"):
    """Pads a volume: `paddings` is left, right, top, bottom, front, back. A negative one crops."""

    paddings: Ints
    mode: Literal["constant", "reflect", "replicate", "circular"] = "constant"
    pad_value: float = 0.0
    data_format: Literal["NCDHW", "NDHWC"] = "NCDHW"

    def decompose(self) -> Tensor:
        x = self.x
        require_rank(x, "x", 5)
        require_length(self.paddings, "paddings", 6)
        axes = (4, 3, 2) if self.data_format == "NCDHW" else (3, 2, 1)
        sides = zip(axes, self.paddings[::2], self.paddings[1::2], strict=True)
        widths = {
            axis: (low, high) for axis, low, high in sides if not provably_same((low, high), (0, 0))
        }
        if not widths:
            return x
        if self.mode == "constant":
            return self._surround(widths)
        span = range(min(widths), max(widths) + 1)
        sources = [
            self._sources(x.shape[axis], *widths.get(axis, (0, 0)), i, len(span))
            for i, axis in enumerate(span)
        ]
        return prim.gather(x, sources, span.start)

    def _surround(self, widths: dict[int, tuple[Extent, Extent]]) -> Tensor:
        low, high = (
            [extents.maximum(widths.get(axis, (0, 0))[side], 0) for axis in range(5)]
            for side in (0, 1)
        )
        out = prim.pad(self.x, low, high, self.pad_value)
        for axis, (before, after) in widths.items():
            out = narrow(out, axis, low[axis] - before, before + self.x.shape[axis] + after)
        return out

    def _sources(self, extent: Extent, low: Extent, high: Extent, axis: int, rank: int) -> Tensor:
        place = positions(low + extent + high, axis, rank) - low
        if self.mode == "circular":
            return place % extents.maximum(extent, 1)
        if self.mode == "replicate":
            return place  # `gather` clamps.
        message = "a reflection is wider than the image: ", (low, high), " for the extent ", extent
        require(extents.all_of(low < extent, high < extent), *message)
        return (extent - 1) - abs(abs(place) - (extent - 1))
