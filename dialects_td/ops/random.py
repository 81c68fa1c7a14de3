"""Random ops. Each use takes a new key, and hashes it with the position of each element.

So the values depend on the seed and on the order of the ops, but not on threads or devices.
"""

import math
from typing import Literal

from dialects_td import dtypes
from dialects_td.builder import require
from dialects_td.declaration import CustomVjp, ForwardOnly, PdOp, PrimOp
from dialects_td.dtypes import DType
from dialects_td.errors import IRError
from dialects_td.extents import Shape, product
from dialects_td.fields import Ints, Number, Result
from dialects_td.ops.elementwise import Elementwise, Unary
from dialects_td.registry import pd, prim
from dialects_td.tensors import full, positions, reshape, where
from dialects_td.values import Tensor, scalar

_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64  # SplitMix64's step, as an int64.


class NextKeyOp(PrimOp, name="next_key", traits=[ForwardOnly], has_effects=True):
    """An integer that no earlier use has given, in this call or another."""

    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(dtypes.INT64, ())


class HashOp(Unary, Elementwise, name="hash", traits=[ForwardOnly]):
    """Scrambles the bits of each int64."""

    dialect = prim

    def result_dtype(self) -> DType:
        if self.x.dtype != dtypes.INT64:
            raise IRError(f"x must be a tensor of int64, not {self.x.type}")
        return dtypes.INT64


class Draws:
    """The random tensors of one op. As in Paddle, a seed other than 0 gives the same each time."""

    def __init__(self, seed: "int | Tensor" = 0) -> None:
        is_fresh = isinstance(seed, int) and seed == 0
        self._key = prim.next_key() if is_fresh else scalar(seed, dtypes.INT64)

    def bits(self, shape: Shape) -> Tensor:
        self._key = prim.hash(self._key)
        return reshape(prim.hash(positions(product(shape)) * _GOLDEN_RATIO + self._key), shape)

    def unit(self, shape: Shape, dtype: DType) -> Tensor:
        """Uniform from 0 up to 1, in float32 unless `dtype` is float64."""
        if not dtypes.is_float(dtype):
            raise IRError(f"needs a float dtype, not {dtype}")
        if dtype == dtypes.FLOAT64:
            return (self.bits(shape) & (2**53 - 1)).astype(dtype) * 2.0**-53
        mantissa = (self.bits(shape) & (2**24 - 1)).astype(dtypes.INT32)
        return mantissa.astype(dtypes.FLOAT32) * 2.0**-24


class Random(PdOp, traits=[ForwardOnly], has_effects=True):
    out: Result[Tensor]


class UniformOp(Random, name="uniform"):
    """Uniform values from `min` up to `max`."""

    shape: Ints
    min: Number = -1.0
    max: Number = 1.0
    dtype: DType = dtypes.FLOAT32
    seed: int = 0

    def decompose(self) -> Tensor:
        unit = Draws(self.seed).unit(self.shape, self.dtype)
        low, high = (scalar(limit, unit.dtype) for limit in (self.min, self.max))
        return (low + unit * (high - low)).astype(self.dtype)


class GaussianOp(Random, name="gaussian"):
    """Normal values, by the method of Box and Muller."""

    shape: Ints
    mean: float = 0.0
    std: float = 1.0
    seed: int = 0
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        draws = Draws(self.seed)
        radius = pd.sqrt(-2 * pd.log(1 - draws.unit(self.shape, self.dtype)))
        normal = radius * pd.cos(2 * math.pi * draws.unit(self.shape, self.dtype))
        return (normal * self.std + self.mean).astype(self.dtype)


class RandintOp(Random, name="randint"):
    """Uniform integers from `low` up to, but without, `high`."""

    shape: Ints
    low: int
    high: int
    dtype: DType = dtypes.INT64

    def decompose(self) -> Tensor:
        require(int(0 < self.high - self.low < 2**63), "low must be below high")
        return (Draws().bits(self.shape) % (self.high - self.low) + self.low).astype(self.dtype)


class BernoulliOp(Random, name="bernoulli"):
    """1 with the probability x, and 0 otherwise."""

    x: Tensor

    def decompose(self) -> Tensor:
        return (Draws().unit(self.x.shape, self.x.dtype) < self.x).astype(self.x.dtype)


class DropoutOp(PdOp, name="dropout", traits=[CustomVjp], has_effects=True):
    """Zeroes elements with probability `p` in training, and compensates for that."""

    x: Tensor
    seed_tensor: Tensor | None
    p: Number
    is_test: bool = False
    mode: Literal["upscale_in_train", "downgrade_in_infer"] = "downgrade_in_infer"
    seed: int = 0
    fix_seed: bool = False
    out: Result[Tensor]
    mask: Result[Tensor]

    def decompose(self) -> tuple[Tensor, Tensor]:
        x, is_upscaled = self.x, self.mode == "upscale_in_train"
        p = self.p.detach() if isinstance(self.p, Tensor) else self.p
        if self.is_test or (not isinstance(p, Tensor) and p == 0):
            out = x if is_upscaled else x * (1 - scalar(p, x.dtype))
            return out, full(x.shape, 1, dtypes.UINT8)
        seed = scalar(self.seed, dtypes.INT64) if self.fix_seed else 0
        draws = Draws(seed if self.seed_tensor is None else self.seed_tensor)
        stays = draws.unit(x.shape, dtypes.FLOAT32) >= scalar(p, dtypes.FLOAT32)
        share = 1 - scalar(p, x.dtype)
        out = x / where(share > 0, share, 1) if is_upscaled else x
        return where(stays, out, 0), stays.astype(dtypes.UINT8)
