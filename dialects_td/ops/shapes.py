"""Extents as run-time values, and run-time checks."""

from collections.abc import Sequence

from dialects_td import dtypes, extents, messages
from dialects_td.builder import require_in_call
from dialects_td.current import current
from dialects_td.declaration import ForwardOnly, PdOp, PrimOp
from dialects_td.errors import IRError
from dialects_td.extents import provably
from dialects_td.fields import Int, Result, Tensors, VariadicTensors
from dialects_td.tensors import axis_of, check, require_length
from dialects_td.values import Tensor, as_contents, scalar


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
