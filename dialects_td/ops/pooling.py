"""Pooling."""

import math
from typing import Literal

from dialects_td import extents
from dialects_td.builder import require
from dialects_td.declaration import Cotangents, CustomVjp, PrimOp
from dialects_td.extents import Extent, Shape
from dialects_td.fields import Ints, Result
from dialects_td.ops.elementwise import Unary
from dialects_td.ops.windows import (
    Geometry,
    Layout,
    PaddingAlgorithm,
    from_channels_last,
    pad_image,
    to_channels_last,
    window_sizes,
)
from dialects_td.registry import prim
from dialects_td.tensors import (
    along,
    mean,
    positions,
    reduce,
    require_length,
    reshape,
    unsqueeze,
    where,
    widen,
    with_axis,
)
from dialects_td.values import Tensor


class FirstMaxOp(PrimOp, name="first_max", traits=[CustomVjp]):
    """The max over `axes`, which are kept. Only the first element that ties gets the gradient."""

    x: Tensor
    axes: tuple[int, ...]
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return reduce(self.x, "max", self.axes)

    def vjp(self, dout: Tensor) -> Cotangents:
        window = [n if axis in self.axes else 1 for axis, n in enumerate(self.x.shape)]
        count = extents.product(window)
        place = reshape(positions(count), window)
        first = reduce(where(self.x.equals(self.out), place, count), "min", self.axes)
        return {"x": lambda: where(place.equals(first), dout, 0)}


class Pool2dOp(Unary, name="pool2d"):
    """The max or the average of each window. With `adaptive`, `kernel_size` is the output's."""

    kernel_size: Ints
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    ceil_mode: bool = False
    exclusive: bool = True
    data_format: Layout = "NCHW"
    pooling_type: Literal["max", "avg"] = "max"
    global_pooling: bool = False
    adaptive: bool = False
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"

    def decompose(self) -> Tensor:
        require_length(self.kernel_size, "kernel_size", 2)
        x = to_channels_last(widen(self.x), self.data_format)
        if self.global_pooling or (self.adaptive and self.kernel_size == (1, 1)):
            out = prim.first_max(x, (1, 2)) if self.pooling_type == "max" else mean(x, (1, 2))
        elif self.adaptive:
            out = self._adapt(self._adapt(x, 2, self.kernel_size[1]), 1, self.kernel_size[0])
        else:
            out = self._slide(x)
        return from_channels_last(out, self.data_format).astype(self.x.dtype)

    def _slide(self, x: Tensor) -> Tensor:
        geometry = Geometry(window_sizes(self.kernel_size), self.strides)
        image = x.shape[1:3]
        low, high = geometry.padding(image, self.paddings, self.padding_algorithm)
        overhang = self._overhang(geometry, [sum(n) for n in zip(low, image, high, strict=True)])
        padding = low, tuple(a + b for a, b in zip(high, overhang, strict=True))
        if self.pooling_type == "max":
            windows = geometry.unfold(pad_image(x, *padding, -math.inf))
            return reshape(prim.first_max(windows, (3, 4)), windows.shape[:3] + windows.shape[5:])

        total = reduce(geometry.unfold(pad_image(x, *padding)), "sum", (3, 4), keep=False)
        if all(width == 0 for width in overhang + (low + high) * self.exclusive):
            return total / math.prod(geometry.sizes)
        counted = []
        for i, (size, stride) in enumerate(zip(geometry.sizes, self.strides, strict=True)):
            first, end = (0, image[i]) if self.exclusive else (-low[i], image[i] + high[i])
            start = positions(total.shape[i + 1], i + 1, 4) * stride - low[i]
            counted.append((start + size).minimum(end) - start.maximum(first))
        return total / (counted[0] * counted[1]).astype(x.dtype)

    def _overhang(self, geometry: Geometry, padded: list[Extent]) -> Shape:
        """How far the last window passes the padding. Paddle rounds a lone window's count up."""
        triples = zip(padded, geometry.sizes, self.strides, strict=True)
        if self.ceil_mode:
            return tuple(extents.ceil_divide(n - k, s) * s + k - n for n, k, s in triples)
        return tuple(extents.select(k - n < s, extents.maximum(k - n, 0), 0) for n, k, s in triples)

    def _adapt(self, x: Tensor, axis: int, count: Extent) -> Tensor:
        """Pool one axis. Each bin is read through a window as long as the longest can be."""
        extent = x.shape[axis]
        require(extents.all_of(count > 0, extent > 0), "the image and the output must not be empty")
        bins = positions(count, 0, 2)
        start, end = bins * extent // count, ((bins + 1) * extent + (count - 1)) // count
        source = start + positions(extents.ceil_divide(extent, count) + 1, 1, 2)
        windows = prim.gather(x, [source], axis)
        is_inside = reshape(source < end, source.shape + (1,) * (3 - axis))
        if self.pooling_type == "max":
            pooled = prim.first_max(where(is_inside, windows, -math.inf), (axis + 1,))
        else:
            lengths = unsqueeze(along(end - start, axis, 4), axis + 1).astype(x.dtype)
            pooled = reduce(where(is_inside, windows, 0), "sum", (axis + 1,)) / lengths
        return reshape(pooled, with_axis(x.shape, axis, count))
