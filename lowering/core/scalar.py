"""Arithmetic on MLIR scalars and vectors, written with Python's operators.

Integers are signed, `i1` is a truth value, and `//` and `%` are for operands that are not
negative. A Python number takes the type of the other operand, and a scalar that meets a vector is
broadcast.
"""

from collections.abc import Callable
from typing import TypeAlias

from iree.compiler import ir
from iree.compiler.dialects import arith, vector

Operand: TypeAlias = "Scalar | float"

_KINDS = {
    "addf": "ADD", "addi": "ADD", "mulf": "MUL", "muli": "MUL", "andi": "AND", "ori": "OR",
    "maximumf": "MAXIMUMF", "minimumf": "MINIMUMF", "maxsi": "MAXSI", "minsi": "MINSI",
    "maxui": "MAXUI", "minui": "MINUI",
}  # fmt: skip


def element_type(type: ir.Type) -> ir.Type:
    return type.element_type if isinstance(type, ir.ShapedType) else type


def with_element(type: ir.Type, element: ir.Type) -> ir.Type:
    """`element`, or a vector of it as long as `type`."""
    return ir.VectorType.get(type.shape, element) if isinstance(type, ir.VectorType) else element


def constant(number: float, type: ir.Type) -> "Scalar":
    element = element_type(type)
    if isinstance(element, ir.FloatType):
        attribute = ir.FloatAttr.get(element, float(number))
    else:
        attribute = ir.IntegerAttr.get(element, int(number))
    if isinstance(type, ir.ShapedType):
        attribute = ir.DenseElementsAttr.get_splat(type, attribute)
    return emit("arith.constant", type, value=attribute)


def emit(name: str, type: ir.Type, *operands: "Scalar", **attributes: ir.Attribute) -> "Scalar":
    """Make an op with one result. The bindings' own builders take several times as long."""
    values = [x.value for x in operands]
    return Scalar(ir.Operation.create(name, [type], values, attributes).result, type)


def index(number: Operand) -> "Scalar":
    return number if isinstance(number, Scalar) else constant(number, ir.IndexType.get())


def unify(*operands: Operand) -> list["Scalar"]:
    """Give all operands one type: that of the first vector, or else of the first scalar."""
    type = None
    for x in operands:
        if isinstance(x, Scalar) and (type is None or x.is_vector):
            type = x.type
            if x.is_vector:
                break
    return [x.broadcast(type) if isinstance(x, Scalar) else constant(x, type) for x in operands]


def apply(name: str, *operands: Operand) -> "Scalar":
    """Emit the op `name`, such as `math.exp`, whose operands and result have one type."""
    unified = unify(*operands)
    return emit(name, unified[0].type, *unified)


def select(condition: "Scalar", if_true: Operand, if_false: Operand) -> "Scalar":
    a, b = unify(if_true, if_false)
    if condition.is_vector:
        a, b = (x.broadcast(with_element(condition.type, x.element)) for x in (a, b))
    return emit("arith.select", a.type, condition, a, b)


def multiply_add(a: "Scalar", b: "Scalar", total: "Scalar") -> "Scalar":
    return apply("math.fma", a, b, total) if total.is_float else a * b + total


def combine_lanes(name: str, x: "Scalar") -> "Scalar":
    """Reduce a vector with the op `arith.<name>`, in any order."""
    flags = ir.Attribute.parse("#arith.fastmath<reassoc>") if x.is_float else None
    kind = vector.CombiningKind[_KINDS[name]]
    return Scalar(vector.reduction(x.element, kind, x.value, fastmath=flags))


def maximum(a: Operand, b: Operand) -> "Scalar":
    """The larger operand, or NaN if either is."""
    return _arithmetic("maximumf", "maxsi", a, b)


def minimum(a: Operand, b: Operand) -> "Scalar":
    """The smaller operand, or NaN if either is."""
    return _arithmetic("minimumf", "minsi", a, b)


def _arithmetic(on_floats: str, on_integers: str, a: Operand, b: Operand) -> "Scalar":
    a, b = unify(a, b)
    return emit(f"arith.{on_floats if a.is_float else on_integers}", a.type, a, b)


Operator: TypeAlias = Callable[["Scalar", Operand], "Scalar"]


def _operator(on_floats: str = "", on_integers: str = "") -> Operator:
    return lambda a, b: _arithmetic(on_floats, on_integers, a, b)


def _reflected(operator: Operator) -> Operator:
    return lambda a, b: operator(*unify(b, a))


def _comparison(on_floats: str, on_integers: str) -> Operator:
    for_floats = "arith.cmpf", int(arith.CmpFPredicate[on_floats])
    for_integers = "arith.cmpi", int(arith.CmpIPredicate[on_integers])

    def compare(a: "Scalar", b: Operand) -> "Scalar":
        a, b = unify(a, b)
        name, number = for_floats if a.is_float else for_integers
        predicate = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), number)
        type = with_element(a.type, ir.IntegerType.get_signless(1))
        return emit(name, type, a, b, predicate=predicate)

    return compare


class Scalar:
    """An SSA value of integer, index or float type, or a vector of such."""

    __slots__ = ("is_vector", "type", "value")

    def __init__(self, value: ir.Value, type: ir.Type | None = None) -> None:
        self.value = value
        self.type: ir.Type = value.type if type is None else type
        self.is_vector = isinstance(self.type, ir.VectorType)

    @property
    def element(self) -> ir.Type:
        return element_type(self.type)

    @property
    def is_float(self) -> bool:
        return isinstance(self.element, ir.FloatType)

    def broadcast(self, type: ir.Type) -> "Scalar":
        is_needed = not self.is_vector and isinstance(type, ir.VectorType)
        return emit("vector.broadcast", type, self) if is_needed else self

    def convert(self, name: str, element: ir.Type) -> "Scalar":
        """Emit the conversion `arith.<name>`, such as `sitofp` or `bitcast`, to `element`."""
        return emit(f"arith.{name}", with_element(self.type, element), self)

    __add__ = __radd__ = _operator("addf", "addi")
    __mul__ = __rmul__ = _operator("mulf", "muli")
    __sub__ = _operator("subf", "subi")
    __rsub__ = _reflected(__sub__)
    __truediv__ = _operator(on_floats="divf")
    __rtruediv__ = _reflected(__truediv__)
    __floordiv__ = _operator(on_integers="divui")
    __mod__ = _operator(on_integers="remui")
    __and__ = _operator(on_integers="andi")
    __or__ = _operator(on_integers="ori")
    __xor__ = _operator(on_integers="xori")
    __lshift__ = _operator(on_integers="shli")
    __rshift__ = _operator(on_integers="shrsi")
    __lt__ = _comparison("OLT", "slt")
    __le__ = _comparison("OLE", "sle")
    __gt__ = _comparison("OGT", "sgt")
    __ge__ = _comparison("OGE", "sge")
    equals = _comparison("OEQ", "eq")
    differs = _comparison("UNE", "ne")

    def __neg__(self) -> "Scalar":
        return apply("arith.negf", self) if self.is_float else 0 - self

    def __invert__(self) -> "Scalar":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a run-time value has no truth value in Python; use select")
