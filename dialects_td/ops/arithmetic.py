"""Elementwise arithmetic."""

import operator
from functools import reduce
from typing import Any

from dialects_td import dtypes, extents
from dialects_td.builder import require
from dialects_td.declaration import Cotangents, ForwardOnly, declare_in_place
from dialects_td.dtypes import DType
from dialects_td.extents import Extent
from dialects_td.fields import Number
from dialects_td.ops.elementwise import (
    Binary,
    Differentiable,
    Elementwise,
    FloatFunction,
    Partials,
    Unary,
    fit,
)
from dialects_td.registry import pd
from dialects_td.tensors import where
from dialects_td.values import Tensor, map_contents, scalar


def _is_neutral(constant: Tensor, number: int, other: Tensor) -> bool:
    return constant.constant == number and constant.rank <= other.rank


class AddOp(Binary, Differentiable, name="add"):
    """x + y."""

    on_extents = operator.add

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout, "y": lambda: dout}


class SubtractOp(Binary, Differentiable, name="subtract"):
    """x - y."""

    on_extents = operator.sub

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout, "y": lambda: -dout}


class MultiplyOp(Binary, Differentiable, name="multiply"):
    """x * y."""

    on_extents = operator.mul

    def simplify(self) -> Tensor | None:
        if _is_neutral(self.y, 1, self.x):
            return self.x
        return self.y if _is_neutral(self.x, 1, self.y) else None

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * self.y, "y": lambda: dout * self.x}


class Division(Binary, Elementwise):
    """Division of integers by zero is an error where the divisor is small, and else gives 0."""

    def infer(self) -> Tensor:
        if not self.y.is_float and self.y.contents is not None:
            for divisor in self.y.contents.flat:
                require(1 - extents.equal(divisor, 0), "integer division by zero")
        return super().infer()


def _by_positive(function: Any) -> Any:
    return lambda a, b: function(a, b) if extents.bounds(b)[0] >= 1 else None


class DivideOp(Division, Differentiable, name="divide"):
    """x / y. Integers are divided towards zero."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout / self.y, "y": lambda: -(dout / self.y) * self.out}


class FloorDivideOp(Division, name="floor_divide", traits=[ForwardOnly]):
    """x / y, rounded down."""

    on_extents = _by_positive(operator.floordiv)


class RemainderOp(Division, Differentiable, name="remainder"):
    """x modulo y, with the sign of y."""

    on_extents = _by_positive(operator.mod)

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout, "y": lambda: -dout * (self.x // self.y)}


def _share(dout: Tensor, wins: Tensor, ties: Tensor) -> Tensor:
    return where(wins, dout, where(ties, dout * 0.5, 0))


class MaximumOp(Binary, Differentiable, name="maximum"):
    """The larger of x and y. A tie splits the gradient."""

    on_extents = extents.maximum

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        return {
            "x": lambda: _share(dout, x > y, x.equals(y)),
            "y": lambda: _share(dout, y > x, x.equals(y)),
        }


class MinimumOp(Binary, Differentiable, name="minimum"):
    """The smaller of x and y. A tie splits the gradient."""

    on_extents = extents.minimum

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        return {
            "x": lambda: _share(dout, x < y, x.equals(y)),
            "y": lambda: _share(dout, y < x, x.equals(y)),
        }


class ElementwisePowOp(Binary, Differentiable, name="elementwise_pow"):
    """x to the power y."""

    def simplify(self) -> Tensor | None:
        x, power = self.x, self.y.constant
        if power in (1, 2, 3, 4) and self.y.rank <= x.rank:
            return reduce(operator.mul, [x] * int(power))
        return None

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        if (power := y.constant) is not None and power != 0 and y.rank <= x.rank:
            return {"x": lambda: dout * power * x ** (power - 1)}
        # The guards keep 0 * inf out of the limits at x = 0.
        return {
            "x": lambda: dout * y * x ** where(y.equals(0), 0, y - 1),
            "y": lambda: dout * self.out * pd.log(where(x.equals(0), 1, x)),
        }


class AbsOp(Unary, Differentiable, name="abs"):
    """The magnitude of x."""

    def result_dtype(self) -> DType:
        return dtypes.part_of(self.x.dtype)

    @staticmethod
    def on_extents(x: Extent) -> Extent:
        return extents.maximum(x, -x)

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * pd.sign(self.x)}


class Stepwise(Unary):
    """Constant between its jumps."""

    def vjp(self, dout: Tensor) -> Cotangents:
        return {}


class FloorOp(FloatFunction, Stepwise, name="floor"):
    """Rounds down."""


class CeilOp(FloatFunction, Stepwise, name="ceil"):
    """Rounds up."""


class CastOp(Unary, Elementwise, name="cast"):
    """Converts to `dtype`. Floats become integers by rounding towards zero."""

    dtype: DType

    def result_dtype(self) -> DType:
        return self.dtype

    def infer(self) -> Tensor:
        if self.x.contents is None:
            return Tensor(self.dtype, self.x.shape)
        contents = map_contents(lambda number: fit(number, self.dtype), self.x.contents)
        is_known = not dtypes.is_float(self.dtype) or all(x is not None for x in contents.flat)
        return Tensor(self.dtype, self.x.shape, contents if is_known else None)

    def simplify(self) -> Tensor | None:
        return self.x if self.dtype == self.x.dtype else None

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout.astype(self.x.dtype)}


class SignOp(Stepwise, name="sign"):
    """-1, 0 or 1."""

    def decompose(self) -> Tensor:
        x = self.x
        return (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)


class SquareOp(Unary, name="square"):
    """x * x."""

    def decompose(self) -> Tensor:
        return self.x * self.x


class ReciprocalOp(Unary, name="reciprocal"):
    """1 / x."""

    def decompose(self) -> Tensor:
        return 1 / self.x


class PowOp(Unary, name="pow"):
    """x to a constant power."""

    y: float = 1.0

    def decompose(self) -> Tensor:
        return self.x ** scalar(self.y, self.x.dtype)


class ScaleOp(Unary, name="scale"):
    """x * scale + bias, or (x + bias) * scale."""

    scale: Number
    bias: float = 0.0
    bias_after_scale: bool = True

    def decompose(self) -> Tensor:
        def shift(x: Tensor) -> Tensor:
            return x + scalar(self.bias, x.dtype) if self.bias else x

        factor = scalar(self.scale, self.x.dtype)
        return shift(self.x * factor) if self.bias_after_scale else shift(self.x) * factor


class IncrementOp(Unary, name="increment"):
    """x + value."""

    value: float = 1.0

    def decompose(self) -> Tensor:
        return self.x + scalar(self.value, self.x.dtype)


class ClipOp(Unary, name="clip"):
    """Limits x to the range from `min` to `max`."""

    min: Number
    max: Number

    def decompose(self) -> Tensor:
        x = self.x
        low, high = (scalar(_within(limit, x.dtype), x.dtype) for limit in (self.min, self.max))
        return where(x < low, low, where(x > high, high, x))


def _within(limit: "float | Tensor", dtype: DType) -> "float | Tensor":
    """Paddle stores an absent limit as a number that an integer type may be unable to hold."""
    if isinstance(limit, Tensor) or dtypes.is_float(dtype):
        return limit
    largest = 2 ** (8 * dtype.itemsize - 1) - 1
    return int(max(-largest - 1, min(limit, largest)))


for _pure in (AddOp, SubtractOp, MultiplyOp, DivideOp, ScaleOp, IncrementOp, ClipOp):
    declare_in_place(_pure)
