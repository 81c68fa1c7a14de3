"""A gradient as an optimizer sees it: for a whole weight, or for some of its rows."""

from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import conj, full, positions, widen
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.ops.containers.selected_rows import ToDenseOp


class Dense:
    def __init__(self, gradient: Tensor) -> None:
        self.values = widen(gradient)

    def squared_norm(self) -> Tensor:
        return pd.sum(conj(self.values) * self.values)

    def read(self, whole: Tensor) -> Tensor:
        return whole

    def write(self, whole: Tensor, part: Tensor) -> Tensor:
        return part


class Rows(Dense):
    """A row may be listed often. Each mention gets the row's sum, and so computes one update.

    `owners` has an entry for each row of the weight, and may hold anything. It finds the mentions
    of a row in time that does not depend on the weight's height.
    """

    def __init__(self, rows: Tensor, terms: Tensor, owners: Tensor) -> None:
        self.rows, self.terms = rows, widen(terms)
        self.owners = prim.scatter(owners, positions(rows.shape[0]), [rows])
        owner = prim.gather(self.owners, [rows])
        blank = full(terms.shape, 0, self.terms.dtype)
        self.values = prim.gather(
            prim.scatter(blank, self.terms, [owner], accumulate=True), [owner]
        )

    def squared_norm(self) -> Tensor:
        return pd.sum(conj(self.values) * self.terms)

    def read(self, whole: Tensor) -> Tensor:
        return prim.gather(whole, [self.rows])

    def write(self, whole: Tensor, part: Tensor) -> Tensor:
        return prim.scatter(whole, part, [self.rows])


def selected_rows(gradient: Tensor) -> tuple[Tensor, Tensor] | None:
    """The row numbers and the values, if the gradient is sparse."""
    dense = defining_op(gradient, ToDenseOp)
    return None if dense is None else prim.unpack_rows(dense.x)


def is_zero(gradient: Tensor) -> bool:
    """Whether it is the constant that stands for the gradient of what the loss does not use."""
    if (spread := gradient.defining_op("pd_prim.broadcast")) is not None:
        gradient = spread.x
    return (constant := gradient.as_array()) is not None and not constant.any()
