"""Ops whose results have as many elements as the data decides."""

from pyir.dialects_td.algorithms.compaction import compress, count_of, true_places
from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import ForwardOnly, PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.tensors import (
    broadcast_shapes,
    broadcast_to,
    flat,
    full,
)
from pyir.dialects_td.core.values import Tensor


class NonzeroOp(PdOp, name="nonzero", traits=[ForwardOnly]):
    """The coordinates of the elements that are not zero, one to a row."""

    condition: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        mask = self.condition.astype(dtypes.BOOL)
        return true_places(mask) if mask.rank else full([count_of(mask), 0], 0, dtypes.INT64)


class MaskedSelectOp(PdOp, name="masked_select"):
    """The elements of x where `mask` is true, as a list."""

    x: Tensor
    mask: Tensor
    out: Result[Tensor]

    def decompose(self) -> Tensor:
        shape = broadcast_shapes(self.x.shape, self.mask.shape)
        x, mask = (flat(broadcast_to(z, shape)) for z in (self.x, self.mask))
        return compress(x, mask.astype(dtypes.BOOL))
