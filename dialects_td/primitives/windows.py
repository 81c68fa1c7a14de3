"""The sliding windows of a channels-last image, on which convolutions and pools are built."""

from dataclasses import dataclass

from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, PrimOp
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import require_length, require_rank, reshape, transpose
from pyir.dialects_td.core.values import Tensor, static


def spans_of(sizes: tuple[int, ...], dilations: tuple[int, ...]) -> tuple[int, ...]:
    return tuple((k - 1) * d + 1 for k, d in zip(sizes, dilations, strict=True))


def window_count(extent: Extent, span: Extent, stride: int) -> Extent:
    require(
        extent >= span,
        "the padded image, of ",
        extent,
        ", is smaller than the ",
        span,
        "-wide window",
    )
    return (extent - span) // stride + 1


def require_positive(entries: Shape, name: str, length: int) -> None:
    require_length(entries, name, length)
    for n in entries:
        require(n > 0, f"the window's {name} must be positive, not ", tuple(entries))


@dataclass(frozen=True)
class Geometry:
    """The size, stride and dilation of a window, down and across."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...] = (1, 1)

    def __post_init__(self) -> None:
        for name, entries in vars(self).items():
            require_positive(entries, name, 2)

    @property
    def spans(self) -> tuple[int, ...]:
        return spans_of(self.sizes, self.dilations)

    def counts(self, image: Shape) -> Shape:
        """How many windows fit in an image."""
        return tuple(map(window_count, image, self.spans, self.strides))

    def unfold(self, x: Tensor) -> Tensor:
        return prim.unfold(x, self.sizes, self.strides, self.dilations)

    def fold(self, windows: Tensor, image: Shape) -> Tensor:
        if self.sizes != self.strides or self.sizes != self.spans:
            return prim.fold(windows, image, self.strides, self.dilations)
        # Windows that tile the image only need to be put in their places.
        n, down, across, height, width, channels = windows.shape
        covered = (down * height, across * width)
        tiled = reshape(transpose(windows, (0, 1, 3, 2, 4, 5)), (n, *covered, channels))
        return pad_image(tiled, (0, 0), tuple(a - b for a, b in zip(image, covered, strict=True)))


def pad_image(x: Tensor, low: Shape, high: Shape, value: float = 0) -> Tensor:
    if all(provably(width == 0) for width in low + high):
        return x
    return prim.pad(x, (0, *low, 0), (0, *high, 0), value)


class UnfoldOp(PrimOp, name="unfold"):
    """The windows of an NHWC image, as [batch, down, across, height, width, channels]."""

    x: Tensor
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    out: Result[Tensor]

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.sizes, self.strides, self.dilations)

    def infer(self) -> Tensor:
        require_rank(self.x, "x", 4)
        batch, *image, channels = self.x.shape
        shape = (batch, *self.geometry.counts(tuple(image)), *self.sizes, channels)
        return Tensor(self.x.dtype, shape)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: self.geometry.fold(dout, self.x.shape[1:3])}


class FoldOp(PrimOp, name="fold"):
    """The adjoint of `unfold`: adds windows up into an image of the size `image`."""

    x: Tensor
    image: Ints
    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    out: Result[Tensor]

    @property
    def geometry(self) -> Geometry:
        return Geometry(window_sizes(self.x.shape[3:5]), self.strides, self.dilations)

    def infer(self) -> Tensor:
        require_rank(self.x, "x", 6)
        require_length(self.image, "image", 2)
        for found, wanted in zip(self.x.shape[1:3], self.geometry.counts(self.image), strict=True):
            same(found, wanted, "the windows do not fit the image")
        return Tensor(self.x.dtype, (self.x.shape[0], *self.image, self.x.shape[5]))

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(self.geometry.unfold(dout), self.x.shape)}


def window_sizes(shape: tuple[Extent, ...]) -> tuple[int, ...]:
    return tuple(static(extent, "the size of a window") for extent in shape)
