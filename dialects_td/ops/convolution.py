"""Convolutions. The primitives work on NHWC images."""

from dialects_td import extents
from dialects_td.builder import require, same
from dialects_td.declaration import Cotangents, PdOp, PrimOp
from dialects_td.errors import IRError
from dialects_td.extents import Shape
from dialects_td.fields import Ints, Result
from dialects_td.ops.linear import as_rows, swap_last
from dialects_td.ops.windows import (
    Geometry,
    Layout,
    PaddingAlgorithm,
    crop_image,
    from_channels_last,
    pad_image,
    to_channels_last,
    window_sizes,
)
from dialects_td.registry import pd, prim
from dialects_td.tensors import (
    broadcast_to,
    common_dtype,
    narrow,
    reduce,
    require_length,
    require_rank,
    reshape,
    transpose,
    unsqueeze,
    widen,
)
from dialects_td.values import Tensor, static


class Convolution(PrimOp):
    """Takes an image that is already padded."""

    x: Tensor
    filter: Tensor
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    out: Result[Tensor]

    @property
    def geometry(self) -> Geometry:
        return Geometry(window_sizes(self.filter.shape[:2]), self.strides, self.dilations)

    def infer(self) -> Tensor:
        x, filter = self.x, self.filter
        require_rank(x, "x", 4)
        require_rank(filter, "filter", 3 if isinstance(self, DepthwiseConvOp) else 4)
        same(x.shape[3], filter.shape[2], f"the filter takes {filter.shape[2]} channels")
        counts = self.geometry.counts(x.shape[1:3])
        return Tensor(common_dtype(x, filter), (x.shape[0], *counts, filter.shape[-1]))

    def correlate_back(self, dout: Tensor, filter: Tensor) -> Tensor:
        """At stride 1, the image's cotangent is a convolution with the flipped filter."""
        margin = tuple(span - 1 for span in self.geometry.spans)
        back = self.rebuild(x=pad_image(dout, margin, margin), filter=pd.flip(filter, (0, 1)))
        return reshape(back, self.x.shape)


class ConvOp(Convolution, name="conv"):
    """A dense convolution, with a filter of [height, width, inputs, outputs]."""

    def vjp(self, dout: Tensor) -> Cotangents:
        def of_x() -> Tensor:
            if self.strides == (1, 1):
                return self.correlate_back(dout, swap_last(self.filter))
            return spread(dout, self.filter, self.geometry, self.x.shape[1:3])

        def of_filter() -> Tensor:
            windows = as_rows(self.geometry.unfold(self.x), columns=3)
            return reshape(prim.dot(swap_last(windows), as_rows(dout)), self.filter.shape)

        return {"x": of_x, "filter": of_filter}


class DepthwiseConvOp(Convolution, name="depthwise_conv"):
    """Convolves each channel alone, with a filter of [height, width, channels]."""

    def vjp(self, dout: Tensor) -> Cotangents:
        per_window = reshape(dout, (*dout.shape[:3], 1, 1, dout.shape[3]))

        def of_x() -> Tensor:
            if self.strides == (1, 1):
                return self.correlate_back(dout, self.filter)
            return self.geometry.fold(per_window * self.filter, self.x.shape[1:3])

        def of_filter() -> Tensor:
            return reduce(self.geometry.unfold(self.x) * per_window, "sum", (0, 1, 2), keep=False)

        return {"x": of_x, "filter": of_filter}


def spread(x: Tensor, filter: Tensor, geometry: Geometry, image: Shape) -> Tensor:
    """The transpose of `conv`: a matrix product gives each pixel's window, and `fold` adds them."""
    windows = prim.dot(x, swap_last(as_rows(filter)))
    return geometry.fold(reshape(windows, x.shape[:3] + filter.shape[:3]), image)


def _groups_of(x: Tensor, axis: int, groups: int) -> list[Tensor]:
    count = static(x.shape[axis], "the number of channels") if groups > 1 else x.shape[axis]
    if groups < 1 or count % groups != 0:
        raise IRError(f"{count} channels do not make {groups} groups")
    return [narrow(x, axis, i * (count // groups), count // groups) for i in range(groups)]


class Conv2dOp(PdOp, name="conv2d"):
    """A 2-D convolution, with a filter of [outputs, inputs / groups, height, width]."""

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
        dtype = common_dtype(self.input, self.filter)
        require_rank(self.filter, "filter", 4)
        x = to_channels_last(widen(self.input), self.data_format)
        filter = transpose(widen(self.filter), (2, 3, 1, 0))
        height, width, per_group, outputs = filter.shape
        channels = per_group * self.groups
        same(x.shape[3], channels, f"the filter takes {channels} channels, not {x.shape[3]}")
        x = reshape(x, (*x.shape[:3], channels))

        dilations = (1, 1) if self.padding_algorithm == "SAME" else self.dilations
        geometry = Geometry(window_sizes((height, width)), self.strides, dilations)
        padding = geometry.padding(x.shape[1:3], self.paddings, self.padding_algorithm)
        if per_group == 1 and self.groups > 1:
            copies = broadcast_to(unsqueeze(x, 4), (*x.shape, outputs // self.groups))
            x = x if outputs == channels else reshape(copies, (*x.shape[:3], outputs))
            filter = reshape(filter, (height, width, outputs))
            out = prim.depthwise_conv(pad_image(x, *padding), filter, self.strides, dilations)
        else:
            groups = zip(*(_groups_of(z, 3, self.groups) for z in (x, filter)), strict=True)
            parts = [
                prim.conv(pad_image(a, *padding), b, self.strides, dilations) for a, b in groups
            ]
            out = pd.concat(parts, 3)
        return from_channels_last(out, self.data_format).astype(dtype)


class DepthwiseConv2dOp(Conv2dOp, name="depthwise_conv2d"):
    """`conv2d` with a group for each input channel."""


class Conv2dTransposeOp(PdOp, name="conv2d_transpose"):
    """The adjoint of `conv2d`, with a filter of [inputs, outputs / groups, height, width]."""

    x: Tensor
    filter: Tensor
    output_size: Ints = ()
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    output_padding: tuple[int, ...] = ()
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"
    groups: int = 1
    dilations: tuple[int, ...] = (1, 1)
    data_format: Layout = "NCHW"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        dtype = common_dtype(self.x, self.filter)
        require_rank(self.filter, "filter", 4)
        x = to_channels_last(widen(self.x), self.data_format)
        filter = transpose(widen(self.filter), (2, 3, 1, 0))
        x = reshape(x, (*x.shape[:3], same(x.shape[3], filter.shape[3], "the channels differ")))

        dilations = (1, 1) if self.padding_algorithm == "SAME" else self.dilations
        geometry = Geometry(window_sizes(filter.shape[:2]), self.strides, dilations)
        low, high = geometry.padding(x.shape[1:3], self.paddings, self.padding_algorithm)
        reach = tuple(
            (n - 1) * stride + span
            for n, stride, span in zip(x.shape[1:3], self.strides, geometry.spans, strict=True)
        )
        size = self._size(tuple(n - a - b for n, a, b in zip(reach, low, high, strict=True)))
        if filter.shape[2] == 1 and self.groups > 1 and self.groups == filter.shape[3]:
            per_window = reshape(x, (*x.shape[:3], 1, 1, self.groups))
            out = geometry.fold(per_window * reshape(filter, (*geometry.sizes, self.groups)), reach)
        else:
            groups = zip(*(_groups_of(z, 3, self.groups) for z in (x, filter)), strict=True)
            out = pd.concat([spread(a, b, geometry, reach) for a, b in groups], 3)
        beyond = (
            extents.maximum(a + n - end, 0) for a, n, end in zip(low, size, reach, strict=True)
        )
        out = crop_image(pad_image(out, (0, 0), tuple(beyond)), low, size)
        return from_channels_last(out, self.data_format).astype(dtype)

    def _size(self, least: Shape) -> Shape:
        if self.output_size:
            require_length(self.output_size, "output_size", 2)
            for wanted, n, stride in zip(self.output_size, least, self.strides, strict=True):
                is_possible = extents.all_of(wanted >= n, wanted < n + stride)
                require(is_possible, "output_size does not fit the image and the strides")
            return self.output_size
        extra = self.output_padding or (0, 0)
        require_length(extra, "output_padding", 2)
        return tuple(n + more for n, more in zip(least, extra, strict=True))


class DepthwiseConv2dTransposeOp(Conv2dTransposeOp, name="depthwise_conv2d_transpose"):
    """`conv2d_transpose` with a group for each input channel."""
