"""The bits of an element, read as another dtype."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import ForwardOnly
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Elementwise, Unary


class BitcastOp(Unary, Elementwise, name="bitcast", traits=[ForwardOnly]):
    """The bits of each element as a number of `dtype`, which is as wide."""

    dialect = prim

    dtype: DType

    def result_dtype(self) -> DType:
        if self.x.dtype.itemsize != self.dtype.itemsize or dtypes.BOOL in (
            self.x.dtype,
            self.dtype,
        ):
            raise IRError(f"cannot read the bits of {self.x.type} as {self.dtype}")
        return self.dtype

    def cheaper(self) -> Tensor | None:
        return self.x if self.x.dtype == self.dtype else None


def bits_of(x: Tensor) -> Tensor:
    """The signed integers with the bits of x."""
    return prim.bitcast(x, f"int{8 * x.dtype.itemsize}")
