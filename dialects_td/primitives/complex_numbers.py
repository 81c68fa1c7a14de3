"""Complex tensors and their parts, from which all else that is complex is made."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Cotangents, PdOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import broadcast_shapes, common_dtype, full, sum_like
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Unary


class ComplexOp(PdOp, name="complex"):
    """The numbers with these real and imaginary parts."""

    real: Tensor
    imag: Tensor
    out: Result[Tensor]

    promoted = ("real", "imag")

    def infer(self) -> Tensor:
        dtype = dtypes.complex_of(common_dtype(self.real, self.imag))
        return Tensor(dtype, broadcast_shapes(self.real.shape, self.imag.shape))

    def vjp(self, dout: Tensor) -> Cotangents:
        return {
            "real": lambda: sum_like(pd.real(dout), self.real),
            "imag": lambda: sum_like(pd.imag(dout), self.imag),
        }


class Part(Unary):
    def infer(self) -> Tensor:
        if not self.x.is_complex:
            raise IRError(f"x must be a complex tensor, not {self.x.type}")
        return Tensor(dtypes.part_of(self.x.dtype), self.x.shape)


class RealOp(Part, name="real"):
    """The real parts."""

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: dout.astype(self.x.dtype)}


class ImagOp(Part, name="imag"):
    """The imaginary parts."""

    def vjp(self, dout: Tensor) -> Cotangents:
        return {"x": lambda: pd.complex(full(dout.shape, 0, dout.dtype), dout)}
