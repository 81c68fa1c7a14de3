"""Keys, the hash that makes random bits of a key and a position, and the search for a count."""

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Abstract, ForwardOnly, PrimOp
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import prim
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.elementwise import Elementwise, Unary

LARGE_MEAN = 10


class NextKeyOp(PrimOp, name="next_key", traits=[Abstract, ForwardOnly], has_effects=True):
    """An integer that no earlier use has given, in this call or another."""

    out: Result[Tensor]

    def infer(self) -> Tensor:
        return Tensor(dtypes.INT64, ())


class HashOp(Unary, Elementwise, name="hash", traits=[ForwardOnly]):
    """Scrambles the bits of each int64."""

    dialect = prim

    def result_dtype(self) -> DType:
        if self.x.dtype != dtypes.INT64:
            raise IRError(f"x must be a tensor of int64, not {self.x.type}")
        return dtypes.INT64


class SmallCountOp(Elementwise, name="small_count", traits=[ForwardOnly]):
    """The quantile at `unit` of a Poisson or binomial count whose mean is below 10.

    0 has the mass `first`, and k + 1 has (rate - k * fall) / (k + 1) times that of k.
    """

    dialect = prim

    unit: Tensor
    first: Tensor
    rate: Tensor
    fall: Tensor
    out: Result[Tensor]

    promoted = ("unit", "first", "rate", "fall")

    def result_dtype(self) -> DType:
        if not dtypes.is_float(dtype := self.operand_dtype()):
            raise IRError(f"needs tensors of floats, not {self.unit.type}")
        return dtype
