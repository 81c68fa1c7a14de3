"""The primitives of convolution, which work on NHWC images."""

from dialects_td.builder import same
from dialects_td.declaration import Cotangents, PrimOp
from dialects_td.extents import Shape
from dialects_td.fields import Result
from dialects_td.ops.linear import as_rows, swap_last
from dialects_td.ops.windows import (
    Geometry,
    pad_image,
    window_sizes,
)
from dialects_td.registry import pd, prim
from dialects_td.tensors import (
    common_dtype,
    reduce,
    require_rank,
    reshape,
)
from dialects_td.values import Tensor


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
