"""Layers that only move pixels between the axes of an image."""

import numpy as np

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import same
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    grouped,
    narrow,
    require_length,
    require_rank,
    reshape,
    transpose,
    widen,
)
from pyir.dialects_td.core.values import Tensor, static
from pyir.dialects_td.ops.nn.images import (
    Layout,
    Padding,
    crop_image,
    from_channels_last,
    to_channels_last,
)
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.products import swap_last
from pyir.dialects_td.primitives.windows import Geometry, pad_image


def _padding(widths: tuple[int, ...]) -> Padding:
    """Unlike a convolution's, these are top, left, bottom and right."""
    require_length(widths, "paddings", 4)
    return widths[:2], widths[2:]


class UnfoldColumnsOp(Unary, name="unfold"):
    """Each window of an NCHW image as a column: [batch, channels * height * width, windows]."""

    kernel_sizes: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0, 0, 0)
    dilations: tuple[int, ...] = (1, 1)

    def decompose(self) -> Tensor:
        x = pad_image(to_channels_last(self.x, "NCHW"), *_padding(self.paddings))
        windows = Geometry(self.kernel_sizes, self.strides, self.dilations).unfold(x)
        batch, down, across, *window = windows.shape
        columns = transpose(windows, (0, 5, 3, 4, 1, 2))
        return reshape(columns, (batch, extents.product(window), down * across))


class FoldColumnsOp(Unary, name="fold"):
    """The adjoint of `unfold`: adds columns up into an image of `output_sizes`."""

    output_sizes: tuple[int, ...]
    kernel_sizes: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0, 0, 0)
    dilations: tuple[int, ...] = (1, 1)

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", 3)
        require_length(self.output_sizes, "output_sizes", 2)
        geometry = Geometry(self.kernel_sizes, self.strides, self.dilations)
        low, high = _padding(self.paddings)
        padded = tuple(sum(parts) for parts in zip(low, self.output_sizes, high, strict=True))
        (batch, rows, columns), (height, width) = self.x.shape, geometry.sizes
        down, across = geometry.counts(padded)
        same(columns, down * across, "x must have a column for each of the image's windows")
        _, channels = grouped(rows, height * width, "rows")
        windows = reshape(widen(self.x), (batch, channels, height, width, down, across))
        image = geometry.fold(transpose(windows, (0, 4, 5, 2, 3, 1)), padded)
        out = crop_image(image, low, self.output_sizes)
        return from_channels_last(out, "NCHW").astype(self.x.dtype)


class PixelShuffleOp(Unary, name="pixel_shuffle"):
    """Turns each pixel into a square of `upscale_factor` pixels, made of its channels."""

    upscale_factor: int = 1
    data_format: Layout = "NCHW"

    def decompose(self) -> Tensor:
        x, side = to_channels_last(self.x, self.data_format), self.upscale_factor
        batch, height, width, channels = x.shape
        _, channels = grouped(channels, side * abs(side))
        squares = reshape(x, (batch, height, width, channels, side, side))
        out = transpose(squares, (0, 1, 4, 2, 5, 3))
        out = reshape(out, (batch, height * side, width * side, channels))
        return from_channels_last(out, self.data_format)


class PixelUnshuffleOp(Unary, name="pixel_unshuffle"):
    """The inverse of `pixel_shuffle`."""

    downscale_factor: int = 1
    data_format: Layout = "NCHW"

    def decompose(self) -> Tensor:
        x, side = to_channels_last(self.x, self.data_format), self.downscale_factor
        batch, *image, channels = x.shape
        height, width = (grouped(extent, side, "pixels")[1] for extent in image)
        squares = reshape(x, (batch, height, side, width, side, channels))
        out = transpose(squares, (0, 1, 3, 5, 2, 4))
        out = reshape(out, (batch, height, width, channels * side * side))
        return from_channels_last(out, self.data_format)


class ChannelShuffleOp(Unary, name="channel_shuffle"):
    """Interleaves `groups` groups of channels."""

    groups: int
    data_format: Layout = "NCHW"

    def decompose(self) -> Tensor:
        x = to_channels_last(self.x, self.data_format)
        split = reshape(x, x.shape[:3] + grouped(x.shape[3], self.groups))
        return from_channels_last(reshape(swap_last(split), x.shape), self.data_format)


class ShuffleChannelOp(Unary, name="shuffle_channel"):
    """The older name of `channel_shuffle`."""

    group: int = 1

    def decompose(self) -> Tensor:
        return pd.channel_shuffle(self.x, self.group)


class TemporalShiftOp(Unary, name="temporal_shift"):
    """In clips of `seg_num` frames, delays some channels by a frame and advances as many."""

    seg_num: int
    shift_ratio: float = 0.25
    data_format: Layout = "NCHW"

    def decompose(self) -> Tensor:
        if not 0 <= self.shift_ratio <= 0.5:
            raise IRError(f"shift_ratio must be from 0 to 0.5, not {self.shift_ratio}")
        x = to_channels_last(self.x, self.data_format)
        frames, clips = grouped(x.shape[0], self.seg_num, "frames")
        channels = static(x.shape[3], "the number of channels")
        delayed, shifted = (int(np.float32(channels * k * self.shift_ratio)) for k in (1, 2))
        margin = (0, 1, 0, 0, 0)
        padded = prim.pad(reshape(x, (clips, frames, *x.shape[1:])), margin, margin)
        parts = [
            narrow(narrow(padded, 1, frame, frames), 4, start, end - start)
            for frame, start, end in [
                (0, 0, delayed),
                (2, delayed, shifted),
                (1, shifted, channels),
            ]
        ]
        return from_channels_last(reshape(pd.concat(parts, 4), x.shape), self.data_format)
