"""Evenly spaced numbers, and masks made by comparing with them."""

from typing import ClassVar

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import checked_index, largest, positions, unsqueeze, where, widen
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.creation import Creation


class ArangeOp(Creation, name="arange"):
    """Values from `start` up to, but without, `end`."""

    start: Tensor
    end: Tensor
    step: Tensor
    dtype: DType | None

    includes_end: ClassVar[bool] = False

    def decompose(self) -> Tensor:
        dtype = self.dtype or self.start.dtype
        given = (self.start, self.end, self.step)
        if any(x.is_float for x in given):
            return self._of_floats(*given).astype(dtype)
        start, end, step = (scalar(x, dtypes.INT64).extent for x in given)
        require(1 - extents.equal(step, 0), "the step must not be 0")
        sign = extents.select(step > 0, 1, -1)
        count = extents.ceil_divide((end - start) * sign + int(self.includes_end), step * sign)
        return prim.iota(start, step, extents.maximum(count, 0)).astype(dtype)

    def _of_floats(self, *given: Tensor) -> Tensor:
        dtype = widen(promote(*given)[0]).dtype
        start, end, step = (scalar(x, dtype) for x in given)
        require(step.differs(0).extent, "the step must not be 0")
        steps = (end - start) / step
        count = (pd.floor(steps) + 1 if self.includes_end else pd.ceil(steps)).astype(dtypes.INT64)
        return start + positions(extents.maximum(count.extent, 0)).astype(dtype) * step


class RangeOp(ArangeOp, name="range_v2"):
    """Values from `start` up to and with `end`."""

    includes_end = True


def _spaced(start: Tensor, stop: Tensor, count: Extent, dtype: DType) -> Tensor:
    """Each half counts from its own end, so that both ends are exact."""
    first, last = (scalar(x, dtype).astype(dtypes.FLOAT64) for x in (start, stop))
    step, place = (last - first) / extents.maximum(count - 1, 1), positions(count)
    is_early = place < extents.maximum(count // 2, 1)
    offset = where(is_early, place, place - (count - 1)).astype(dtypes.FLOAT64)
    return where(is_early, first, last) + offset * step


class LinspaceOp(Creation, name="linspace"):
    """`number` evenly spaced values from `start` to `stop`."""

    start: Tensor
    stop: Tensor
    number: Int
    dtype: DType = dtypes.FLOAT32

    def decompose(self) -> Tensor:
        return _spaced(self.start, self.stop, self.number, self.dtype).astype(self.dtype)


class LogspaceOp(Creation, name="logspace"):
    """`base` to the power of `num` evenly spaced values from `start` to `stop`."""

    start: Tensor
    stop: Tensor
    num: Int
    base: Tensor
    dtype: DType = dtypes.FLOAT32

    api_defaults: ClassVar = {"base": 10.0}

    def decompose(self) -> Tensor:
        base = scalar(self.base, self.dtype).astype(dtypes.FLOAT64)
        return (base ** _spaced(self.start, self.stop, self.num, self.dtype)).astype(self.dtype)


class OneHotOp(Creation, name="one_hot"):
    """A new last axis that is 1 at each index in `x`, and 0 elsewhere."""

    x: Tensor
    num_classes: Int

    def decompose(self) -> Tensor:
        index = unsqueeze(checked_index(self.x, self.num_classes, wraps=False), self.x.rank)
        return index.equals(positions(self.num_classes)).astype(dtypes.FLOAT32)


class SequenceMaskOp(PdOp, name="sequence_mask", traits=[ForwardOnly]):
    """A new last axis that is 1 below each length in `x`. A negative `max_len` is the longest."""

    x: Tensor
    max_len: Int = -1
    out_dtype: DType = dtypes.INT64
    y: Result[Tensor]

    def decompose(self) -> Tensor:
        longest = extents.maximum(largest(self.x), 0)
        count = extents.select(self.max_len < 0, longest, self.max_len)
        return (positions(count) < unsqueeze(self.x, self.x.rank)).astype(self.out_dtype)
