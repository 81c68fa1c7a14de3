"""Extents as run-time values, and run-time checks."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.fields import Result, Tensors
from pyir.dialects_td.core.tensors import check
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


class AssertOp(PdOp, name="assert", has_effects=True):
    """Ends the call with an error unless `cond` is true. `data` is not printed."""

    cond: Tensor
    data: Tensors = ()
    summarize: int = -1

    def decompose(self) -> tuple[()]:
        check(self.cond.astype(dtypes.BOOL), "an assertion of the program failed")
        return ()
