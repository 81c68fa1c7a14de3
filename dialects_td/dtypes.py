"""Element types. A dtype is NumPy's; this file gives the name that each has in MLIR."""

from functools import cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from iree.compiler import ir

from dialects_td.errors import Unsupported

DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
UINT8: DType = np.dtype(np.uint8)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)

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
}


def is_float(dtype: DType) -> bool:
    return dtype.kind not in "biu"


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
