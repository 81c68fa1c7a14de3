"""Constants that are small enough to be part of the code."""

import ml_dtypes
import numpy as np
import pytest
from support import compiled

import pyir

DTYPES = [ml_dtypes.bfloat16, np.float16, np.float32, np.float64, np.int8, np.int64, np.bool_]


@pytest.mark.parametrize("resident", [True, False], ids=["resident", "hosted"])
def test_every_dtype_and_shape(resident):
    arrays = [
        np.reshape(numbers, shape).astype(dtype)
        for dtype in DTYPES
        for numbers, shape in [
            (3, ()),
            ([], (2, 0)),
            ([0, 0, 0, 0], (2, 2)),
            ([5] * 32, (32,)),
            ([1, -2.5, 0, 100, -0.0, 7], (2, 1, 3)),
        ]
    ]
    arrays += [np.array([np.nan, -np.inf, 1e-40, 1]).astype(dtype) for dtype in DTYPES[:4]]

    def f(is_wanted):
        return [pyir.pd.cond(is_wanted, lambda x=x: x, lambda x=x: x) for x in arrays]

    results = compiled(f, pyir.boolean, threads=1, resident=resident)(True)
    for found, wanted in zip(results, arrays, strict=True):
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        assert found.tobytes() == wanted.tobytes()
