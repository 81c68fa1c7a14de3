"""Computes extents as `index` values."""

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.evaluation import Evaluator
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar


def floor_divide(a: Scalar, b: scalar.Operand) -> Scalar:
    """Signed division that rounds down. `b` must not be 0, nor -1 under the smallest `a`."""
    quotient = scalar.apply("arith.divsi", a, b)
    remainder = a - quotient * b
    return scalar.select(remainder.differs(0) & ((remainder ^ b) < 0), quotient - 1, quotient)


def to_index(x: Scalar) -> Scalar:
    if isinstance(x.element, ir.IndexType):
        return x
    if x.element.width == 1:
        return scalar.select(x, scalar.index(1), 0)
    return x.convert("index_cast", ir.IndexType.get())


def from_index(x: Scalar, type: ir.Type) -> Scalar:
    if isinstance(type, ir.IndexType):
        return x
    return x.differs(0) if type.width == 1 else x.convert("index_cast", type)


class IndexEvaluator(Evaluator[Scalar]):
    """Subclasses say where leaves come from."""

    def constant(self, number: int) -> Scalar:
        return scalar.index((number + 2**63) % 2**64 - 2**63)

    def apply(self, atom: extents.Application) -> Scalar:
        if atom.kind == "floor_divide" and extents.bounds(atom.operands[0])[0] >= 0:
            return self(atom.operands[0]) // self(atom.operands[1])
        return super().apply(atom)

    def binary(self, kind: str, a: Scalar, b: Scalar) -> Scalar:
        match kind:
            case "add":
                return a + b
            case "multiply":
                return a * b
            case "floor_divide":
                return floor_divide(a, b)
            case "maximum":
                return scalar.maximum(a, b)
            case "minimum":
                return scalar.minimum(a, b)
            case "broadcast":
                return scalar.select(a.equals(1), b, a)
            case "less_than":
                return to_index(a < b)
        return to_index(a >= b if kind == "greater_equal" else a.equals(b))

    def truth(self, predicate: extents.Extent) -> Scalar:
        """A predicate as an `i1`."""
        atom = extents.as_atom(predicate)
        if isinstance(atom, extents.Application):
            match atom.kind, atom.operands:
                case "nonnegative", [operand]:
                    return self(operand) >= 0
                case "less_than", [a, b]:
                    return self(a) < self(b)
                case "zero", [operand] if extents.is_predicate(operand):
                    return ~self.truth(operand)
                case "zero", [operand]:
                    return self(operand).equals(0)
                case "minimum" | "maximum", [a, b] if {extents.bounds(a), extents.bounds(b)} == {
                    (0, 1)
                }:
                    x, y = self.truth(a), self.truth(b)
                    return x & y if atom.kind == "minimum" else x | y
        return self(predicate).differs(0)
