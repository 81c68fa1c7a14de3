"""Complex tensors and their parts, which exist only until decomposition."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.tensors import broadcast_shapes, common_dtype
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary


class ComplexOp(PdOp, name="complex", has_vjp=True):
    """The numbers with these real and imaginary parts."""

    real: Tensor
    imag: Tensor
    out: Result[Tensor]

    promoted = ("real", "imag")

    def infer(self) -> Tensor:
        dtype = dtypes.complex_of(common_dtype(self.real, self.imag))
        return Tensor(dtype, broadcast_shapes(self.real.shape, self.imag.shape))


class Part(Unary, has_vjp=True):
    def infer(self) -> Tensor:
        if not dtypes.is_complex(self.x.dtype):
            raise IRError(f"x must be a complex tensor, not {self.x.type}")
        return Tensor(dtypes.part_of(self.x.dtype), self.x.shape)


class RealOp(Part, name="real"):
    """The real parts."""


class ImagOp(Part, name="imag"):
    """The imaginary parts."""
