"""Stream compaction: the places where a mask is true."""

from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import ForwardOnly
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.fields import Int, Result
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import flat, full, narrow, positions, reduce, reshape, where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.kernels import HasKernel


class TruePlacesOp(HasKernel, name="true_places", traits=[ForwardOnly]):
    """The coordinates of the true elements, one to a row. `count` must be their number."""

    mask: Tensor
    count: Int
    out: Result[Tensor]

    def infer(self) -> Tensor:
        if self.mask.dtype != dtypes.BOOL or not self.mask.rank:
            raise IRError(f"mask must have bools and an axis, not {self.mask.type}")
        require(self.count >= 0, "count must not be negative, but is ", self.count)
        return Tensor(dtypes.INT64, (self.count, self.mask.rank))

    def decompose(self) -> Tensor:
        mask, (count, rank) = flat(self.mask), self.infer().shape
        # The false places all write to one spare slot at the end.
        slots = where(mask, pd.cumsum(mask.astype(dtypes.INT64)) - 1, count)
        found = prim.scatter(full([count + 1], 0, dtypes.INT64), positions(mask.size), [slots])
        rest, columns = narrow(found, 0, 0, count), []
        for extent in reversed(self.mask.shape[1:]):
            divisor = extents.maximum(extent, 1)
            columns.append(rest % divisor)
            rest = rest // divisor
        return pd.stack([rest, *reversed(columns)], 1) if columns else reshape(rest, (count, rank))


def count_of(mask: Tensor) -> extents.Extent:
    """How many elements are true, or the sum of counts."""
    total = reduce(mask.astype(dtypes.INT64), "sum", range(mask.rank), keep=False)
    return extents.maximum(total.extent, 0)


def true_places(mask: Tensor) -> Tensor:
    """The coordinates of the true elements, one to a row, in row-major order."""
    return prim.true_places(mask, count_of(flat(mask)))


def true_positions(mask: Tensor) -> Tensor:
    """Where a list of bools is true, in rising order."""
    return flat(true_places(mask))


def compress(x: Tensor, mask: Tensor) -> Tensor:
    """The rows of x for which `mask` is true."""
    return prim.gather(x, [true_positions(mask)])
