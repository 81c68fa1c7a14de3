"""Constants and ranges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly, Op, PdOp, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import REQUIRED, Int, Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import broadcast_to
from pyir.dialects_td.core.values import Tensor, Value, as_contents, is_small


def convert(numbers: Any, dtype: DType) -> np.ndarray:
    """Round or wrap numbers to `dtype`, as a cast at run time would."""
    with np.errstate(all="ignore"):
        return np.asarray(numbers).astype(dtypes.part_of(dtype))


def _constant(dtype: DType, shape: tuple[int, ...], elements: np.ndarray) -> Tensor:
    if min(shape, default=0) < 0:
        raise IRError(f"the shape {list(shape)} has a negative extent")
    if not is_small(shape):
        return Tensor(dtype, shape)
    plain = elements.astype(np.float64 if dtypes.is_float(dtype) else np.int64)
    return Tensor(dtype, shape, as_contents(np.broadcast_to(plain, shape).tolist()).reshape(shape))


class Creation(PdOp, traits=[ForwardOnly]):
    out: Result[Tensor]


class FullOp(Creation, name="full"):
    """A tensor of a static shape, filled with `value`."""

    shape: tuple[int, ...]
    value: float
    dtype: DType = dtypes.FLOAT32

    @classmethod
    def _emit(cls, given: dict[str, Any], like: Sequence[Value] = ()) -> Any:
        """The op holds a real number. `assign_value` can hold a complex one."""
        if not isinstance(value := given.get("value"), complex):
            return super()._emit(given, like)
        dtype = cls.fields["dtype"].accept(given.get("dtype", dtypes.COMPLEX64))
        if not dtypes.is_complex(dtype):
            raise IRError(f"the number {value} does not fit {dtype}", cls.op_name)
        shape = cls.fields["shape"].accept(given.get("shape", REQUIRED))
        return broadcast_to(pd.assign_value((), dtype, [value]), shape)

    @property
    def number(self) -> np.ndarray:
        return convert(self.value, self.dtype)

    def infer(self) -> Tensor:
        return _constant(self.dtype, self.shape, self.number)


def as_reals(numbers: Any) -> Any:
    """How the attribute `values` holds a list that has complex numbers: as the parts of each."""
    if not isinstance(numbers, list | tuple) or complex not in map(type, numbers):
        return numbers
    return [float(part) for number in numbers for part in (number.real, number.imag)]


class HasValues(Op):
    @classmethod
    def from_api(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given | {"values": as_reals(given["values"])} if "values" in given else given


class AssignValueOp(Creation, HasValues, name="assign_value"):
    """A tensor with the given elements, in row-major order. The IR holds a complex one as two."""

    shape: tuple[int, ...]
    dtype: DType
    values: tuple[float, ...]

    @property
    def has_pairs(self) -> bool:
        return len(self.values) == 2 * math.prod(self.shape) > 0

    @property
    def elements(self) -> np.ndarray:
        """Their real parts, if they are complex."""
        if self.has_pairs and not dtypes.is_complex(self.dtype):
            count, shape = len(self.values), list(self.shape)
            raise IRError(f"{count} values do not fill the shape {shape}, or are not {self.dtype}")
        reals = self.values[::2] if self.has_pairs else self.values
        if len(reals) != math.prod(self.shape) or min(self.shape, default=0) < 0:
            raise IRError(f"{len(self.values)} values do not fill the shape {list(self.shape)}")
        return convert(reals, self.dtype).reshape(self.shape)

    def from_parts(self) -> Tensor:
        """The same complex tensor, made of real ones."""
        dtype = dtypes.part_of(self.dtype)
        if not self.has_pairs:
            return pd.complex(self.rebuild(dtype=dtype), 0)
        return pd.complex(*(self.rebuild(dtype=dtype, values=self.values[i::2]) for i in (0, 1)))

    def infer(self) -> Tensor:
        return _constant(self.dtype, self.shape, self.elements)


class IotaOp(PrimOp, name="iota", traits=[ForwardOnly]):
    """`count` int64 values: start, start + step, and so on."""

    start: Int
    step: Int
    count: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        require(self.count >= 0, "the count must not be negative, as ", self.count, " is")
        if not (isinstance(self.count, int) and is_small((self.count,))):
            return Tensor(dtypes.INT64, (self.count,))
        contents = as_contents([self.start + i * self.step for i in range(self.count)])
        return Tensor(dtypes.INT64, (self.count,), contents)
