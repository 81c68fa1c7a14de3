"""Elementwise ops. A rule states the scalar arithmetic, and the builder does the rest."""

import operator
from collections.abc import Callable
from functools import partial

from iree.compiler import ir

from dialects_td import dtypes
from dialects_td.declaration import Op
from dialects_td.ops import (
    activations,
    arithmetic,
    logic,
    random,
    rounding,
    special,
    transcendental,
)
from dialects_td.ops.elementwise import Elementwise
from lowering import elements, indices, math_functions, scalar, special_functions, structured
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
    rest = apply("arith.remf", x, y)
    quotient = apply("math.floor", (x - rest) / y + 0.5)
    return select(y.equals(0), x / y, select(_opposes(rest, y), quotient - 1, quotient))


def _opposes(rest: Scalar, y: Scalar) -> Scalar:
    return rest.differs(0) & ((rest < 0) ^ (y < 0))


def _remainder(x: Scalar, y: Scalar) -> Scalar:
    if not x.is_float:
        return select(y.equals(0), 0, x - _floor_divide(x, y) * y)
    rest = apply("arith.remf", x, y)
    return select(_opposes(rest, y), rest + y, rest)


def _power(x: Scalar, y: Scalar) -> Scalar:
    if x.is_float:
        return apply("math.powf", x, y)
    # Below 0 only the parity can matter: the power of any base but 1 and -1 rounds to 0.
    exponent = select(y < 0, y & 1, y)
    usual = _by_squaring(x, exponent, 6)
    (power,) = structured.if_else(
        exponent >= 2**6, lambda: [_by_squaring(x, exponent, x.element.width - 1)], lambda: [usual]
    )
    return select((y < 0) & x.differs(1) & x.differs(-1), 0, power)


def _by_squaring(x: Scalar, exponent: Scalar, bits: int) -> Scalar:
    power = scalar.constant(1, x.type)
    for bit in range(bits):
        power, x = select((exponent & 1 << bit).differs(0), power * x, power), x * x
    return power


def _abs(x: Scalar) -> Scalar:
    return apply("math.absf", x) if x.is_float else scalar.maximum(x, -x)


def _copysign(x: Scalar, y: Scalar) -> Scalar:
    return apply("math.copysign", x, y) if x.is_float else select(y < 0, -_abs(x), _abs(x))


def _rounding(name: str) -> Callable[[Scalar], Scalar]:
    return lambda x: apply(name, x) if x.is_float else x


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
    arithmetic.CopysignOp: _copysign,
    rounding.FloorOp: _rounding("math.floor"),
    rounding.CeilOp: _rounding("math.ceil"),
    transcendental.SqrtOp: partial(apply, "math.sqrt"),
    transcendental.ExpOp: partial(apply, "math.exp"),
    transcendental.Expm1Op: partial(apply, "math.expm1"),
    transcendental.LogOp: partial(apply, "math.log"),
    transcendental.Log1pOp: partial(apply, "math.log1p"),
    transcendental.Log2Op: partial(apply, "math.log2"),
    transcendental.Log10Op: partial(apply, "math.log10"),
    transcendental.SinOp: partial(apply, "math.sin"),
    transcendental.CosOp: partial(apply, "math.cos"),
    transcendental.TanhOp: partial(apply, "math.tanh"),
    transcendental.Atan2Op: partial(apply, "math.atan2"),
    activations.SigmoidOp: math_functions.sigmoid,
    special.ErfOp: partial(apply, "math.erf"),
    special.ErfinvOp: special_functions.erfinv,
    special.LgammaOp: special_functions.lgamma,
    special.GammalnOp: special_functions.lgamma,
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
    dtype = op.operand_dtype()
    working = elements.working_dtype(dtype)

    def body(*operands: Scalar) -> Scalar:
        pairs = zip(operands, op.tensors, strict=True)
        result = ARITHMETIC[type(op)](*(elements.convert(x, of.dtype, working) for x, of in pairs))
        return (
            result if isinstance(op, logic.Comparison) else elements.convert(result, working, dtype)
        )

    return _apply(op, b, body)


@lowering(*EXACT)
def lower_exact(op: Elementwise, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, EXACT[type(op)])


@lowering(logic.BitwiseLeftShiftOp, logic.BitwiseRightShiftOp)
def lower_shift(op: logic.Shift, b: LinalgBuilder) -> ir.Value:
    def body(x: Scalar, y: Scalar) -> Scalar:
        last = x.element.width - 1
        is_valid = (y >= 0) & (y <= last)
        count = select(is_valid, y, last)
        if isinstance(op, logic.BitwiseLeftShiftOp):
            return select(is_valid, x << count, 0)
        if op.is_arithmetic and op.x.dtype != dtypes.UINT8:
            return x >> count
        return select(is_valid, apply("arith.shrui", x, count), 0)

    return _apply(op, b, body)


@lowering(arithmetic.CastOp)
def lower_cast(op: arithmetic.CastOp, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, lambda x: elements.convert(x, op.x.dtype, op.dtype))
