"""Ops that read an image at places which a detector chose: regions, and deformed windows."""

import itertools
import math
import operator
from functools import reduce as fold
from typing import Any, ClassVar

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent, possibly
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    check,
    full,
    positions,
    reduce,
    require_length,
    require_rank,
    reshape,
    same_shape,
    transpose,
    unsqueeze,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar, static
from pyir.dialects_td.ops.detection.anchors import image_numbers
from pyir.dialects_td.ops.detection.boxes import Span, spans
from pyir.dialects_td.primitives.control_flow import for_loop

_TO_CHANNELS_LAST, _FROM_CHANNELS_LAST = (0, 2, 3, 1), (0, 3, 1, 2)
_MOST_SAMPLES = 2**15  # Along one axis of one bin.


def _bilinear(images: Tensor, which: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """The channels of `images[which]` at real coordinates. Pixels outside are zero."""

    def neighbours(place: Tensor, extent: Extent) -> list[tuple[Tensor, Tensor]]:
        low = pd.floor(place.detach())
        return [
            (pixel.astype(dtypes.INT64), where((pixel >= 0) & (pixel < extent), weight, 0))
            for pixel, weight in [(low, 1 - (place - low)), (low + 1, place - low)]
        ]

    pairs = itertools.product(neighbours(y, images.shape[1]), neighbours(x, images.shape[2]))
    terms = (
        prim.gather(images, [which, row, column]) * pd.unsqueeze(down * across, [-1])
        for (row, down), (column, across) in pairs
    )
    return fold(operator.add, terms)


def _most(counts: Tensor) -> Extent:
    check(counts < _MOST_SAMPLES, "a box is too large, or is not finite")
    largest = reduce(counts.astype(dtypes.INT64), "max", range(counts.rank), keep=False)
    return extents.maximum(largest.extent, 1)


def _rounded(x: Tensor) -> Tensor:
    """Halves go away from zero."""
    return pd.sign(x) * pd.floor(abs(x) + 0.5)


class RegionPooling(PdOp):
    """Cuts each box into bins. As in Paddle, the boxes get no gradient.

    Coordinates are laid out by box, row of bins and column of bins.
    """

    x: Tensor
    boxes: Tensor
    boxes_num: Tensor | None
    pooled_height: int = 1
    pooled_width: int = 1
    out: Result[Tensor]

    def images(self) -> Tensor:
        """The image of each box."""
        require_rank(self.x, "x", 4)
        require_rank(self.boxes, "boxes", 2)
        require(int(min(self.pooled_height, self.pooled_width) > 0), "needs at least one bin")
        message = "boxes_num must have a count for each image; a LoD is not supported"
        if self.boxes_num is None and not possibly(self.x.shape[0] == 1):
            raise Unsupported(message)
        same(self.x.shape[0], 1 if self.boxes_num is None else self.boxes_num.size, message)
        count = self.boxes.shape[0]
        return reshape(image_numbers(self.boxes_num, count), [count, 1, 1])

    def sides(self, scale: float) -> list[tuple[Span, Tensor, Extent]]:
        """Down and then across: the scaled boxes, the numbers of the bins, the image's size."""
        scaled = widen(self.boxes.detach()) * scale
        across, down = spans(unsqueeze(unsqueeze(scaled, 1), 1), "boxes")
        return [
            (down, positions(self.pooled_height, 1, 3), self.x.shape[2]),
            (across, positions(self.pooled_width, 2, 3), self.x.shape[3]),
        ]

    def blank(self, number: float, like: Tensor) -> Tensor:
        shape = [self.boxes.shape[0], self.pooled_height, self.pooled_width, self.x.shape[1]]
        return full(shape, number, like.dtype)


class RoiAlignOp(RegionPooling, name="roi_align"):
    """The average of interpolated samples in each bin. By default they are about a pixel apart."""

    spatial_scale: float = 1.0
    sampling_ratio: int = -1
    aligned: bool = False

    api_defaults: ClassVar = {"aligned": True}

    def decompose(self) -> Tensor:
        images, sides = self.images(), self.sides(self.spatial_scale)
        x = transpose(widen(self.x), _TO_CHANNELS_LAST)
        if self.sampling_ratio > 0:
            counts = [scalar(self.sampling_ratio, x.dtype)] * 2
            most: list[Extent] = [self.sampling_ratio] * 2
        else:
            counts = [pd.ceil(self._step(span, bins)) for span, bins, _ in sides]
            most = list(map(_most, counts))

        def add_sample(i: Extent, total: Tensor) -> list[Tensor]:
            places, weight = [], scalar(1, x.dtype)
            samples = (scalar(n, x.dtype) for n in (i // most[1], i % most[1]))
            for (span, bins, extent), count, sample in zip(sides, counts, samples, strict=True):
                fraction = bins.astype(x.dtype) + (sample + 0.5) / count.maximum(1)
                place = span.low - (0.5 if self.aligned else 0) + self._step(span, bins) * fraction
                counts_in = (sample < count) & (place >= -1) & (place <= extent)
                weight = where(counts_in, weight / count, 0)
                places.append(place.maximum(0).minimum(extent - 1))
            return [total + _bilinear(x, images, *places) * unsqueeze(weight, 3)]

        (total,) = for_loop(most[0] * most[1], add_sample, [self.blank(0, x)])
        return transpose(total, _FROM_CHANNELS_LAST).astype(self.x.dtype)

    def _step(self, span: Span, bins: Tensor) -> Tensor:
        return (span.length if self.aligned else span.length.maximum(1)) / bins.size


class RoiPoolOp(RegionPooling, name="roi_pool"):
    """The largest pixel in each bin, and its place in the image. An empty bin gives 0 and -1."""

    spatial_scale: float = 1.0
    arg_max: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        images = self.images()
        sides = self.sides(self.spatial_scale)
        (top, bottom), (left, right) = (self._bounds(*side) for side in sides)
        batch, channels, height, width = self.x.shape
        pixels = reshape(transpose(self.x, _TO_CHANNELS_LAST), [batch, height * width, channels])
        rows, columns = _most(bottom - top), _most(right - left)

        def visit(i: Extent, best: Tensor, best_place: Tensor) -> list[Tensor]:
            row, column = top + i // columns, left + i % columns
            place = row * width + column
            found = prim.gather(pixels.detach(), [images, place])
            wins = unsqueeze((row < bottom) & (column < right), 3) & (found > best)
            return [where(wins, found, best), where(wins, unsqueeze(place, 3), best_place)]

        start = [self.blank(-math.inf, pixels), self.blank(-1, images)]
        _, places = for_loop(rows * columns, visit, start)
        largest = prim.gather(pixels, [unsqueeze(images, 3), places, positions(channels)])
        largest = where(places < 0, 0, largest)
        return transpose(largest, _FROM_CHANNELS_LAST), transpose(places, _FROM_CHANNELS_LAST)

    @staticmethod
    def _bounds(span: Span, bins: Tensor, extent: Extent) -> list[Tensor]:
        """Where each bin starts and ends. Paddle finds the bins in float32, whatever the dtype."""
        low, high = (_rounded(end).astype(dtypes.FLOAT32) for end in (span.low, span.high))
        step, numbers = (high - low + 1).maximum(1) / bins.size, bins.astype(dtypes.FLOAT32)
        ends = (pd.floor(numbers * step), pd.ceil((numbers + 1) * step))
        return [(end + low).maximum(0).minimum(extent).astype(dtypes.INT64) for end in ends]


class PsroiPoolOp(RegionPooling, name="psroi_pool"):
    """The average in each bin, of channels that are that bin's own. An empty bin gives 0."""

    output_channels: int = 1
    spatial_scale: float = 1.0

    api_derived = ("output_channels",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        x, bins = given.get("x"), given.get("pooled_height", 1) * given.get("pooled_width", 1)
        if "output_channels" in given or x is None or x.rank != 4 or bins <= 0:
            return given
        return given | {"output_channels": static(x.shape[1], "the number of channels") // bins}

    def decompose(self) -> Tensor:
        images, sides = self.images(), self.sides(1)
        (top, bottom), (left, right) = (self._bounds(*side) for side in sides)
        batch, channels, height, width = self.x.shape
        depth, bins = self.output_channels, self.pooled_height * self.pooled_width
        same(channels, depth * bins, "x must have output_channels channels for each bin")
        x = reshape(widen(self.x), [batch, depth, bins, height, width])
        x, own = transpose(x, (0, 2, 3, 4, 1)), sides[0][1] * self.pooled_width + sides[1][1]
        rows, columns = _most(bottom - top), _most(right - left)
        row = top + positions(rows, 0, 5)
        column = left + positions(columns, 1, 5)
        is_inside = unsqueeze((row < bottom) & (column < right), 5)
        pixels = where(is_inside, prim.gather(x, [images, own, row, column]), 0)
        total = reduce(pixels, "sum", [0, 1], keep=False)
        area = unsqueeze((bottom - top) * (right - left), 3).maximum(1).astype(x.dtype)
        return transpose(total / area, _FROM_CHANNELS_LAST).astype(self.x.dtype)

    def _bounds(self, span: Span, bins: Tensor, extent: Extent) -> list[Tensor]:
        """Where each bin starts and ends. Paddle rounds a box before it scales it."""
        scale = scalar(self.spatial_scale, dtypes.FLOAT32).astype(span.low.dtype)
        low, high = _rounded(span.low) * scale, (_rounded(span.high) + 1) * scale
        check(pd.isfinite(high - low), "a box is not finite")
        step, numbers = (high - low).maximum(0.1) / bins.size, bins.astype(low.dtype)
        ends = (pd.floor(numbers * step + low), pd.ceil((numbers + 1) * step + low))
        return [end.maximum(0).minimum(extent).astype(dtypes.INT64) for end in ends]


class DeformableConvOp(PdOp, name="deformable_conv"):
    """A convolution in which `offset` moves each tap at each pixel, and `mask` weighs it."""

    x: Tensor
    offset: Tensor
    filter: Tensor
    mask: Tensor | None
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    dilations: tuple[int, ...] = (1, 1)
    deformable_groups: int = 1
    groups: int = 1
    im2col_step: int = 64
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        for name in ("x", "offset", "filter"):
            require_rank(getattr(self, name), name, 4)
        for name in ("strides", "paddings", "dilations"):
            require_length(getattr(self, name), name, 2)
        counts = (*self.strides, *self.dilations, self.groups, self.deformable_groups)
        require(int(min(counts) > 0), "strides, dilations and groups must be positive")
        filters, depth, *kernel = self.filter.shape
        groups, taps = self.groups, extents.product(kernel)
        same(self.x.shape[1], depth * groups, "the filter does not match the channels of x")

        samples = self._samples()
        pixels = extents.product(samples.shape[:3])
        rows = transpose(reshape(samples, [pixels, taps, groups, depth]), (2, 0, 1, 3))
        weights = reshape(widen(self.filter), [groups, filters // groups, depth, taps])
        weights = transpose(weights, (0, 3, 2, 1))
        out = prim.dot(
            reshape(rows, [groups, pixels, taps * depth]),
            reshape(weights, [groups, taps * depth, filters // groups]),
        )
        out = reshape(transpose(out, (1, 0, 2)), [*samples.shape[:3], filters])
        return transpose(out, _FROM_CHANNELS_LAST).astype(self.x.dtype)

    def _samples(self) -> Tensor:
        """By image, output row and column, tap, deformable group, and channel in that group."""
        batch, _, *image = self.x.shape
        sets, kernel = self.deformable_groups, self.filter.shape[2:]
        depth, taps = self.filter.shape[1] * self.groups // sets, extents.product(kernel)
        geometry = list(zip(self.strides, self.paddings, self.dilations, strict=True))
        size = [
            (n + 2 * padding - dilation * (k - 1) - 1) // stride + 1
            for n, k, (stride, padding, dilation) in zip(image, kernel, geometry, strict=True)
        ]

        def by_tap(name: str, fields: int) -> Tensor:
            given, wanted = getattr(self, name), (batch, sets * taps * fields, *size)
            same_shape(given.shape, wanted, f"{name} and the taps at each output pixel")
            split = reshape(widen(given), [batch, sets, taps, fields, *size])
            return transpose(split, (3, 0, 4, 5, 2, 1))

        offsets, tap = by_tap("offset", 2), positions(taps, 3, 5)
        places = []
        for axis, within in enumerate([tap // kernel[1], tap % kernel[1]]):
            stride, padding, dilation = geometry[axis]
            regular = positions(size[axis], 1 + axis, 5) * stride - padding + within * dilation
            places.append(offsets[axis] + regular.astype(offsets.dtype))
        images = reshape(widen(self.x), [batch * sets, depth, *image])
        which = positions(batch, 0, 5) * sets + positions(sets)
        samples = _bilinear(transpose(images, _TO_CHANNELS_LAST), which, *places)
        return samples if self.mask is None else samples * unsqueeze(by_tap("mask", 1)[0], 5)
