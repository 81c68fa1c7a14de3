"""Pooling. An image or a volume is pooled in stages, from its last axis to its first."""

import functools
import math
import operator
from typing import Any, ClassVar, Literal

import ml_dtypes

from pyir.dialects_td.algorithms.pooling_stages import (
    Bins,
    FractionalBins,
    Plane,
    Slide,
    Stage,
    Whole,
)
from pyir.dialects_td.algorithms.random import Draws
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import Cotangents, CustomVjp, PdOp, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape, provably, provably_same
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    checked_index,
    full,
    positions,
    reduce,
    require_length,
    require_rank,
    reshape,
    same_shape,
    take_along,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar, static
from pyir.dialects_td.ops.nn.images import (
    Layout,
    PaddingAlgorithm,
    from_channels_last,
    padding_of,
    to_channels_last,
)
from pyir.dialects_td.primitives.elementwise import Unary
from pyir.dialects_td.primitives.windows import require_positive

# Windows that overlap more often than this are cheaper to pool along one axis at a time.
_MOST_OVERLAP = 25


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


class Windowed(PdOp):
    """An op with `strides`, which in the builder are by default the size of the window."""

    api_derived = ("strides",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        size = given.get("kernel_size", given.get("ksize"))
        if (
            size is None
            or "strides" in given
            or given.get("adaptive")
            or given.get("global_pooling")
        ):
            return given
        sizes = cls.fields["ksize" if "ksize" in given else "kernel_size"].accept(size)
        return given | {"strides": tuple(static(n, "a window without strides") for n in sizes)}


class Pool(Unary, Windowed):
    rank: ClassVar[int] = 4
    kernel_size: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    ceil_mode: bool = False
    exclusive: bool = True
    data_format: Layout = "NCHW"
    pooling_type: Literal["max", "avg"] = "max"
    global_pooling: bool = False
    adaptive: bool = False
    padding_algorithm: PaddingAlgorithm = "EXPLICIT"

    def pool(self, x: Tensor, stages: list[Stage]) -> Tensor:
        if self.pooling_type == "max":
            return functools.reduce(_largest, stages, x)
        counts = (stage.counts(x.rank, self.exclusive) for stage in stages)
        total = functools.reduce(_total, stages, x)
        return total / functools.reduce(operator.mul, counts)

    def decompose(self) -> Tensor:
        x = to_channels_last(widen(self.x), self.data_format, self.rank)
        out = self.pool(x, _stages(self, x.shape[1:-1], self.padding_algorithm))
        return from_channels_last(out, self.data_format).astype(self.x.dtype)


class Pool2dOp(Pool, name="pool2d"):
    """The max or the average of each window. With `adaptive`, `kernel_size` is the output's."""

    kernel_size: Ints  # type: ignore[assignment]


class Pool3dOp(Pool, name="pool3d"):
    """`pool2d` for volumes."""

    rank = 5
    strides: tuple[int, ...] = (1, 1, 1)
    paddings: tuple[int, ...] = (0, 0, 0)
    data_format: Layout = "NCDHW"


class LpPool2dOp(Pool, name="lp_pool2d"):
    """The root of the sum of each window's powers of the order `norm_type`."""

    pooling_type: Literal["lp", ""] = "lp"  # type: ignore[assignment]
    norm_type: float = 0.0

    def pool(self, x: Tensor, stages: list[Stage]) -> Tensor:
        if self.norm_type == math.inf:
            return functools.reduce(_largest, stages, x)
        if self.norm_type == -math.inf:
            return -functools.reduce(_largest, stages, -x)
        if self.norm_type == 0 or math.isnan(self.norm_type):  # Paddle has no such order either.
            raise IRError(f"norm_type must not be {self.norm_type}")
        order = self.norm_type
        if order <= 1:
            return functools.reduce(_total, stages, x**order) ** (1 / order)
        windows, shape = x, x.shape
        for stage in stages:
            windows, shape = stage.windows(windows, 0), stage.pooled(shape)
        axes = stages[0].axes if len(stages) == 1 else (2, 4)
        # In units of a window's peak, no power overflows, and not all underflow.
        peak = reduce(abs(windows.detach()), "max", axes)
        unit = where((peak > 0) & (peak < math.inf), peak, 1)
        total = where(peak.equals(0), 1, reduce((windows / unit) ** order, "sum", axes))
        return reshape(where(peak.equals(0), 0, total ** (1 / order) * unit), shape)


def _total(x: Tensor, stage: Stage) -> Tensor:
    return reshape(reduce(stage.windows(x, 0), "sum", stage.axes), stage.pooled(x.shape))


def _lowest(x: Tensor) -> float:
    """Paddle's max of a window that holds only padding."""
    return float((ml_dtypes.finfo if x.is_float else ml_dtypes.iinfo)(x.dtype).min)


def _largest(x: Tensor, stage: Stage) -> Tensor:
    return reshape(prim.first_max(stage.windows(x, _lowest(x)), stage.axes), stage.pooled(x.shape))


def _stages(op: "Pool | MaxPool2dWithIndexOp", image: Shape, algorithm: str) -> list[Stage]:
    sizes: Shape = op.kernel_size
    if op.global_pooling or (op.adaptive and provably_same(sizes, (1,) * len(image))):
        return [Whole(image)]
    require_positive(sizes, "kernel_size", len(image))
    if op.adaptive:
        require(extents.all_of(*(n > 0 for n in image)), "the image must not be empty: ", image)
        return [Bins(i + 1, image[i], sizes[i]) for i in reversed(range(len(image)))]
    padding = padding_of(image, sizes, op.strides, op.paddings, algorithm)
    slides = [
        Slide(axis, *settings, op.ceil_mode)
        for axis, settings in enumerate(zip(image, sizes, op.strides, *padding, strict=True), 1)
    ]
    overlap = extents.product(sizes[-2:]) // extents.product(op.strides[-2:])
    if all(isinstance(size, int) for size in sizes) and (
        overlap < _MOST_OVERLAP or isinstance(op, LpPool2dOp)
    ):
        return [Plane(*slides[-2:]), *slides[:-2]]
    return [*reversed(slides)]


def _with_index(x: Tensor, stages: list[Stage], dtype: DType) -> tuple[Tensor, Tensor]:
    """The maxima of a channels-last image and their places, both with channels first."""
    image = x.shape[1:-1]
    count, nowhere = extents.product(image), 2**31 - 1
    places = broadcast_to(reshape(positions(count).astype(dtypes.INT32), (*image, 1)), x.shape)
    for stage in stages:
        windows, shape = stage.windows(x, _lowest(x)), stage.pooled(x.shape)
        largest = prim.first_max(windows, stage.axes)
        is_hit = windows.equals(largest) | windows.differs(windows)
        hits = where(is_hit, stage.windows(places, nowhere), nowhere)
        x, places = reshape(largest, shape), reshape(reduce(hits, "min", stage.axes), shape)
    mask = where(places.equals(nowhere), -1, places)
    return from_channels_last(x, "NCHW").astype(dtype), from_channels_last(mask, "NCHW")


class MaxPool2dWithIndexOp(Unary, Windowed, name="max_pool2d_with_index"):
    """The max of each window, and where in its flattened image that first occurs."""

    rank: ClassVar[int] = 4
    kernel_size: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1)
    paddings: tuple[int, ...] = (0, 0)
    global_pooling: bool = False
    adaptive: bool = False
    ceil_mode: bool = False
    mask: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x = to_channels_last(widen(self.x), "NCHW", self.rank)
        return _with_index(x, _stages(self, x.shape[1:-1], "EXPLICIT"), self.x.dtype)


class MaxPool3dWithIndexOp(MaxPool2dWithIndexOp, name="max_pool3d_with_index"):
    """`max_pool2d_with_index` for volumes."""

    rank = 5
    strides: tuple[int, ...] = (1, 1, 1)
    paddings: tuple[int, ...] = (0, 0, 0)


class FractionalMaxPool2dOp(Unary, name="fractional_max_pool2d", has_effects=True):
    """The max of each of some uneven bins, and its place. A `random_u` of 0 is drawn on each use.

    The bins have the extent in `kernel_size`, or where that is 0, they tile the image.
    """

    rank: ClassVar[int] = 4
    output_size: tuple[int, ...]
    kernel_size: tuple[int, ...] = (0, 0)
    random_u: float = 0.0
    return_mask: bool = True
    mask: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x = to_channels_last(widen(self.x), "NCHW", self.rank)
        require_positive(self.output_size, "output_size", self.rank - 2)
        require_length(self.kernel_size, "kernel_size", self.rank - 2)
        require(int(min(self.kernel_size) >= 0), "kernel_size must not be negative")
        require(int(0 <= self.random_u < 1), "random_u must be from 0 up to 1")
        if self.random_u:
            phase = scalar(self.random_u, dtypes.FLOAT32)
        else:
            phase = Draws().unit((), dtypes.FLOAT32)
        stages: list[Stage] = []
        for axis in range(self.rank - 2, 0, -1):
            extent, bins, size = (
                x.shape[axis],
                self.output_size[axis - 1],
                self.kernel_size[axis - 1],
            )
            require(
                extent >= bins + max(size - 1, 0), f"{bins} bins do not fit the extent ", extent
            )
            stages.append(FractionalBins(axis, extent, bins, size, phase))
        out, mask = _with_index(x.detach(), stages, self.x.dtype)
        # The gradient goes straight to the places, which is cheaper than through the stages.
        images = extents.product(out.shape[:2])
        places = reshape(mask, (images, extents.product(self.output_size))).astype(dtypes.INT64)
        pixels = reshape(self.x, (images, extents.product(x.shape[1:-1])))
        chosen = where(places < 0, 0, take_along(pixels, places, 1))
        return prim.replace_data(reshape(chosen, out.shape), out), mask


class FractionalMaxPool3dOp(FractionalMaxPool2dOp, name="fractional_max_pool3d"):
    """`fractional_max_pool2d` for volumes."""

    rank = 5
    kernel_size: tuple[int, ...] = (0, 0, 0)


def _unpool(op: "UnpoolOp | Unpool3dOp", rank: int, paddings: tuple[int, ...]) -> Tensor:
    x, size = op.x, op.output_size[2 - rank :]
    require_rank(x, "x", rank)
    same_shape(x.shape, op.indices.shape, "x and indices")
    if all(provably(n == 0) for n in size):
        for name, entries in (("ksize", op.ksize), ("strides", op.strides), ("padding", paddings)):
            require_length(entries, name, rank - 2)
        settings = zip(x.shape[2:], op.ksize, op.strides, paddings, strict=True)
        size = tuple((n - 1) * stride + k - 2 * padding for n, k, stride, padding in settings)
    require_length(size, "output_size", rank - 2)
    images, pixels = x.shape[0] * x.shape[1], extents.product(size)
    shape = (images, extents.product(x.shape[2:]))
    places = [positions(images, 0, 2), checked_index(reshape(op.indices, shape), pixels, False)]
    out = prim.scatter(full((images, pixels), 0, x.dtype), reshape(x, shape), places)
    return reshape(out, x.shape[:2] + size)


class UnpoolOp(Windowed, name="unpool"):
    """Puts each maximum back where `max_pool2d_with_index` found it, among zeros."""

    x: Tensor
    indices: Tensor
    output_size: Ints = (0, 0)
    ksize: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1)
    padding: tuple[int, ...] = (0, 0)
    data_format: Literal["NCHW"] = "NCHW"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return _unpool(self, 4, self.padding)


class Unpool3dOp(Windowed, name="unpool3d"):
    """`unpool` for volumes."""

    x: Tensor
    indices: Tensor
    ksize: tuple[int, ...]
    strides: tuple[int, ...] = (1, 1, 1)
    paddings: tuple[int, ...] = (0, 0, 0)
    output_size: tuple[int, ...] = (0, 0, 0)
    data_format: Literal["NCDHW"] = "NCDHW"
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return _unpool(self, 5, self.paddings)
