"""The primitives of convolution, which work on NHWC images."""

from typing import ClassVar

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    common_dtype,
    grouped,
    reduce,
    require_rank,
    reshape,
    transpose,
)
from pyir.dialects_td.core.values import Tensor, static
from pyir.dialects_td.primitives.products import as_rows, swap_last
from pyir.dialects_td.primitives.windows import Geometry, pad_image, window_sizes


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
        channels = filter.shape[3 if isinstance(self, NarrowGroupsConvOp) else 2]
        same(x.shape[3], channels, "the image and the filter must have the same channels")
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
            return conv_transpose(dout, self.filter, self.geometry, self.x.shape[1:3])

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


class NarrowGroupsConvOp(Convolution, name="narrow_groups_conv"):
    """Mixes groups of 2, 4 or 8 channels, with a filter of [height, width, group, channels]."""

    widths: ClassVar[tuple[int, ...]] = (2, 4, 8)

    def infer(self) -> Tensor:
        out = super().infer()
        if not extents.provably_in(width := self.filter.shape[2], self.widths):
            raise IRError(f"a group must have 2, 4 or 8 channels, not {width}")
        require(out.shape[3] % width == 0, out.shape[3], f" channels make no groups of {width}")
        return out

    def decompose(self) -> Tensor:
        groups = static(self.infer().shape[3] // self.filter.shape[2], "the number of groups")
        return convolve_as_products(self.x, self.filter, self.geometry, groups)


def _groups_first(x: Tensor, groups: int) -> Tensor:
    split = reshape(x, (*x.shape[:-1], *grouped(x.shape[-1], groups)))
    return transpose(split, (x.rank - 1, *range(x.rank - 1), x.rank))


def convolve_as_products(x: Tensor, filter: Tensor, geometry: Geometry, groups: int) -> Tensor:
    """A grouped convolution, as one batched product of the windows."""
    windows = _groups_first(geometry.unfold(x), groups)
    pixels, matrices = windows.shape[1:4], _groups_first(as_rows(filter), groups)
    rows = reshape(windows, (groups, extents.product(pixels), matrices.shape[1]))
    return reshape(transpose(prim.dot(rows, matrices), (1, 0, 2)), (*pixels, filter.shape[3]))


def conv_transpose(x: Tensor, filter: Tensor, geometry: Geometry, image: Shape) -> Tensor:
    """The transpose of `conv`: a matrix product gives each pixel's window, and `fold` adds them."""
    windows = prim.dot(x, swap_last(as_rows(filter)))
    return geometry.fold(reshape(windows, x.shape[:3] + filter.shape[:3]), image)
