"""Paddle's convolutions, in terms of the primitives. A volume is convolved plane by plane."""

import functools
import operator
from typing import ClassVar

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.extents import Extent, Shape, provably, provably_in
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    common_dtype,
    full,
    grouped,
    narrow,
    require_length,
    require_rank,
    reshape,
    transpose,
    unsqueeze,
    widen,
)
from pyir.dialects_td.core.values import Tensor, unrolled
from pyir.dialects_td.ops.nn.images import (
    Layout,
    Padding,
    PaddingAlgorithm,
    crop_image,
    from_channels_last,
    padding_of,
    to_channels_last,
)
from pyir.dialects_td.primitives.convolution import (
    NarrowGroupsConvOp,
    conv_transpose,
    convolve_as_products,
)
from pyir.dialects_td.primitives.windows import (
    Geometry,
    pad_image,
    require_positive,
    spans_of,
    window_count,
    window_sizes,
)

# Above this, the groups share one batched product, so that each does not cost a kernel.
_MOST_SEPARATE_GROUPS = 4
# The depthwise kernels unroll a row of the window, and add its terms in one chain.
_LONGEST_ROW = 512


def _groups_of(x: Tensor, groups: int) -> list[Tensor]:
    _, width = grouped(x.shape[3], groups)
    return [narrow(x, 3, i * width, width) for i in range(groups)]


def _convolve(
    x: Tensor, filter: Tensor, geometry: Geometry, padding: Padding, groups: int
) -> Tensor:
    """A grouped convolution of an NHWC image."""
    steps, (*_, inputs, outputs) = (geometry.strides, geometry.dilations), filter.shape
    is_short = provably(geometry.sizes[1] * inputs <= _LONGEST_ROW)
    if provably(inputs == 1) and groups > 1 and is_short:
        copies = broadcast_to(unsqueeze(x, 4), (*x.shape, grouped(outputs, groups)[1]))
        x = x if provably(outputs == groups) else reshape(copies, (*x.shape[:3], outputs))
        filter = reshape(filter, (*geometry.sizes, outputs))
        return prim.depthwise_conv(pad_image(x, *padding), filter, *steps)
    if groups <= _MOST_SEPARATE_GROUPS:
        pairs = zip(_groups_of(x, groups), _groups_of(filter, groups), strict=True)
        return pd.concat([prim.conv(pad_image(a, *padding), b, *steps) for a, b in pairs], 3)
    is_narrow = provably_in(inputs, NarrowGroupsConvOp.widths)
    if provably(outputs == inputs * groups) and is_narrow and is_short:
        return prim.narrow_groups_conv(pad_image(x, *padding), filter, *steps)
    return convolve_as_products(pad_image(x, *padding), filter, geometry, groups)


def _spread(x: Tensor, filter: Tensor, geometry: Geometry, image: Shape, groups: int) -> Tensor:
    """The transpose of `_convolve`, without padding."""
    if provably(filter.shape[2] == 1) and groups > 1 and provably(groups == filter.shape[3]):
        per_window = reshape(x, (*x.shape[:3], 1, 1, groups))
        return geometry.fold(per_window * reshape(filter, (*geometry.sizes, groups)), image)
    pairs = zip(_groups_of(x, groups), _groups_of(filter, groups), strict=True)
    return pd.concat([conv_transpose(a, b, geometry, image) for a, b in pairs], 3)


def _planes(volume: Tensor) -> Tensor:
    return reshape(volume, (volume.shape[0] * volume.shape[1], *volume.shape[2:]))


def _layers(filter: Tensor) -> list[Tensor]:
    """The 2-D filter at each depth."""
    depths = range(unrolled(filter.shape[0], "the size of a window"))
    return [reshape(narrow(filter, 0, depth, 1), filter.shape[1:]) for depth in depths]


class _Layer:
    """What a convolution and its transpose make of their operands and attributes."""

    def __init__(self, op: "Conv2dOp | Conv3dOp | TransposedConvolution", x: Tensor) -> None:
        self.dtype = common_dtype(x, op.filter)
        require_rank(op.filter, "filter", op.rank)
        self.x = to_channels_last(widen(x), op.data_format, op.rank)
        self.filter = transpose(widen(op.filter), (*range(2, op.rank), 1, 0))
        sizes, algorithm = window_sizes(op.filter.shape[2:]), op.padding_algorithm
        self.dilations = (1,) * len(sizes) if algorithm == "SAME" else op.dilations
        require_positive(self.dilations, "dilations", len(sizes))
        self.spans = spans_of(sizes, self.dilations)
        image = self.x.shape[1:-1]
        self.low, self.high = padding_of(image, self.spans, op.strides, op.paddings, algorithm)
        self.plane = Geometry(sizes[-2:], op.strides[-2:], self.dilations[-2:])

    def image(self, channels: Extent) -> Tensor:
        *pixels, found = self.x.shape
        require(found == channels, "the filter takes ", channels, " channels, not ", found)
        return reshape(self.x, (*pixels, channels if isinstance(channels, int) else found))


class Conv2dOp(PdOp, name="conv2d"):
    """A 2-D convolution, with a filter of [outputs, inputs / groups, height, width]."""

    rank: ClassVar[int] = 4
    input: Tensor
    filter: Tensor
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"
    dilations: tuple[int, ...] = (1, 1)
    groups: int = 1
    data_format: Layout = "NCHW"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        layer = _Layer(self, self.input)
        x = layer.image(self.filter.shape[1] * self.groups)
        out = _convolve(x, layer.filter, layer.plane, (layer.low, layer.high), self.groups)
        return from_channels_last(out, self.data_format).astype(layer.dtype)


class DepthwiseConv2dOp(Conv2dOp, name="depthwise_conv2d"):
    """`conv2d` with a group for each input channel."""


class Conv3dOp(PdOp, name="conv3d"):
    """A 3-D convolution, with a filter of [outputs, inputs / groups, depth, height, width]."""

    rank: ClassVar[int] = 5
    input: Tensor
    filter: Tensor
    strides: tuple[int, ...] = (1, 1, 1)
    paddings: tuple[int, ...] = (0, 0, 0)
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"
    groups: int = 1
    dilations: tuple[int, ...] = (1, 1, 1)
    data_format: Layout = "NCDHW"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        layer = _Layer(self, self.input)
        x = pad_image(layer.image(self.filter.shape[1] * self.groups), layer.low, layer.high)
        batch, depth, *rest = x.shape
        count = window_count(depth, layer.spans[0], self.strides[0])

        def term(i: int, filter: Tensor) -> Tensor:
            starts, steps = (0, i * layer.dilations[0], 0, 0, 0), (1, self.strides[0], 1, 1, 1)
            planes = _planes(prim.slice(x, starts, (batch, count, *rest), steps))
            return _convolve(planes, filter, layer.plane, ((0, 0), (0, 0)), self.groups)

        terms = (term(i, filter) for i, filter in enumerate(_layers(layer.filter)))
        out = functools.reduce(operator.add, terms)
        out = reshape(out, (batch, count, *out.shape[1:]))
        return from_channels_last(out, self.data_format).astype(layer.dtype)


class TransposedConvolution(PdOp):
    rank: ClassVar[int]
    x: Tensor
    filter: Tensor
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    output_padding: tuple[int, ...] = ()
    output_size: Ints = ()
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"
    groups: int = 1
    dilations: tuple[int, ...] = (1, 1)
    data_format: Layout = "NCHW"
    out: Result[Tensor]

    def conv_transpose(self, layer: _Layer, x: Tensor, reach: Shape) -> Tensor:
        return _spread(x, layer.filter, layer.plane, reach, self.groups)

    def decompose(self) -> Tensor:
        layer = _Layer(self, self.x)
        x, low = layer.image(self.filter.shape[0]), layer.low
        triples = zip(x.shape[1:-1], self.strides, layer.spans, strict=True)
        reach = tuple((n - 1) * stride + span for n, stride, span in triples)
        size = self._size(tuple(n - a - b for n, a, b in zip(reach, low, layer.high, strict=True)))
        beyond = (
            extents.maximum(a + n - end, 0) for a, n, end in zip(low, size, reach, strict=True)
        )
        out = pad_image(self.conv_transpose(layer, x, reach), (0,) * len(low), tuple(beyond))
        return from_channels_last(crop_image(out, low, size), self.data_format).astype(layer.dtype)

    def _size(self, least: Shape) -> Shape:
        if self.output_size:
            require_length(self.output_size, "output_size", len(least))
            message = "output_size does not fit the image and the strides: it must be from "
            for wanted, n, stride in zip(self.output_size, least, self.strides, strict=True):
                is_possible = extents.all_of(wanted >= n, wanted < n + stride)
                require(is_possible, message, n, " to ", n + stride - 1, ", not ", wanted)
            return self.output_size
        extra = self.output_padding or (0,) * len(least)
        require_length(extra, "output_padding", len(least))
        return tuple(n + more for n, more in zip(least, extra, strict=True))


class Conv2dTransposeOp(TransposedConvolution, name="conv2d_transpose"):
    """The adjoint of `conv2d`, with a filter of [inputs, outputs / groups, height, width]."""

    rank = 4


class DepthwiseConv2dTransposeOp(Conv2dTransposeOp, name="depthwise_conv2d_transpose"):
    """`conv2d_transpose` with a group for each input channel."""


class Conv3dTransposeOp(TransposedConvolution, name="conv3d_transpose"):
    """The adjoint of `conv3d`, with a filter of [inputs, outputs / groups, *window]."""

    rank = 5
    strides: tuple[int, ...] = (1, 1, 1)
    paddings: tuple[int, ...] = (0, 0, 0)
    output_size: tuple[int, ...] = ()
    dilations: tuple[int, ...] = (1, 1, 1)
    data_format: Layout = "NCDHW"

    def conv_transpose(self, layer: _Layer, x: Tensor, reach: Shape) -> Tensor:
        out = full((x.shape[0], *reach, self.filter.shape[1] * self.groups), 0, x.dtype)
        for i, filter in enumerate(_layers(layer.filter)):
            planes = _spread(_planes(x), filter, layer.plane, reach[1:], self.groups)
            starts, steps = (0, i * layer.dilations[0], 0, 0, 0), (1, self.strides[0], 1, 1, 1)
            term = reshape(planes, x.shape[:2] + out.shape[2:])
            out = prim.update_slice(out, term, starts, steps, accumulate=True)
        return out
