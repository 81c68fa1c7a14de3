"""Elementwise ops. A rule states the scalar arithmetic, and the builder does the rest."""

import operator
from collections.abc import Callable
from functools import partial

from iree.compiler import ir

from dialects_td.declaration import Op
from dialects_td.ops import arithmetic, logic, random, transcendental
from dialects_td.ops.elementwise import Elementwise
from lowering import elements, indices, scalar, structured
from lowering.builder import LinalgBuilder, lowering
from lowering.scalar import Scalar, apply, select


def _divide_integers(x: Scalar, y: Scalar, divide: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    """The processor traps on a divisor of 0, and on -1 under the smallest integer."""
    is_special = y.equals(0) | y.equals(-1)
    return select(is_special, x * y, divide(x, select(is_special, 1, y)))


def _divide(x: Scalar, y: Scalar) -> Scalar:
    return x / y if x.is_float else _divide_integers(x, y, partial(apply, "arith.divsi"))


def _floor_divide(x: Scalar, y: Scalar) -> Scalar:
    if not x.is_float:
        return _divide_integers(x, y, indices.floor_divide)
    quotient = apply("math.floor", (x - _remainder(x, y)) / y + 0.5)
    return select(y.equals(0), x / y, quotient)


def _remainder(x: Scalar, y: Scalar) -> Scalar:
    if not x.is_float:
        return select(y.equals(0), 0, x - _floor_divide(x, y) * y)
    rest = apply("arith.remf", x, y)
    return select(rest.differs(0) & ((rest < 0) ^ (y < 0)), rest + y, rest)


def _power(x: Scalar, y: Scalar) -> Scalar:
    if x.is_float:
        return apply("math.powf", x, y)
    # Past 63, or below 0, only the parity can matter: any base but 0, 1 and -1 is out of range.
    exponent = select((y < 0) | (y > 63), 62 + (y & 1), y)
    power, square = scalar.constant(1, x.type), x
    for bit in range(6):
        power, square = (
            select((exponent & 1 << bit).differs(0), power * square, power),
            square * square,
        )
    return select((y < 0) & (_abs(x) > 1), 0, power)


def _abs(x: Scalar) -> Scalar:
    return apply("math.absf", x) if x.is_float else scalar.maximum(x, -x)


def _hash(x: Scalar) -> Scalar:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ apply("arith.shrui", x, shift)) * (factor - 2**64)
    return x ^ apply("arith.shrui", x, 31)


ARITHMETIC: dict[type[Op], Callable[..., Scalar]] = {
    arithmetic.AddOp: operator.add,
    arithmetic.SubtractOp: operator.sub,
    arithmetic.MultiplyOp: operator.mul,
    arithmetic.DivideOp: _divide,
    arithmetic.FloorDivideOp: _floor_divide,
    arithmetic.RemainderOp: _remainder,
    arithmetic.MaximumOp: scalar.maximum,
    arithmetic.MinimumOp: scalar.minimum,
    arithmetic.ElementwisePowOp: _power,
    arithmetic.AbsOp: _abs,
    arithmetic.FloorOp: partial(apply, "math.floor"),
    arithmetic.CeilOp: partial(apply, "math.ceil"),
    transcendental.SqrtOp: partial(apply, "math.sqrt"),
    transcendental.ExpOp: partial(apply, "math.exp"),
    transcendental.Expm1Op: partial(apply, "math.expm1"),
    transcendental.LogOp: partial(apply, "math.log"),
    transcendental.Log1pOp: partial(apply, "math.log1p"),
    transcendental.SinOp: partial(apply, "math.sin"),
    transcendental.CosOp: partial(apply, "math.cos"),
    transcendental.TanhOp: partial(apply, "math.tanh"),
    transcendental.ErfOp: partial(apply, "math.erf"),
    logic.EqualOp: Scalar.equals,
    logic.NotEqualOp: Scalar.differs,
    logic.LessThanOp: operator.lt,
    logic.LessEqualOp: operator.le,
    logic.GreaterThanOp: operator.gt,
    logic.GreaterEqualOp: operator.ge,
}

# These need no wider type.
EXACT: dict[type[Op], Callable[..., Scalar]] = {
    logic.BitwiseAndOp: operator.and_,
    logic.BitwiseOrOp: operator.or_,
    logic.BitwiseXorOp: operator.xor,
    logic.BitwiseNotOp: operator.invert,
    logic.WhereOp: select,
    random.HashOp: _hash,
}


def _apply(op: Elementwise, b: LinalgBuilder, body: Callable[..., Scalar]) -> ir.Value:
    out, operands = op.out, op.tensors  # type: ignore[attr-defined]
    are_scalars = all(elements.is_host_scalar(x.type) for x in [out, *operands])
    if are_scalars and all(map(b.is_on_host, operands)):
        result = body(*(structured.extract(x.ir) for x in operands))
        return structured.from_elements([result], out.static_shape)
    return b.elementwise(out, operands, body)


@lowering(*ARITHMETIC)
def lower_arithmetic(op: Elementwise, b: LinalgBuilder) -> ir.Value:
    dtype = op.tensors[0].dtype
    working = elements.working_dtype(dtype)

    def body(*operands: Scalar) -> Scalar:
        result = ARITHMETIC[type(op)](*(elements.convert(x, dtype, working) for x in operands))
        return (
            result if isinstance(op, logic.Comparison) else elements.convert(result, working, dtype)
        )

    return _apply(op, b, body)


@lowering(*EXACT)
def lower_exact(op: Elementwise, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, EXACT[type(op)])


@lowering(arithmetic.CastOp)
def lower_cast(op: arithmetic.CastOp, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, lambda x: elements.convert(x, op.x.dtype, op.dtype))
