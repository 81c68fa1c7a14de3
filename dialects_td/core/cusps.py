"""Second derivatives through a length of zero.

A length has a cusp at zero, but a function of it, such as its square, may be smooth there. The
gradient is `dout / length * x`, and at the cusp that quotient is 0 / 0. Its limit does not matter
to the gradient, since x is zero, but it is the second derivative. L'Hôpital's rule gives it.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from iree.compiler import ir

from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import broadcast_to, full, reshape, where
from pyir.dialects_td.core.values import Tensor

_REACH = 12  # How many ops back from a cotangent its length is looked for.
_LINEAR_OPS = (
    "pd.cast pd.concat pd.flip pd.transpose pd_prim.broadcast pd_prim.gather pd_prim.reshape"
    " pd_prim.scatter pd_prim.slice pd_prim.update_slice pd.complex pd.imag pd.real"
)


Partials = dict[str, Callable[[], Tensor]]


class Pointwise:
    """An op whose Jacobian is diagonal, so that its Vjp rule serves forward mode too."""

    def partials(self, dout: Tensor) -> Partials:
        """The cotangents of the operands, before broadcasting is undone."""
        raise NotImplementedError


def with_curvature(gradient: Tensor, x: Tensor, dout: Tensor, length: Tensor, shape: Any) -> Tensor:
    """`gradient`, which is `dout / length * x`, with its true derivative where the length is 0.

    In `shape`, the length broadcasts with x. Only a second backward pass computes what is added.
    """
    if (slope := _derivative(dout, length)) is None:
        return gradient
    is_smooth = length.equals(0) & dout.equals(0) & pd.isfinite(slope)
    limit = reshape(where(is_smooth, slope, 0).detach(), shape)
    return prim.replace_data(gradient + (limit * x).astype(gradient.dtype), gradient)


def _derivative(y: Tensor, x: Tensor) -> Tensor | None:
    """How y changes as all of x grows, in forward mode, or `None` if no short path joins them."""
    nearby = _definitions(y, x)
    tangents: dict[ir.Value, Tensor | None] = {}

    def tangent(value: Tensor) -> Tensor | None:
        if value.ir == x.ir:
            return full(x.shape, 1, x.dtype)
        if value.ir in nearby and value.ir not in tangents:
            op = nearby[value.ir]
            found = {z.ir: t for z in _operands(op) if (t := tangent(z)) is not None}
            tangents[value.ir] = _push_forward(op, found) if found else None
        return tangents.get(value.ir)

    return tangent(y)


def _definitions(y: Tensor, x: Tensor) -> dict[ir.Value, Op]:
    """The ops within reach that y is made by, and that a tangent can pass. They end at x."""
    found: dict[ir.Value, Op] = {}
    values = [y]
    for _ in range(_REACH):
        ops = {z.ir: defining_op(z, Op) for z in values if z.ir != x.ir and z.ir not in found}
        new = {value: op for value, op in ops.items() if op and _passes_tangents(op)}
        found |= new
        values = [operand for op in new.values() for operand in _operands(op)]
    return found


def _operands(op: Op) -> list[Tensor]:
    return [x for x in op.differentiable_operands() if isinstance(x, Tensor)]


def _passes_tangents(op: Op) -> bool:
    is_sum = op.op_name == "pd_prim.reduce" and op.given["kind"] == "sum"
    return is_sum or isinstance(op, Pointwise) or op.op_name in _LINEAR_OPS.split()


def _push_forward(op: Any, tangents: dict[ir.Value, Tensor]) -> Tensor:
    operands, out = {field.name: getattr(op, field.name) for field in op.operand_fields}, op.out
    if isinstance(op, Pointwise):
        moving = {name: tangents[x.ir] for name, x in operands.items() if x.ir in tangents}
        terms = (op.partials(tangent).get(name) for name, tangent in moving.items())
        total = reduce(operator.add, (term() for term in terms if term), full((), 0, out.dtype))
        return broadcast_to(total, out.shape)

    def replaced(x: Any) -> Any:
        if isinstance(x, tuple):
            return tuple(map(replaced, x))
        if not isinstance(x, Tensor) or not x.is_float:
            return x
        return tangents[x.ir] if x.ir in tangents else full(x.shape, 0, x.dtype)

    return op.rebuild(**{name: replaced(x) for name, x in operands.items()})
