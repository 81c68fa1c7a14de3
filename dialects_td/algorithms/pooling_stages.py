"""The ways in which a pool cuts some axes of a channels-last image into windows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape, provably, provably_same
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import along, positions, reshape, where, with_axis
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.windows import Geometry, pad_image, window_count, window_sizes


class Stage(ABC):
    @property
    @abstractmethod
    def axes(self) -> tuple[int, ...]:
        """The axes of `windows` that run within a window."""

    @abstractmethod
    def windows(self, x: Tensor, fill: float) -> Tensor: ...

    @abstractmethod
    def pooled(self, shape: Shape) -> Shape:
        """The shape that remains when each window has become one element."""

    @abstractmethod
    def counts(self, rank: int, is_exclusive: bool) -> "Tensor | Extent":
        """What an average divides by. Padding counts unless `is_exclusive`."""


@dataclass
class Whole(Stage):
    """One window, of the whole image."""

    image: Shape

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(1, len(self.image) + 1))

    def windows(self, x: Tensor, fill: float) -> Tensor:
        return x

    def pooled(self, shape: Shape) -> Shape:
        return (shape[0], *(1,) * len(self.image), shape[-1])

    def counts(self, rank: int, is_exclusive: bool) -> Extent:
        return extents.product(self.image)


@dataclass
class Line(Stage):
    """Windows along one axis. Each is read as if it were as long as the longest."""

    axis: int
    extent: Extent

    @property
    @abstractmethod
    def count(self) -> Extent: ...

    @abstractmethod
    def bounds(self) -> tuple[Tensor, Tensor, Extent]:
        """Columns of where each window starts and ends within the image, and the longest."""

    @property
    def axes(self) -> tuple[int, ...]:
        return (self.axis + 1,)

    def windows(self, x: Tensor, fill: float) -> Tensor:
        start, end, longest = self.bounds()
        source = start + positions(longest, 1, 2)
        is_inside = reshape(source < end, source.shape + (1,) * (x.rank - 1 - self.axis))
        return where(is_inside, prim.gather(x, [source], self.axis), fill)

    def pooled(self, shape: Shape) -> Shape:
        return with_axis(shape, self.axis, self.count)

    def counts(self, rank: int, is_exclusive: bool) -> "Tensor | Extent":
        start, end, _ = self.bounds()
        return along(end - start, self.axis, rank)


@dataclass
class Bins(Line):
    """A given number of windows, which cover the axis as evenly as they can."""

    bins: Extent

    @property
    def count(self) -> Extent:
        return self.bins

    def bounds(self) -> tuple[Tensor, Tensor, Extent]:
        extent, count, i = self.extent, self.count, positions(self.count, 0, 2)
        is_even = provably(extent % count == 0)
        longest = extents.ceil_divide(extent, count) + (0 if is_even else 1)
        return i * extent // count, ((i + 1) * extent + (count - 1)) // count, longest


@dataclass
class FractionalBins(Line):
    """Graham's pseudo-random bins, which `phase` shifts. Without a `size`, they do not overlap.

    Their ends are rounded in float32, as Paddle rounds them.
    """

    bins: int
    size: int
    phase: Tensor

    @property
    def count(self) -> Extent:
        return self.bins

    def bounds(self) -> tuple[Tensor, Tensor, Extent]:
        extent, phase, i = self.extent, self.phase, positions(self.bins, 0, 2)
        gaps = max(self.bins - 1, 1) if self.size else self.bins
        step = scalar(extent - self.size, phase.dtype) / gaps
        if not self.size:
            base = extent // self.bins
            first, last = (scalar(n, phase.dtype) / step for n in (base + 2, extent + 1 - base))
            phase = phase * (first - 1).minimum(last - (self.bins - 1))

        def start(i: Tensor) -> Tensor:
            place, origin = (i.astype(phase.dtype) + phase) * step, phase * step
            return place.astype(i.dtype) - origin.astype(i.dtype)

        end = start(i) + self.size if self.size else start(i + 1)
        longest = self.size or extents.ceil_divide(extent, self.bins) + 1
        return start(i), end.minimum(extent), longest


@dataclass
class Slide(Line):
    """A window that moves along the padded axis."""

    size: Extent
    stride: int
    low: Extent
    high: Extent
    rounds_up: bool

    @property
    def overhang(self) -> Extent:
        """How far the last window passes the padding. Paddle rounds a lone window's count up."""
        spare = self.low + self.extent + self.high - self.size
        if self.rounds_up:
            return extents.ceil_divide(spare, self.stride) * self.stride - spare
        return extents.select(-spare < self.stride, extents.maximum(-spare, 0), 0)

    @property
    def count(self) -> Extent:
        padded = self.low + self.extent + self.high + self.overhang
        return window_count(padded, self.size, self.stride)

    def bounds(self) -> tuple[Tensor, Tensor, Extent]:
        start = positions(self.count, 0, 2) * self.stride - self.low
        return start.maximum(0), (start + self.size).minimum(self.extent), self.size

    def counts(self, rank: int, is_exclusive: bool) -> "Tensor | Extent":
        if is_exclusive and not provably_same((self.low, self.high), (0, 0)):
            return super().counts(rank, is_exclusive)
        if provably(self.overhang == 0):
            return self.size
        start = positions(self.count, self.axis, rank) * self.stride
        return (self.low + self.extent + self.high - start).minimum(self.size)


@dataclass
class Plane(Stage):
    """Two neighbouring slides of static sizes, at once."""

    down: Slide
    across: Slide

    @property
    def axes(self) -> tuple[int, ...]:
        return (3, 4)

    def windows(self, x: Tensor, fill: float) -> Tensor:
        slides = (self.down, self.across)
        sizes, strides, low, high = zip(
            *((s.size, s.stride, s.low, s.high + s.overhang) for s in slides), strict=True
        )
        planes = reshape(x, (extents.product(x.shape[:-3]), *x.shape[-3:]))
        return Geometry(window_sizes(sizes), strides).unfold(pad_image(planes, low, high, fill))

    def pooled(self, shape: Shape) -> Shape:
        return self.down.pooled(self.across.pooled(shape))

    def counts(self, rank: int, is_exclusive: bool) -> "Tensor | Extent":
        return self.down.counts(rank, is_exclusive) * self.across.counts(rank, is_exclusive)
