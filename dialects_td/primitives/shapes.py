"""Extents as run-time values, and run-time checks."""

from collections.abc import Sequence

from pyir.dialects_td.core import dtypes, extents, messages
from pyir.dialects_td.core.checks import require_in_call
from pyir.dialects_td.core.declaration import ForwardOnly, PrimOp
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.extents import provably
from pyir.dialects_td.core.fields import Int, Result, VariadicTensors
from pyir.dialects_td.core.tensors import axis_of, require_length
from pyir.dialects_td.core.values import Tensor, as_contents


class IntegerOp(PrimOp, traits=[ForwardOnly]):
    """Gives integers that are wholly known as extents, which is also how they are lowered."""

    out: Result[Tensor]


def _integers(known: extents.Extent | list[extents.Extent]) -> Tensor:
    """However large the expressions are: these results have no other source to be read from."""
    contents = as_contents(known)
    out = Tensor(dtypes.INT64, contents.shape)
    out.contents = None if out.contents is None else contents
    return out


def _elements(scalars: Sequence[Tensor]) -> list[extents.Extent]:
    if any(x.rank or x.dtype != dtypes.INT64 for x in scalars):
        raise IRError("every element must be a tensor<i64>")
    return [x.extent for x in scalars]


class DimOp(IntegerOp, name="dim"):
    """The extent of `x` along `axis`."""

    x: Tensor
    axis: int

    def infer(self) -> Tensor:
        return _integers((self.x.shape or (1,))[axis_of(self.axis, self.x.rank)])


class ElementOp(IntegerOp, name="element"):
    """One element of a small integer tensor, as an int64."""

    x: Tensor
    position: tuple[int, ...]

    def infer(self) -> Tensor:
        require_length(self.position, "position", self.x.rank)
        pairs = zip(self.position, self.x.static_shape, strict=True)
        if self.x.is_float or self.x.contents is None or any(i not in range(n) for i, n in pairs):
            raise IRError(f"{self.x.type} has no tracked element at {list(self.position)}")
        return _integers(self.x.contents[self.position])


class PackOp(IntegerOp, name="pack"):
    """A list of integers, from int64 tensors of rank 0."""

    elements: VariadicTensors

    def infer(self) -> Tensor:
        return _integers(_elements(self.elements))


class BroadcastExtentOp(IntegerOp, name="broadcast_extent"):
    """The extent to which two extents broadcast."""

    a: Int
    b: Int

    def infer(self) -> Tensor:
        return _integers(extents.broadcast(self.a, self.b))


class CheckOp(PrimOp, name="check", has_effects=True):
    """Ends the call with `message` unless `condition` is 1. `numbers` fill it in at `blanks`."""

    condition: Int
    numbers: VariadicTensors = ()
    message: str
    blanks: tuple[int, ...] = ()

    def infer(self) -> tuple[()]:
        require_length(self.blanks, "blanks", len(self.numbers))
        parts = messages.fill_in(self.message, self.blanks, _elements(self.numbers))
        require_in_call(self.condition, *parts)
        return ()

    def simplify(self) -> tuple[()] | None:
        return () if provably(self.condition) else None
