"""Running sums, products and extrema."""

import math
from typing import Any

import numpy as np

from pyir.dialects_td.algorithms.scans import ScanKind, last_records, prefixes, previous
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Cotangents, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.tensors import (
    each_part,
    flat,
    lines_of,
    reshape,
    take_along,
    widen,
)
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary, float_dtype


def _running(
    kind: ScanKind,
    identity: float,
    op: "CumsumOp | CumprodOp | LogcumsumexpOp",
    axis: Extent,
    flatten: bool = False,
) -> Tensor:
    x, axis = lines_of(widen(op.x), axis, flatten)
    if op.exclusive:
        x = previous(x, axis, op.reverse, identity)
    totals = prefixes(x, axis, kind, op.reverse)
    return reshape(totals, x.shape if flatten else op.x.shape).astype(op.x.dtype)


def _flattened(given: dict[str, Any], axis: str) -> dict[str, Any]:
    """Without an axis, an op that has no flag for it runs over all elements."""
    return given if axis in given else given | {"x": flat(given["x"]), axis: -1}


def _counted(given: dict[str, Any], widest: DType) -> dict[str, Any]:
    """Bools, and integers up to the width of `widest`, become int64."""
    x = given["x"]
    is_narrow = not x.is_float and x.dtype.itemsize <= widest.itemsize
    return given | {"x": x.astype(dtypes.INT64)} if is_narrow else given


class CumsumOp(Unary, name="cumsum"):
    """The running sum along `axis`, or else of all elements. `reverse` starts at the far end.

    The builder makes bools and narrow integers int64.
    """

    axis: Int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("axis", "flatten")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {"flatten": "axis" not in given} | given
        return given if cls.pure_twin else _counted(given, dtypes.INT32)

    def decompose(self) -> Tensor:
        if self.x.is_complex:
            return each_part(lambda part: self.rebuild(x=part), self.x)
        return _running("sum", 0, self, self.axis, self.flatten)

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: reshape(self.rebuild(x=dout, reverse=not self.reverse), self.x.shape)}


class CumprodOp(Unary, name="cumprod"):
    """The running product along `dim`, or else of all elements."""

    dim: int
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("dim",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if cls.pure_twin else _counted(_flattened(given, "dim"), np.dtype(np.int16))

    def decompose(self) -> Tensor:
        return _running("prod", 1, self, self.dim)


class LogcumsumexpOp(Unary, name="logcumsumexp"):
    """log(cumsum(exp(x))) along `axis`, or else of all elements, without overflow."""

    axis: int = -1
    flatten: bool = False
    exclusive: bool = False
    reverse: bool = False

    api_derived = ("axis", "flatten")

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"flatten": "axis" not in given} | given

    def decompose(self) -> Tensor:
        if not self.x.is_float:
            return self.rebuild(x=self.x.astype(float_dtype(self.x)))
        return _running("logsumexp", -math.inf, self, self.axis, self.flatten)


class RunningExtremum(Unary):
    axis: int = -1
    dtype: DType = dtypes.INT64
    indices: Result[Tensor]

    api_derived = ("axis",)

    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return _flattened(given, "axis")

    def extrema(self, kind: ScanKind) -> tuple[Tensor, Tensor]:
        x, axis = lines_of(self.x, self.axis)
        places = last_records(x.detach(), prefixes(x.detach(), axis, kind), axis)
        out = reshape(take_along(x, places, axis), self.x.shape)
        return out, reshape(places, self.x.shape).astype(self.dtype)


class CummaxOp(RunningExtremum, name="cummax"):
    """The largest element so far, and where it last occurred. NaN wins."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.extrema("max")


class CumminOp(RunningExtremum, name="cummin"):
    """The smallest element so far, and where it last occurred. NaN wins."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.extrema("min")


declare_in_place(CumsumOp)
declare_in_place(CumprodOp)
