"""Values that no compiler can see through."""

import itertools
from functools import cached_property

from iree.compiler import ir

from pyir.dialects_td.core import function, structure
from pyir.lowering.core.indices import to_index
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import (
    DYNAMIC,
    Size,
    empty,
    extract,
    generic,
    if_else,
    insert_slice,
    loop_index,
    named,
    sizes_of,
    tensor_of,
)
from pyir.lowering.export.interface import declare_global, load_global

_ZERO = "zero"


class Opaque:
    def __init__(self, module: ir.Module) -> None:
        self._main, self._body = function.main_of(module), function.body_of(module)
        self._numbers = itertools.count(1)

    @cached_property
    def zero(self) -> Scalar:
        """An index, read from a public global."""
        type = tensor_of([], ir.IntegerType.get_signless(64))
        with ir.InsertionPoint(self._main):
            declare_global(_ZERO, ir.Attribute.parse(f"dense<0> : {type}"), type, "public")
        with ir.InsertionPoint.at_block_begin(self._body):
            return to_index(extract(load_global(_ZERO, type)))

    def copy(self, x: ir.Value) -> ir.Value:
        """As a gather, which is neither folded away nor fused with what computes `x`."""

        def read() -> Scalar:
            return extract(x, [loop_index(axis) + self.zero for axis in range(x.type.rank)])

        return generic([], empty(sizes_of(x), x.type.element_type), read)

    def integer(self, x: Scalar) -> Scalar:
        """The same integer, by a sequence of ops that differs from call to call.

        MLIR merges blocks that look alike, and so makes block arguments of whatever they read.
        """
        zero = self.zero if x.type == self.zero.type else self.zero.convert("index_cast", x.type)
        for digit in f"{next(self._numbers):b}":
            x = x + zero if digit == "1" else x >> zero
        return x

    def isolated(self, x: ir.Value) -> ir.Value:
        """A copy of `x`, as the only result of a branch that is always taken."""
        # IREE would merge a slice or a fill into the insertion below, and then not find its size.
        source = structure.producer(x)
        if source is not None and source.name == "tensor.extract_slice":
            x = self.copy(x)
        sizes, axis = sizes_of(x), x.type.shape.index(DYNAMIC)

        def blank(shape: list[Size]) -> ir.Value:
            hidden = self.integer(Scalar(shape[axis])).value
            return empty([*shape[:axis], hidden, *shape[axis + 1 :]], x.type.element_type)

        def copy() -> list[Scalar]:
            if source is not None and source.name == "linalg.fill":
                return [Scalar(named("fill", [source.operands[0]], blank(sizes)))]
            starts, steps = [0] * len(sizes), [1] * len(sizes)
            return [Scalar(insert_slice(x, blank(sizes), starts, sizes, steps))]

        def nothing() -> list[Scalar]:
            return [Scalar(blank([n if isinstance(n, int) else self.zero.value for n in sizes]))]

        # Neighbouring `if`s on one condition would be merged.
        return if_else(self.zero < next(self._numbers), copy, nothing)[0].value
