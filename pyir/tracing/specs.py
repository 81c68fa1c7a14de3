"""Specs by dtype: `f32` is a scalar, and `f32[None, 3]` a matrix with any number of rows."""

from dataclasses import dataclass

import numpy as np

from pyir.errors import ArgumentError
from pyir.runtime.signature import TensorSpec


@dataclass(frozen=True)
class ScalarSpec(TensorSpec):
    def __getitem__(self, shape: int | tuple[int | None, ...] | None) -> TensorSpec:
        shape = shape if isinstance(shape, tuple) else (shape,)
        if not all(n is None or (isinstance(n, int) and n >= -1) for n in shape):
            raise ArgumentError(f"an extent is an integer or None, unlike those in {list(shape)}")
        return TensorSpec("", self.dtype, tuple(None if n == -1 else n for n in shape))


def _spec(dtype: str) -> ScalarSpec:
    return ScalarSpec("", np.dtype(dtype), ())


f16, bf16, f32, f64 = map(_spec, ["float16", "bfloat16", "float32", "float64"])
c64, c128 = map(_spec, ["complex64", "complex128"])
i8, u8, i16, i32, i64, boolean = map(_spec, ["int8", "uint8", "int16", "int32", "int64", "bool"])
