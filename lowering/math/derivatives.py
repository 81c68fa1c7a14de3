"""Forward-mode differentiation of the scalar arithmetic in the block that is being built."""

import operator
from collections.abc import Callable
from functools import reduce

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar, apply, select


def _unchanged(tangent: Scalar, *_: Scalar) -> Scalar:
    return tangent


# For each operand, its share of the result's tangent, given its own, the result and the operands.
_RULES: dict[str, list[Callable[..., Scalar]]] = {
    "arith.addf": [_unchanged, _unchanged],
    "arith.subf": [_unchanged, lambda t, out, x, y: -t],
    "arith.negf": [lambda t, out, x: -t],
    "arith.mulf": [lambda t, out, x, y: t * y, lambda t, out, x, y: t * x],
    "arith.divf": [lambda t, out, x, y: t / y, lambda t, out, x, y: -(t / y) * out],
    "math.fma": [lambda t, out, x, y, z: t * y, lambda t, out, x, y, z: t * x, _unchanged],
    "math.sqrt": [lambda t, out, x: t * 0.5 / out],
    "math.log": [lambda t, out, x: t / x],
    "math.exp": [lambda t, out, x: _times_power(t, out)],
    "math.expm1": [lambda t, out, x: _times_power(t, apply("math.exp", x))],
}


def _times_power(tangent: Scalar, power: Scalar) -> Scalar:
    """Where an exponential has vanished, its exponent may have no finite tangent."""
    return select(power.equals(0), 0, tangent * power)


def variable(x: Scalar) -> Scalar:
    """A copy of `x` that no other op uses, to differentiate by."""
    return x * 1


def derivative(y: Scalar, x: Scalar) -> Scalar:
    """That of `y` by the `variable` x. A `select` discards the tangent that it does not choose."""
    operations = structure.operations(ir.InsertionPoint.current.block)
    needed = {y.value}
    for operation in reversed(operations):
        if operation.results[0] in needed:
            needed.update(operation.operands)
    zero = scalar.constant(0, x.type)
    tangents = {x.value: scalar.constant(1, x.type)}
    for operation in operations:
        out, operands = Scalar(operation.results[0]), list(map(Scalar, operation.operands))
        moving = {i: tangents[z.value] for i, z in enumerate(operands) if z.value in tangents}
        if not (moving and out.value in needed and out.is_float):
            continue
        if operation.name == "arith.select":
            tangents[out.value] = select(operands[0], moving.get(1, zero), moving.get(2, zero))
        else:
            shares = (_RULES[operation.name][i](t, out, *operands) for i, t in moving.items())
            tangents[out.value] = reduce(operator.add, shares)
    return tangents.get(y.value, zero)
