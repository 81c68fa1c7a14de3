"""Elementwise arithmetic, and casts."""

import math
import operator
from functools import reduce
from typing import Any

import ml_dtypes

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.checks import require_in_call
from pyir.dialects_td.core.cusps import Partials, with_curvature
from pyir.dialects_td.core.declaration import Cotangents, ForwardOnly, declare_in_place
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.extents import Extent, provably
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where, widen
from pyir.dialects_td.core.values import Tensor, map_contents
from pyir.dialects_td.primitives.creation import FullOp
from pyir.dialects_td.primitives.elementwise import Binary, Differentiable, Elementwise, Unary, fit


def _is_neutral(constant: Tensor, number: int, other: Tensor) -> bool:
    return constant.constant == number and constant.rank <= other.rank


class AddOp(Binary, Differentiable, name="add"):
    """x + y."""

    on_extents, is_polynomial = operator.add, True

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout, "y": lambda: dout}


class SubtractOp(Binary, Differentiable, name="subtract"):
    """x - y."""

    on_extents, is_polynomial = operator.sub, True

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout, "y": lambda: -dout}


class MultiplyOp(Binary, Differentiable, name="multiply"):
    """x * y."""

    on_extents, is_polynomial = operator.mul, True

    def cheaper(self) -> Tensor | None:
        if _is_neutral(self.y, 1, self.x):
            return self.x
        return self.y if _is_neutral(self.x, 1, self.y) else None

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * self.y, "y": lambda: dout * self.x}


class Division(Binary, Elementwise):
    """Division of integers by zero is an error."""

    def check_divisor(self) -> None:
        """Emit the check as an op of its own, which stays if the quotient is folded or unused."""
        x, y = self.x, self.y
        if x.is_float or y.is_float:
            return
        if y.contents is not None:
            is_valid = extents.all_of(*(divisor != 0 for divisor in y.contents.flat))
        else:
            is_valid = pd.all(y.differs(0)).extent
        require_in_call(extents.any_of(is_valid, x.size == 0), "integer division by zero")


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
        def quotient() -> Tensor:
            return pd.rint((self.x - self.out) / self.y) if dout.is_complex else self.x // self.y

        return {"x": lambda: dout, "y": lambda: -dout * quotient()}


def _winners_part(dout: Tensor, wins: Tensor, ties: Tensor) -> Tensor:
    return where(wins, dout, where(ties, dout * 0.5, 0))


class MaximumOp(Binary, Differentiable, name="maximum"):
    """The larger of x and y. A tie splits the gradient."""

    on_extents = extents.maximum

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        return {
            "x": lambda: _winners_part(dout, x > y, x.equals(y)),
            "y": lambda: _winners_part(dout, y > x, x.equals(y)),
        }


class MinimumOp(Binary, Differentiable, name="minimum"):
    """The smaller of x and y. A tie splits the gradient."""

    on_extents = extents.minimum

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        return {
            "x": lambda: _winners_part(dout, x < y, x.equals(y)),
            "y": lambda: _winners_part(dout, y < x, x.equals(y)),
        }


def _real_constant(x: Tensor) -> float | None:
    if x.is_complex and provably(x.size == 1) and (full := defining_op(x, FullOp)):
        return full.number.item()
    return x.constant


class ElementwisePowOp(Binary, Differentiable, name="elementwise_pow"):
    """x to the power y."""

    def cheaper(self) -> Tensor | None:
        x, power = self.x, self.y.constant
        if self.y.rank > x.rank:
            return None
        if power in (1, 2):
            return x * x if power == 2 else x
        if power in (3, 4):
            return reduce(operator.mul, [widen(x)] * int(power)).astype(x.dtype)
        if power == -1 and x.is_float:
            return 1 / x
        if power in (0.5, -0.5):  # Unlike a root, a power is positive at -0 and at -inf.
            base = where(x.equals(-math.inf), math.inf, x + 0)
            return pd.sqrt(base) if power > 0 else pd.rsqrt(base)
        return None

    def partials(self, dout: Tensor) -> Partials:
        x, y = self.x, self.y
        if (power := _real_constant(y)) is not None and power != 0 and y.rank <= x.rank:
            return {"x": lambda: dout * power * x ** (power - 1)}
        # The guards keep 0 * inf out of the limits, and apply nowhere else.
        overflows = ~(abs(x) >= float(ml_dtypes.finfo(x.dtype).tiny))  # In 1 / x.
        vanishes = x.equals(0) | (pd.isinf(x) & self.out.equals(0))
        return {
            "x": lambda: dout * y * x ** where(y.equals(0) & overflows, 0, y - 1),
            "y": lambda: dout * self.out * pd.log(where(vanishes, 1, x)),
        }


class AbsOp(Unary, Differentiable, name="abs"):
    """The magnitude of x."""

    def result_dtype(self) -> DType:
        return dtypes.part_of(self.x.dtype)

    @staticmethod
    def on_extents(x: Extent) -> Extent:
        return extents.maximum(x, -x)

    def partials(self, dout: Tensor) -> Partials:
        if dout.is_complex:  # It is a tangent.
            return {"x": lambda: pd.real(dout * pd.conj(pd.sign(self.x)))}
        return {"x": lambda: dout * pd.sign(self.x)}

    def vjp(self, dout: Tensor) -> Cotangents:
        x = self.x
        return {"x": lambda: with_curvature(dout * pd.sign(x), x, dout, self.out, x.shape)}


class CopysignOp(Binary, Differentiable, name="copysign"):
    """The magnitude of x with the sign of y."""

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: dout * pd.sign(self.x) * pd.sign(self.out)}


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

    def cheaper(self) -> Tensor | None:
        return self.x if self.dtype == self.x.dtype else None

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout.astype(self.x.dtype)}


for _pure in (
    AddOp,
    SubtractOp,
    MultiplyOp,
    DivideOp,
    FloorDivideOp,
    RemainderOp,
    AbsOp,
    CopysignOp,
    CastOp,
):
    declare_in_place(_pure)
