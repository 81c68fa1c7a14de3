"""The extents of a tensor, as a tensor."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.values import Tensor, scalar


class Shape64Op(PdOp, name="shape64", traits=[ForwardOnly]):
    """The extents of `input`, as int64."""

    input: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return current().integers(self.input.shape)


class ShapeOp(Shape64Op, name="shape"):
    """The extents of `input`, as int32."""

    def decompose(self) -> Tensor:
        return super().decompose().astype(dtypes.INT32)


class NumelOp(PdOp, name="numel", traits=[ForwardOnly]):
    """The number of elements."""

    x: Tensor
    size: Result[Tensor]

    def decompose(self) -> Tensor:
        return current().integer(self.x.size)


class IsEmptyOp(PdOp, name="is_empty", traits=[ForwardOnly]):
    """Whether x has no elements."""

    x: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        return scalar(extents.equal(self.x.size, 0), dtypes.BOOL)
