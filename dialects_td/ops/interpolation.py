"""Resizing images."""

from fractions import Fraction

from dialects_td import dtypes, extents
from dialects_td.builder import require
from dialects_td.declaration import PdOp
from dialects_td.errors import IRError, Unsupported
from dialects_td.extents import Extent, Shape
from dialects_td.fields import Ints, Result
from dialects_td.ops.windows import Layout, from_channels_last, to_channels_last
from dialects_td.registry import prim
from dialects_td.tensors import along, positions, require_length, unsqueeze, widen
from dialects_td.values import Tensor, scalar


class Interpolation(PdOp):
    """The size comes from `size_tensor`, `out_size`, a scale, or `out_h` and `out_w`."""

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

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor]) -> Tensor:
        raise NotImplementedError

    def decompose(self) -> Tensor:
        x = to_channels_last(self.x, self.data_format)
        image, factors = x.shape[1:3], self._factors()
        size = self.size_tensor or self.out_size or (self.out_h, self.out_w)
        if factors and not self.out_size:
            size = tuple(map(_scaled, image, factors))
        require_length(size, "the size", 2)
        require(extents.all_of(*(n > 0 for n in size + image)), "sizes must be positive")
        ratios = list(map(self._ratio, image, size, factors or (0, 0)))
        return from_channels_last(self.resize(x, size, ratios), self.data_format)

    def _factors(self) -> tuple[float, ...]:
        factors = self.scale
        if self.scale_tensor is not None:
            if self.scale_tensor.contents is None or not self.scale_tensor.is_float:
                raise Unsupported("a scale that is computed at run time is not supported")
            factors = tuple(self.scale_tensor.contents.flat)
        if self.size_tensor or not factors:
            return ()
        if len(factors) > 2 or not all(0 < factor < 2**31 for factor in factors):
            raise IRError(f"scale must be one or two positive numbers, not {list(factors)}")
        return factors[0], factors[-1]

    def _ratio(self, extent: Extent, size: Extent, factor: float) -> Tensor:
        """Input pixels for each output pixel, rounded as Paddle rounds it."""
        dtype = dtypes.FLOAT64 if self.x.dtype == dtypes.FLOAT64 else dtypes.FLOAT32
        if self.align_corners:
            return scalar(extent - 1, dtype) / extents.maximum(size - 1, 1)
        return scalar(1 / factor, dtype) if factor else scalar(extent, dtype) / size


def _scaled(extent: Extent, factor: float) -> Extent:
    fraction = Fraction(factor).limit_denominator(4096)
    return extent * fraction.numerator // fraction.denominator


class NearestInterpOp(Interpolation, name="nearest_interp"):
    """Resizes by copying the nearest pixel."""

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor]) -> Tensor:
        rows, columns = map(self._sources, size, ratios)
        return prim.gather(x, [unsqueeze(rows, 1), unsqueeze(columns, 0)], axis=1)

    def _sources(self, size: Extent, ratio: Tensor) -> Tensor:
        if ratio.constant and (1 / ratio.constant).is_integer():
            return positions(size) // int(1 / ratio.constant)
        place = positions(size).astype(ratio.dtype) * ratio
        return (place + 0.5 if self.align_corners else place).astype(dtypes.INT64)


class BilinearInterpOp(Interpolation, name="bilinear_interp"):
    """Resizes by blending the four nearest pixels."""

    def resize(self, x: Tensor, size: Shape, ratios: list[Tensor]) -> Tensor:
        out = widen(x)
        for axis in (2, 1):
            ratio = ratios[axis - 1]
            place = positions(size[axis - 1]).astype(ratio.dtype)
            if self.align_mode == 0 and not self.align_corners:
                place = ((place + 0.5) * ratio - 0.5).maximum(0)
            else:
                place = place * ratio
            before = place.astype(dtypes.INT64)
            weight = along(place - before.astype(place.dtype), axis, 4).astype(out.dtype)
            near, far = (prim.gather(out, [index], axis) for index in (before, before + 1))
            out = near * (1 - weight) + far * weight
        return out.astype(x.dtype)
