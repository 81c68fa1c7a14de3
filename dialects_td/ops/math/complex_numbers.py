"""The ops that Paddle has for complex tensors alone."""

from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import STOP_GRADIENT, Cotangents
from pyir.dialects_td.core.extents import equal
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import conj, where
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.elementwise import Unary


class ConjOp(Unary, name="conj"):
    """x with its imaginary parts negated."""

    has_complex_vjp = True

    def decompose(self) -> Tensor:
        x = self.x
        return pd.complex(pd.real(x), -pd.imag(x)) if x.is_complex else x

    def simplify(self) -> Tensor | None:
        inner = defining_op(self.x, ConjOp)
        return None if inner is None or STOP_GRADIENT in inner.operation.attributes else inner.x

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: conj(dout)}


class AsRealOp(Unary, name="as_real"):
    """The real and the imaginary parts, along a new last axis."""

    def decompose(self) -> Tensor:
        return pd.stack([pd.real(self.x), pd.imag(self.x)], -1)


class AsComplexOp(Unary, name="as_complex"):
    """The numbers whose two parts lie along the last axis."""

    def decompose(self) -> Tensor:
        is_paired = equal(self.x.shape[-1], 2) if self.x.rank else 0
        require(is_paired, "the last extent of x must be 2, but its shape is ", self.x.shape)
        return pd.complex(self.x[..., 0], self.x[..., 1])


class AngleOp(Unary, name="angle"):
    """The phase, from -pi to pi. Its gradient at zero is zero."""

    def decompose(self) -> Tensor:
        if not self.x.is_complex:
            return pd.atan2(scalar(0, self.x.dtype), where(self.x.equals(0), 1, self.x.detach()))
        real, imag = pd.real(self.x), pd.imag(self.x)
        is_zero = real.equals(0) & imag.equals(0)
        return pd.atan2(*(where(is_zero, part.detach(), part) for part in (imag, real)))
