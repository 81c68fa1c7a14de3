"""The families of ops that work element by element, with NumPy's broadcasting."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, ClassVar, cast

import numpy as np

from pyir.dialects_td.core import dtypes, wrapping
from pyir.dialects_td.core.cotangents import holomorphic
from pyir.dialects_td.core.cusps import Partials, Pointwise
from pyir.dialects_td.core.declaration import Cotangents, PdOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Symbolic
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.promotion import widest
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    common_dtype,
    each_part,
    sum_like,
    where,
    widen,
)
from pyir.dialects_td.core.values import Tensor, is_small, map_contents
from pyir.dialects_td.primitives.creation import convert


class Elementwise(PdOp):
    """A primitive whose lowering is scalar arithmetic."""

    # The result for one element of each integer operand, as an extent, or `None` if unknown.
    on_extents: ClassVar[Any] = None
    # Whether that is a polynomial, and so is right for operands that have wrapped around.
    is_polynomial: ClassVar[bool] = False

    @property
    def tensors(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in self.operand_fields]

    def operand_dtype(self) -> DType:
        """The dtype in which the op works. Mixed precision saves sums of unlike floats."""
        if all(x.is_float for x in self.tensors):
            return widest({x.dtype for x in self.tensors})
        return common_dtype(*self.tensors)

    def result_dtype(self) -> DType:
        return self.operand_dtype()

    def infer(self) -> Tensor:
        dtype, shape = self.result_dtype(), broadcast_shapes(*(x.shape for x in self.tensors))
        function = type(self).on_extents
        if not function or not is_small(shape) or any(x.is_float for x in self.tensors):
            return Tensor(dtype, shape)
        known = [x.contents for x in self.tensors if x.contents is not None]
        if len(known) < len(self.tensors):
            return Tensor(dtype, shape)
        if not self.is_polynomial:
            known = [map_contents(wrapping.exact, contents) for contents in known]
        return Tensor(dtype, shape, map_contents(lambda *xs: fit(function(*xs), dtype), *known))

    def simplify(self) -> Tensor | None:
        """The builder casts unlike operands, so that later rules never meet them."""
        is_mixed = len({getattr(self, name).dtype for name in self.promoted}) > 1
        return self.rebuild() if is_mixed else self.cheaper()

    def cheaper(self) -> Tensor | None:
        """`simplify`, for operands of one dtype."""
        return None


def fit(number: Any, dtype: DType) -> Any:
    """What a tensor of `dtype` holds when `number` is stored in it, or `None` if unknown."""
    if number is None or dtypes.is_float(dtype):
        return None if isinstance(number, Symbolic | None) else float(convert(number, dtype))
    if dtype == dtypes.BOOL:
        if isinstance(number, Symbolic):
            return number if number.bounds == (0, 1) else number != 0
        return int(number != 0)
    if isinstance(number, Symbolic):
        return wrapping.stored(number, dtype)
    if isinstance(number, int):
        number = (number + 2**63) % 2**64 - 2**63
    return int(convert(number, dtype))


class Differentiable(Elementwise, Pointwise):
    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        return {
            name: lambda name=name, partial=partial: sum_like(partial(), getattr(self, name))
            for name, partial in self.partials(dout).items()
        }


class Unary(PdOp):
    x: Tensor
    out: Result[Tensor]


class Binary(PdOp):
    x: Tensor
    y: Tensor
    out: Result[Tensor]

    promoted = ("x", "y")


def float_dtype(x: Tensor) -> DType:
    """The dtype of a real function of x. As in Paddle, integers give float32."""
    if x.dtype == dtypes.BOOL:
        raise IRError(f"x must be a tensor of floats or integers, not {x.type}")
    return x.dtype if x.is_float else dtypes.FLOAT32


class FloatFunction(Unary, Elementwise):
    def operand_dtype(self) -> DType:
        return float_dtype(self.x)


class Formula(Unary, Pointwise):
    """A real function that is made of others. It works in float32 at least, and rounds once."""

    @property
    def argument(self) -> Tensor:
        return widen(self.x.astype(float_dtype(self.x)))

    def formula(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def complex_formula(self, z: Tensor) -> Tensor:
        raise Unsupported("does not take complex numbers")

    def decompose(self) -> Tensor:
        if self.x.is_complex:
            return self.complex_formula(self.x)
        return self.formula(self.argument).astype(float_dtype(self.x))

    def partials(self, dout: Tensor) -> Partials:
        return cast(Partials, self.vjp(dout))


class FormulaWithDerivative(Formula):
    has_complex_vjp = True

    def derivative(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def partials(self, dout: Tensor) -> Partials:
        return {"x": lambda: (widen(dout) * self.derivative(self.argument)).astype(self.x.dtype)}

    @holomorphic
    def vjp(self, dout: Tensor) -> Cotangents:
        return self.partials(dout)


def clamp(x: Tensor, low: "float | Tensor", high: "float | Tensor") -> Tensor:
    """Like `maximum` and `minimum`, but one instruction each: NaN passes without a test for it."""
    raised = where(x < low, low, x)
    return where(raised > high, high, raised)


def horner(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """The polynomial with these coefficients, from the constant on. There are two or more."""
    constant, *middle, leading = coefficients
    return reduce(lambda total, c: (total + c) * x, reversed(middle), leading * x) + constant


def finite(x: Tensor) -> Tensor:
    """x with the largest numbers in place of infinities, so that zero times it is zero."""
    if x.is_complex:
        return each_part(finite, x)
    largest = float(np.finfo(x.dtype).max)
    return clamp(x, -largest, largest)
