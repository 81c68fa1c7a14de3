"""Element types. A dtype is NumPy's; this file gives the name that each has in MLIR."""

from functools import cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from iree.compiler import ir

from pyir.dialects_td.core.errors import Unsupported

DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
UINT8: DType = np.dtype(np.uint8)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)

MLIR_NAMES: dict[DType, str] = {
    BOOL: "i1",
    UINT8: "ui8",
    np.dtype(np.int8): "i8",
    np.dtype(np.int16): "i16",
    INT32: "i32",
    INT64: "i64",
    np.dtype(np.float16): "f16",
    np.dtype(ml_dtypes.bfloat16): "bf16",
    FLOAT32: "f32",
    FLOAT64: "f64",
    COMPLEX64: "complex<f32>",
    COMPLEX128: "complex<f64>",
}


def is_float(dtype: DType) -> bool:
    """Whether numbers of this dtype, real or complex, can have a gradient."""
    return dtype.kind not in "biu"


def is_complex(dtype: DType) -> bool:
    return dtype.kind == "c"


def part_of(dtype: DType) -> DType:
    """The dtype of the real part."""
    return np.finfo(dtype).dtype if is_complex(dtype) else dtype


def complex_of(part: DType) -> DType:
    if part not in (FLOAT32, FLOAT64):
        raise Unsupported(f"complex numbers are made of float32 or float64, not {part}")
    return COMPLEX64 if part == FLOAT32 else COMPLEX128


@cache
def dtype_named(name: str) -> DType:
    """The dtype that Paddle and NumPy call `name`."""
    for dtype in MLIR_NAMES:
        if dtype.name == name:
            return dtype
    raise Unsupported(f"the dtype {name} is not supported")


@cache
def to_mlir(dtype: DType) -> ir.Type:
    return ir.Type.parse(MLIR_NAMES[dtype])


@cache
def from_mlir(type: ir.Type) -> DType:
    for dtype in MLIR_NAMES:
        if to_mlir(dtype) == type:
            return dtype
    raise Unsupported(f"the element type {type} is not supported")
