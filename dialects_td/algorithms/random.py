"""Counter-based random numbers: a hash of a new key and the position of each element.

So the values depend on the seed and on the order of the ops, but not on threads or devices.
"""

import math

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import Shape, product
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import positions, reshape
from pyir.dialects_td.core.values import Tensor, scalar

_GOLDEN_RATIO = 0x9E3779B97F4A7C15 - 2**64  # SplitMix64's step, as an int64.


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

    def normal(self, shape: Shape, dtype: DType) -> Tensor:
        """Standard normal, by the method of Box and Muller."""
        radius = pd.sqrt(-2 * pd.log(1 - self.unit(shape, dtype)))
        return radius * pd.cos(2 * math.pi * self.unit(shape, dtype))

    def exponential(self, shape: Shape, dtype: DType) -> Tensor:
        """Exponential with the mean 1, and neither 0 nor infinite."""
        return -pd.log(
            self.unit(shape, dtype).maximum(2.0**-25 if dtype.itemsize < 8 else 2.0**-54)
        )
