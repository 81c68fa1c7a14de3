"""Values that no compiler can see through."""

import itertools
from functools import cached_property

from iree.compiler import ir

from dialects_td import function
from lowering.export.interface import declare_global, load_global
from lowering.indices import to_index
from lowering.scalar import Scalar
from lowering.structured import (
    DYNAMIC,
    empty,
    extract,
    generic,
    if_else,
    insert_slice,
    loop_index,
    sizes_of,
    tensor_of,
)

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

    def isolated(self, x: ir.Value) -> ir.Value:
        """A copy of `x` that is the only result of a region, and has extents that are not known.

        The region is a branch that is always taken. Its number is spelled out in the condition
        and in the ops, since MLIR merges branches and blocks that look alike.
        """
        number, zero = next(self._numbers), self.zero
        sizes, element, rank = sizes_of(x), x.type.element_type, x.type.rank

        def copy() -> list[Scalar]:
            axis = x.type.shape.index(DYNAMIC)
            n = Scalar(sizes[axis])
            for digit in f"{number:b}":
                n = n + zero if digit == "1" else n >> zero
            target = empty([*sizes[:axis], n.value, *sizes[axis + 1 :]], element)
            return [Scalar(insert_slice(x, target, [0] * rank, sizes, [1] * rank))]

        def other() -> list[Scalar]:
            return [
                Scalar(empty([n if isinstance(n, int) else zero.value for n in sizes], element))
            ]

        return if_else(zero < number, copy, other)[0].value
