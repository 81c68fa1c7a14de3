"""The extreme elements along an axis, together with their positions."""

from collections.abc import Callable

from pyir.dialects_td.core.declaration import PdOp
from pyir.dialects_td.core.fields import Result
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import lines_of, reshape, take_along, with_axis
from pyir.dialects_td.core.values import Tensor


class ExtremumWithIndex(PdOp):
    x: Tensor
    dim: int
    keepdim: bool = False
    flatten: bool = False
    values: Result[Tensor]
    indices: Result[Tensor]

    def found_by(self, position: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
        indices = position(self.x, self.dim, self.keepdim, self.flatten)
        x, axis = lines_of(self.x, self.dim, self.flatten)
        values = take_along(x, reshape(indices, with_axis(x.shape, axis, 1)), axis)
        return reshape(values, indices.shape), indices


class MaxWithIndexOp(ExtremumWithIndex, name="max_with_index"):
    """The first largest element along `dim`, which alone gets the gradient, and its position."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.found_by(pd.argmax)


class MinWithIndexOp(ExtremumWithIndex, name="min_with_index"):
    """The first smallest element along `dim`, which alone gets the gradient, and its position."""

    def decompose(self) -> tuple[Tensor, Tensor]:
        return self.found_by(pd.argmin)
