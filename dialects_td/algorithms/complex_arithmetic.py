"""The primitives on complex numbers, in terms of real ops.

A composite op decomposes as it does for any dtype. Each primitive that meets complex numbers is
then replaced by its entry in `RULES`, which works on the real and the imaginary parts and joins the
results with `complex`. The next rule looks through that op, so none remains at the end, and the
kernels need not know of complex numbers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pyir.dialects_td.algorithms import complex_functions as functions
from pyir.dialects_td.algorithms.complex_functions import Parts
from pyir.dialects_td.core import dtypes, extents
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.declaration import Abstract, Op
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.registry import pd, prim
from pyir.dialects_td.core.tensors import (
    broadcast_to,
    full,
    narrow,
    reduce,
    reshape,
    transpose,
)
from pyir.dialects_td.core.values import Tensor, scalar
from pyir.dialects_td.primitives.complex_numbers import ComplexOp
from pyir.dialects_td.primitives.control_flow import cond, for_loop, while_loop
from pyir.dialects_td.primitives.reductions import kept_shape
from pyir.dialects_td.primitives.rounding import nearest_whole

Rule = Callable[[Any], Tensor]


def parts(z: Tensor) -> Parts:
    """The real and the imaginary parts of a tensor that has been taken apart already."""
    if not z.is_complex:
        return z, full(z.shape, 0, z.dtype)
    joined = defining_op(z, ComplexOp)
    assert joined is not None
    return broadcast_to(joined.real, z.shape), broadcast_to(joined.imag, z.shape)


def _is_complex(operand: Any) -> bool:
    if isinstance(operand, tuple):
        return any(map(_is_complex, operand))
    return isinstance(operand, Tensor) and operand.is_complex


def _linear(op: Any) -> Tensor:
    """The op on the real parts, and again on the imaginary ones."""

    def part(operand: Any, which: int) -> Any:
        is_many = isinstance(operand, tuple)
        return [parts(z)[which] for z in operand] if is_many else parts(operand)[which]

    operands = {field.name: getattr(op, field.name) for field in op.operand_fields}
    chosen = {name: operand for name, operand in operands.items() if _is_complex(operand)}
    return pd.complex(*(op.rebuild(**{k: part(z, i) for k, z in chosen.items()}) for i in (0, 1)))


def _unary(function: Callable[[Tensor, Tensor], Parts]) -> Rule:
    return lambda op: pd.complex(*function(*parts(op.x)))


def _binary(function: Callable[[Parts, Parts], Parts]) -> Rule:
    def rule(op: Any) -> Tensor:
        out = pd.complex(*function(parts(op.x), parts(op.y)))
        return broadcast_to(out, op.infer().shape)

    return rule


def _logarithm(base: float) -> Rule:
    def rule(op: Any) -> Tensor:
        return pd.complex(*(part / math.log(base) for part in functions.log(*parts(op.x))))

    return rule


def _dot(z: Parts, w: Parts) -> Parts:
    (a, b), (c, d) = z, w
    return prim.dot(a, c) - prim.dot(b, d), prim.dot(a, d) + prim.dot(b, c)


def _remainder(z: Parts, w: Parts) -> Parts:
    """As in Paddle, each part of the quotient is rounded to the nearest whole number."""
    real, imag = (nearest_whole(part, ties_to_even=False) for part in functions.divide(z, w))
    real, imag = functions.multiply((real, imag), w)
    return z[0] - real, z[1] - imag


def _equal(op: Any) -> Tensor:
    (a, b), (c, d) = parts(op.x), parts(op.y)
    return a.equals(c) & b.equals(d)


def _ordering(is_before: Callable[..., Tensor], breaks_tie: Callable[..., Tensor]) -> Rule:
    """By the real parts, and then by the imaginary ones. A NaN in either is in no order."""

    def rule(op: Any) -> Tensor:
        (a, b), (c, d) = parts(op.x), parts(op.y)
        return (is_before(a, c) & b.equals(b) & d.equals(d)) | (a.equals(c) & breaks_tie(b, d))

    return rule


def _cast(op: Any) -> Tensor:
    if not op.x.is_complex:
        real = op.x.astype(dtypes.part_of(op.dtype))
        return pd.complex(real, scalar(0, real.dtype))
    real, imag = parts(op.x)
    if op.dtype == dtypes.BOOL:
        return real.differs(0) | imag.differs(0)
    real, imag = (part.astype(dtypes.part_of(op.dtype)) for part in (real, imag))
    return pd.complex(real, imag) if dtypes.is_complex(op.dtype) else real


def _pad(op: Any) -> Tensor:
    values = parts(op.value) if isinstance(op.value, Tensor) else (op.value, 0)
    pairs = zip(parts(op.x), values, strict=True)
    return pd.complex(*(op.rebuild(x=part, value=value) for part, value in pairs))


def _reduce(op: Any) -> Tensor:
    if op.kind == "sum":
        return _linear(op)
    if op.kind != "prod":
        raise Unsupported(f"{op.kind} of complex numbers is not supported")
    x, others = op.x, [axis for axis in range(op.x.rank) if axis not in op.axes]
    shape = [extents.product(x.shape[axis] for axis in axes) for axes in (op.axes, others)]
    if extents.provably(x.size == 0):
        return full(kept_shape(x, op.axes), 1, x.dtype)
    real, imag = parts(reshape(transpose(x, [*op.axes, *others]), shape))
    return reshape(pd.complex(*_product_of_rows((real, imag))), kept_shape(x, op.axes))


def _product_of_rows(z: Parts) -> list[Tensor]:
    """Halves are multiplied. If that comes near an end of the range, rows are taken in order."""
    (count, width), dtype = z[0].shape, z[0].dtype
    info = np.finfo(dtype)

    def rows(z: Parts, start: Extent, count: Extent) -> Parts:
        real, imag = (reshape(narrow(part, 0, start, count), (count, width)) for part in z)
        return real, imag

    def is_well_inside(z: Parts) -> Tensor:
        size = abs(z[0]) + abs(z[1])
        is_inside = (size > float(info.tiny / info.eps)) & (size < math.inf)
        return reduce(is_inside, "min", (0, 1), keep=False)

    def halve(left: Tensor, is_safe: Tensor, real: Tensor, imag: Tensor) -> list[Tensor]:
        z, half, kept = (real, imag), left.extent // 2, left.extent - left.extent // 2
        product = functions.multiply(rows(z, 0, half), rows(z, kept, half))
        updated = (prim.update_slice(x, y, (0, 0), (1, 1)) for x, y in zip(z, product, strict=True))
        return [scalar(kept, dtypes.INT64), is_safe & is_well_inside(product), *updated]

    def step(i: Extent, real: Tensor, imag: Tensor) -> Parts:
        return functions.multiply((real, imag), rows(z, i + first, 1))

    ones, first = (
        (full((1, width), 1, dtype), full((1, width), 0, dtype)),
        extents.minimum(count, 1),
    )

    def head(z: Parts) -> list[Tensor]:
        """The first row, or ones if there is none."""
        pairs = zip(ones, rows(z, 0, first), strict=True)
        return [prim.update_slice(x, y, (0, 0), (1, 1)) for x, y in pairs]

    start = [scalar(count, dtypes.INT64), scalar(1, dtypes.BOOL), *z]
    _, is_safe, real, imag = while_loop(
        lambda left, is_safe, *_: (left > 1) & is_safe, halve, start
    )
    return cond(is_safe, lambda: head((real, imag)), lambda: for_loop(count - first, step, head(z)))


_LINEAR_OPS = (
    "pd.add pd.concat pd.flip pd.subtract pd.transpose pd.where pd_prim.broadcast pd_prim.gather"
    " pd_prim.reshape pd_prim.scatter pd_prim.slice pd_prim.update_slice pd_prim.fold"
    " pd_prim.unfold"
)
_FUNCTIONS = ("cos", "exp", "expm1", "log", "log1p", "sigmoid", "sin", "sqrt", "tanh")
RULES: dict[str, Rule] = {
    **dict.fromkeys(_LINEAR_OPS.split(), _linear),
    **{f"pd.{name}": _unary(getattr(functions, name)) for name in _FUNCTIONS},
    "pd.abs": lambda op: prim.hypot(*parts(op.x)),
    "pd.assign_value": lambda op: op.from_parts(),
    "pd.cast": _cast,
    "pd.divide": _binary(functions.divide),
    "pd.elementwise_pow": _binary(functions.power),
    "pd.equal": _equal,
    "pd.full": lambda op: pd.complex(*parts(op.rebuild(dtype=dtypes.part_of(op.dtype)))),
    "pd.greater_equal": _ordering(operator.gt, operator.ge),
    "pd.greater_than": _ordering(operator.gt, operator.gt),
    "pd.imag": lambda op: parts(op.x)[1],
    "pd.less_equal": _ordering(operator.lt, operator.le),
    "pd.less_than": _ordering(operator.lt, operator.lt),
    "pd.log10": _logarithm(10),
    "pd.log2": _logarithm(2),
    "pd.multiply": _binary(functions.multiply),
    "pd.not_equal": lambda op: ~_equal(op),
    "pd.real": lambda op: parts(op.x)[0],
    "pd.remainder": _binary(_remainder),
    "pd_prim.dim": lambda op: op.rebuild(x=parts(op.x)[0]),
    "pd_prim.dot": _binary(_dot),
    "pd_prim.pad": _pad,
    "pd_prim.reduce": _reduce,
}


def meets_complex_numbers(op: Op) -> bool:
    """Whether `op` computes with them. An abstract op only holds its operands."""
    dtype = getattr(op, "dtype", None)
    operands = tuple(getattr(op, field.name) for field in op.operand_fields)
    is_met = _is_complex(operands) or (dtype is not None and dtypes.is_complex(dtype))
    return is_met and Abstract not in op.traits


def take_apart(op: Op) -> Any:
    if op.op_name in RULES:
        return RULES[op.op_name](op)
    if op.defines("decompose"):
        return op.decompose()
    raise Unsupported(f"{op.op_name} of complex numbers is not supported")
