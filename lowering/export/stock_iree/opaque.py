"""Values that no compiler can see through."""

from functools import cached_property

from iree.compiler import ir

from dialects_td import function
from lowering.export.interface import declare_global, load_global
from lowering.indices import to_index
from lowering.scalar import Scalar
from lowering.structured import empty, extract, generic, loop_index, sizes_of, tensor_of

_ZERO = "zero"


class Opaque:
    def __init__(self, module: ir.Module) -> None:
        self._main, self._body = function.main_of(module), function.body_of(module)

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
