"""The modified Bessel functions of the first kind."""

from typing import ClassVar

from pyir.dialects_td.core.cusps import Partials
from pyir.dialects_td.core.declaration import declare_in_place
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where, widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Differentiable, FloatFunction, finite, horner


def _quotient(x: Tensor) -> Tensor:
    """i1(x) / (x * i0(x)), by its series around 0."""
    is_near = abs(x) < 1 / 64
    near, far = where(is_near, x, 0), where(is_near, 1, x)
    series = horner(near * near, [1 / 2, -1 / 16, 1 / 96, -11 / 6144])
    return where(is_near, series, pd.i1e(far) / pd.i0e(far) / far)


def _shortfall(size: Tensor) -> Tensor:
    """1 - i1(size) / i0(size), by its asymptotic series where that difference cancels."""
    is_far = size > (200 if size.dtype.itemsize == 8 else 12)
    series = [0, 1 / 2, 1 / 8, 1 / 8, 25 / 128, 13 / 32, 1073 / 1024, 103 / 32]
    return where(
        is_far, horner(1 / where(is_far, size, 1), series), 1 - pd.i1e(size) / pd.i0e(size)
    )


def _sign(x: Tensor) -> Tensor:
    """As in Paddle, a zero has its sign too."""
    return pd.copysign(1, x.detach())


class Bessel(FloatFunction, Differentiable):
    order: ClassVar[int]
    is_scaled: ClassVar[bool] = False

    def derivative(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def partials(self, dout: Tensor) -> Partials:
        x = self.x
        return {"x": lambda: (widen(dout) * self.derivative(finite(widen(x)))).astype(x.dtype)}


class I0Op(Bessel, name="i0"):
    """The modified Bessel function of the first kind and the order 0."""

    order = 0

    def derivative(self, x: Tensor) -> Tensor:
        return pd.i1(x)


class I1Op(Bessel, name="i1"):
    """The modified Bessel function of the first kind and the order 1."""

    order = 1

    def derivative(self, x: Tensor) -> Tensor:
        return pd.i0(x) * (1 - _quotient(x))


class I0eOp(Bessel, name="i0e"):
    """i0(x) / exp(|x|)."""

    order, is_scaled = 0, True

    def derivative(self, x: Tensor) -> Tensor:
        sign = _sign(x)
        return -sign * pd.i0e(x) * _shortfall(sign * x)


class I1eOp(Bessel, name="i1e"):
    """i1(x) / exp(|x|)."""

    order, is_scaled = 1, True

    def derivative(self, x: Tensor) -> Tensor:
        return pd.i0e(x) * (_shortfall(_sign(x) * x) - _quotient(x))


declare_in_place(I0Op)
