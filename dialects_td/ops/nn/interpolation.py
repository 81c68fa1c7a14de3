"""Resizing lines, images and volumes."""

import functools
import itertools
import math
import operator
from typing import ClassVar, Literal, TypeAlias

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.dialects_td.core.fields import Ints, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    along,
    flat,
    inverse,
    narrow,
    positions,
    reduce,
    require_length,
    require_rank,
    transpose,
    unsqueeze,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, scalar, unrolled
from pyir.dialects_td.ops.nn.images import Layout, from_channels_last, to_channels_last

Factor: TypeAlias = "float | Tensor"


class Interpolation(PdOp):
    """The size comes from `size_tensor`, `out_size`, a scale, or `out_d`, `out_h` and `out_w`.

    If that is the size of x, the result is a copy, whatever the scale.
    """

    ranks: ClassVar[tuple[int, ...]]
    x: Tensor
    out_size: Ints | None
    size_tensor: Ints | None
    scale_tensor: Tensor | None
    data_format: Layout = "NCHW"
    out_d: int = 0
    out_h: int = 0
    out_w: int = 0
    scale: tuple[float, ...] = ()
    interp_method: str = ""
    align_corners: bool = True
    align_mode: int = 1
    output: Result[Tensor]

    api_defaults: ClassVar = {"align_corners": False, "align_mode": 0}

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor], copies: Tensor | None) -> Tensor:
        """`copies` says whether the size stays, where only run time knows."""
        raise NotImplementedError

    def decompose(self) -> Tensor:
        require_rank(self.x, "x", *self.ranks)
        is_fixed = self.op_name.endswith("_interp")
        if is_fixed and self.interp_method and self.op_name != f"pd.{self.interp_method}_interp":
            raise Unsupported(f"interp_method must name the op's own, not {self.interp_method!r}")
        x = to_channels_last(self.x, self.data_format, self.x.rank)
        image = x.shape[1:-1]
        factors = self._factors(len(image))
        listed = (self.out_d, self.out_h, self.out_w)[-len(image) :]
        size = self.size_tensor or self.out_size or tuple(map(_scaled, image, factors)) or listed
        require_length(size, "the size", len(image))
        are_positive = extents.all_of(*(n > 0 for n in size + image))
        require(are_positive, "sizes must be positive, not ", image, " and ", size)
        ratios = list(itertools.starmap(self._ratio, itertools.zip_longest(image, size, factors)))
        is_copy = self._is_copy(image, size, factors)
        if extents.provably(is_copy):
            return self.x
        copies = scalar(is_copy, dtypes.BOOL) if extents.possibly(is_copy) else None
        if copies is not None and factors:
            ratios = [where(copies, 1, ratio) for ratio in ratios]
        return from_channels_last(self.resize(x, size, ratios, copies), self.data_format)

    def _is_copy(self, image: Shape, size: Shape, factors: list[Factor]) -> Extent:
        numbers = (factor for factor in factors if not isinstance(factor, Tensor))
        if not self.out_size and any(not 1 <= factor < 2 for factor in numbers):
            return 0
        return extents.all_of(*map(extents.equal, image, size))

    def _factors(self, count: int) -> list[Factor]:
        given = self.scale_tensor
        factors: list[Factor] = list(self.scale)
        if given is not None and (known := given.as_array()) is not None:
            factors = list(map(float, known.flat))
        elif given is not None:
            entries = range(unrolled(given.size, "the number of scales"))
            factors = [narrow(flat(given.detach()), 0, i, 1) for i in entries]
        if self.size_tensor or not factors:
            return []
        if len(factors) not in (1, count):
            raise IRError(f"scale must have one entry or {count}, not {len(factors)}")
        if not all(isinstance(factor, Tensor) or 0 < factor < 2**31 for factor in factors):
            raise IRError(f"scale must be positive, not {factors}")
        return factors * (count // len(factors))

    def _ratio(self, extent: Extent, size: Extent, factor: "Factor | None") -> Tensor:
        """Input pixels for each output pixel, rounded as Paddle rounds it."""
        is_precise = self.x.dtype == dtypes.FLOAT64 and not isinstance(self, NearestInterpOp)
        dtype = dtypes.FLOAT64 if is_precise else dtypes.FLOAT32
        if self.align_corners:
            return scalar((extent - 1) * (size > 1), dtype) / extents.maximum(size - 1, 1)
        return scalar(extent, dtype) / size if factor is None else scalar(1 / factor, dtype)


def _scaled(extent: Extent, factor: Factor) -> Extent:
    """The product in float64, rounded down. It stays symbolic if that product is exact."""
    if not isinstance(factor, Tensor):
        numerator, denominator = float(factor).as_integer_ratio()
        if isinstance(extent, int):
            return int(extent * factor)
        if denominator <= 2**16:
            return extent * numerator // denominator
    product = scalar(extent, dtypes.FLOAT64) * scalar(factor, dtypes.FLOAT64)
    return extents.maximum(product.astype(dtypes.INT64).extent, 0)


class NearestInterpOp(Interpolation, name="nearest_interp"):
    """Resizes an image or a volume by copying the nearest pixel."""

    ranks = (4, 5)

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor], copies: Tensor | None) -> Tensor:
        sources = map(self._sources, size, ratios)
        return prim.gather(x, [along(s, i, len(size)) for i, s in enumerate(sources)], axis=1)

    def _sources(self, size: Extent, ratio: Tensor) -> Tensor:
        if not self.align_corners and ratio.constant and (1 / ratio.constant).is_integer():
            return positions(size) // int(1 / ratio.constant)
        place = positions(size).astype(ratio.dtype) * ratio
        return (place + 0.5 if self.align_corners else place).astype(dtypes.INT64)


class Blend(Interpolation):
    """Along each axis in turn, a pixel is a weighted sum of those around its place."""

    def place(self, index: Tensor, ratio: Tensor) -> Tensor:
        if self.align_corners or self.align_mode != 0:
            return index * ratio
        return ((index + 0.5) * ratio - 0.5).maximum(0)

    def weights(self, fraction: Tensor) -> dict[int, Tensor]:
        """By the offset from the last pixel before the place."""
        return {0: 1 - fraction, 1: fraction}

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor], copies: Tensor | None) -> Tensor:
        out = widen(x) if x.is_float else x.astype(dtypes.FLOAT32)
        for axis in range(len(size), 0, -1):
            ratio = ratios[axis - 1]
            if x.rank == 4:  # Paddle reads a lone row or column at the edge, but only of an image.
                ratio = ratio * (size[axis - 1] > 1)
            place = self.place(positions(size[axis - 1]).astype(ratio.dtype), ratio)
            before = pd.floor(place)
            weights = self.weights(along(place - before, axis, x.rank))
            pixels = {i: prim.gather(out, [before.astype(dtypes.INT64) + i], axis) for i in weights}
            blend = functools.reduce(operator.add, (pixels[i] * weights[i] for i in weights))
            # A weight of zero would let a NaN spread.
            out = blend if copies is None else where(copies, pixels[0], blend)
        return out.astype(x.dtype)


class LinearInterpOp(Blend, name="linear_interp"):
    """Resizes a line by blending the two nearest pixels."""

    ranks = (3,)


class BilinearInterpOp(Blend, name="bilinear_interp"):
    """Resizes an image by blending the four nearest pixels."""

    ranks = (4,)


class TrilinearInterpOp(Blend, name="trilinear_interp"):
    """Resizes a volume by blending the eight nearest pixels."""

    ranks = (5,)


class BicubicInterpOp(Blend, name="bicubic_interp"):
    """Resizes an image with Keys' cubic kernel, at a = -0.75."""

    ranks = (4,)

    def place(self, index: Tensor, ratio: Tensor) -> Tensor:
        return index * ratio if self.align_corners else (index + 0.5) * ratio - 0.5

    def weights(self, fraction: Tensor) -> dict[int, Tensor]:
        t, u = fraction, 1 - fraction
        near = [(1.25 * d - 2.25) * d * d + 1 for d in (t, u)]
        return {-1: -0.75 * t * u * u, 0: near[0], 1: near[1], 2: -0.75 * u * t * t}


def _in_fixed_point(weights: Tensor) -> Tensor:
    """Each row, rounded to the most fractional bits, up to 22, that leave it in an int16."""
    units = (1 << positions(23)).astype(weights.dtype)
    fits = reduce(abs(weights), "max", [1]) * units + 0.5 < 2**15
    unit = reduce(where(fits, units, 1), "max", [1])
    return pd.sign(weights) * pd.floor(abs(weights) * unit + 0.5) / unit


class InterpAntialiasOp(Interpolation, name="interp_antialias"):
    """Resizes an image with Pillow's filters, which widen as the image shrinks.

    Pixels are squares, so `align_mode` has no meaning. The cubic filter is Keys' at a = -0.5.
    """

    ranks = (4,)
    interp_method: Literal["bilinear", "bicubic"] = "bilinear"

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor], copies: Tensor | None) -> Tensor:
        out = widen(x) if x.is_float else x.astype(dtypes.FLOAT32)
        is_byte = x.dtype == dtypes.UINT8  # Then each pass rounds, so their order matters.
        for axis in (2, 1) if is_byte else (1, 2):
            ratio = ratios[axis - 1].astype(dtypes.FLOAT64) if is_byte else ratios[axis - 1]
            sources, weights = self._taps(x.shape[axis], size[axis - 1], ratio)
            weights = unsqueeze(_in_fixed_point(weights) if is_byte else weights, 2)
            order = (0, 3, axis, 3 - axis)  # The other axis fills the vectors.
            pixels = prim.gather(transpose(out, order), [sources], 2)
            # A weight of zero would let a NaN spread.
            blend = reduce(where(weights.equals(0), 0, pixels) * weights, "sum", [3], keep=False)
            out = transpose(blend, inverse(order))
            if is_byte:
                out = pd.floor(out + 0.5).maximum(0).minimum(255)
        return out.astype(x.dtype)

    def _taps(self, extent: Extent, size: Extent, ratio: Tensor) -> tuple[Tensor, Tensor]:
        """A row of sources for each output pixel, and their weights."""
        width = 2 if self.interp_method == "bilinear" else 4
        stretch = ratio.maximum(1)
        if ratio.constant is None:
            count = extents.maximum(pd.ceil(stretch * width).astype(dtypes.INT64).extent, 1)
        else:
            count = math.ceil(max(ratio.constant, 1) * width)
        centre = (positions(size, 0, 2).astype(ratio.dtype) + 0.5) * ratio
        first = pd.floor(centre - stretch * (width / 2) + 0.5).maximum(0)
        sources = first.astype(dtypes.INT64) + positions(extents.minimum(count, extent))
        weights = self._filter(abs(sources.astype(ratio.dtype) - centre + 0.5) / stretch)
        weights = where(sources < extent, weights, 0)
        total = reduce(weights, "sum", [1])
        return sources, weights / where(total.equals(0), 1, total)

    def _filter(self, d: Tensor) -> Tensor:
        if self.interp_method == "bilinear":
            return (1 - d).maximum(0)
        far = where(d < 2, -0.5 * (d - 1) * (d - 2) * (d - 2), 0)
        return where(d < 1, (1.5 * d - 2.5) * d * d + 1, far)
