"""Elementwise ops. A rule states the scalar arithmetic, and the builder does the rest."""

import operator
from collections.abc import Callable
from functools import partial

from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.primitives.arithmetic import (
    AbsOp,
    AddOp,
    CastOp,
    CopysignOp,
    DivideOp,
    ElementwisePowOp,
    FloorDivideOp,
    MaximumOp,
    MinimumOp,
    MultiplyOp,
    RemainderOp,
    SubtractOp,
)
from pyir.dialects_td.primitives.bits import BitcastOp
from pyir.dialects_td.primitives.elementwise import Elementwise
from pyir.dialects_td.primitives.logic import (
    BitwiseAndOp,
    BitwiseLeftShiftOp,
    BitwiseNotOp,
    BitwiseOrOp,
    BitwiseRightShiftOp,
    BitwiseXorOp,
    Comparison,
    EqualOp,
    GreaterEqualOp,
    GreaterThanOp,
    LessEqualOp,
    LessThanOp,
    NotEqualOp,
    Shift,
    WhereOp,
)
from pyir.dialects_td.primitives.random import HashOp, SmallCountOp
from pyir.dialects_td.primitives.rounding import CeilOp, FloorOp
from pyir.dialects_td.primitives.special import ErfinvOp, ErfOp, GammalnOp, LgammaOp
from pyir.dialects_td.primitives.transcendental import (
    Atan2Op,
    CosOp,
    Expm1Op,
    ExpOp,
    Log1pOp,
    Log2Op,
    Log10Op,
    LogOp,
    SigmoidOp,
    SinOp,
    SqrtOp,
    TanhOp,
)
from pyir.lowering.core import elements, indices, scalar, structured
from pyir.lowering.core.scalar import Scalar, apply, select
from pyir.lowering.linalg.builder import LinalgBuilder, lowering
from pyir.lowering.math import elementary, special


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


def _small_count(unit: Scalar, first: Scalar, rate: Scalar, fall: Scalar) -> Scalar:
    """Take the masses from `unit` in turn. Those past the last step add up to less than 1e-17."""

    def search(start: int, count: Scalar, rest: Scalar, mass: Scalar) -> list[Scalar]:
        for k in range(start, start + 8):
            rest, mass = rest - mass, mass * ((rate - fall * k) * (1 / (k + 1)))
            goes_on = (rest >= 0) & (mass > 2.0**-60)  # The rounded masses may fall short of 1.
            count = select(goes_on, k + 1, count)
        if k == 47:
            return [count]
        return structured.if_else(
            goes_on, lambda: search(k + 1, count, rest, mass), lambda: [count]
        )

    return search(0, scalar.constant(0, unit.type), unit, first)[0]


ARITHMETIC: dict[type[Op], Callable[..., Scalar]] = {
    AddOp: operator.add,
    SubtractOp: operator.sub,
    MultiplyOp: operator.mul,
    DivideOp: _divide,
    FloorDivideOp: _floor_divide,
    RemainderOp: _remainder,
    MaximumOp: scalar.maximum,
    MinimumOp: scalar.minimum,
    ElementwisePowOp: _power,
    AbsOp: _abs,
    CopysignOp: _copysign,
    FloorOp: _rounding("math.floor"),
    CeilOp: _rounding("math.ceil"),
    SqrtOp: partial(apply, "math.sqrt"),
    ExpOp: partial(apply, "math.exp"),
    Expm1Op: partial(apply, "math.expm1"),
    LogOp: partial(apply, "math.log"),
    Log1pOp: partial(apply, "math.log1p"),
    Log2Op: partial(apply, "math.log2"),
    Log10Op: partial(apply, "math.log10"),
    SinOp: partial(apply, "math.sin"),
    CosOp: partial(apply, "math.cos"),
    TanhOp: partial(apply, "math.tanh"),
    Atan2Op: partial(apply, "math.atan2"),
    SigmoidOp: elementary.sigmoid,
    ErfOp: partial(apply, "math.erf"),
    ErfinvOp: special.erfinv,
    LgammaOp: special.lgamma,
    GammalnOp: special.lgamma,
    SmallCountOp: _small_count,
    EqualOp: Scalar.equals,
    NotEqualOp: Scalar.differs,
    LessThanOp: operator.lt,
    LessEqualOp: operator.le,
    GreaterThanOp: operator.gt,
    GreaterEqualOp: operator.ge,
}

# These need no wider type.
EXACT: dict[type[Op], Callable[..., Scalar]] = {
    BitwiseAndOp: operator.and_,
    BitwiseOrOp: operator.or_,
    BitwiseXorOp: operator.xor,
    BitwiseNotOp: operator.invert,
    WhereOp: select,
    HashOp: _hash,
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
        return result if isinstance(op, Comparison) else elements.convert(result, working, dtype)

    return _apply(op, b, body)


@lowering(*EXACT)
def lower_exact(op: Elementwise, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, EXACT[type(op)])


@lowering(BitwiseLeftShiftOp, BitwiseRightShiftOp)
def lower_shift(op: Shift, b: LinalgBuilder) -> ir.Value:
    def body(x: Scalar, y: Scalar) -> Scalar:
        last = x.element.width - 1
        is_valid = (y >= 0) & (y <= last)
        count = select(is_valid, y, last)
        if isinstance(op, BitwiseLeftShiftOp):
            return select(is_valid, x << count, 0)
        if op.is_arithmetic and op.x.dtype != dtypes.UINT8:
            return x >> count
        return select(is_valid, apply("arith.shrui", x, count), 0)

    return _apply(op, b, body)


@lowering(BitcastOp)
def lower_bitcast(op: BitcastOp, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, lambda x: x.convert("bitcast", elements.element_type(op.dtype)))


@lowering(CastOp)
def lower_cast(op: CastOp, b: LinalgBuilder) -> ir.Value:
    return _apply(op, b, lambda x: elements.convert(x, op.x.dtype, op.dtype))
