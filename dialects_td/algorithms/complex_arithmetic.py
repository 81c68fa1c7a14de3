"""Complex arithmetic, in terms of real ops.

A composite op decomposes as it does for any dtype. Each primitive that meets complex numbers is
replaced by its entry in `RULES`, which works on the real and the imaginary parts and joins the
results with `complex`. The next rule looks through that op, so none remains at the end, and neither
the gradients nor the kernels need to know of complex numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.builder import defining_op
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.errors import Unsupported
from pyir.dialects_td.core.registry import builtin, pd, prim
from pyir.dialects_td.core.tensors import broadcast_to, full, where
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.complex_numbers import ComplexOp


def parts(z: Tensor) -> tuple[Tensor, Tensor]:
    """The real and the imaginary parts of a tensor that has been taken apart already."""
    if not dtypes.is_complex(z.dtype):
        return z, full(z.shape, 0, z.dtype)
    if (joined := defining_op(z, ComplexOp)) is None:
        raise Unsupported(
            "a complex tensor cannot be a parameter, be differentiated by, or pass through control"
            " flow; use as_real and as_complex around it"
        )
    return broadcast_to(joined.real, z.shape), broadcast_to(joined.imag, z.shape)


def _is_complex(operand: Any) -> bool:
    if isinstance(operand, tuple):
        return any(map(_is_complex, operand))
    return isinstance(operand, Tensor) and dtypes.is_complex(operand.dtype)


def _linear(op: Any) -> Tensor:
    """The op on the real parts, and again on the imaginary ones."""

    def part(operand: Any, which: int) -> Any:
        is_many = isinstance(operand, tuple)
        return [parts(z)[which] for z in operand] if is_many else parts(operand)[which]

    operands = {field.name: getattr(op, field.name) for field in op.operand_fields}
    chosen = {name: operand for name, operand in operands.items() if _is_complex(operand)}
    return pd.complex(*(op.rebuild(**{k: part(z, i) for k, z in chosen.items()}) for i in (0, 1)))


def _product(times: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Any], Tensor]:
    def rule(op: Any) -> Tensor:
        (a, b), (c, d) = parts(op.x), parts(op.y)
        return pd.complex(times(a, c) - times(b, d), times(a, d) + times(b, c))

    return rule


def _divide(op: Any) -> Tensor:
    """The divisor's parts are scaled, so that their squares neither overflow nor vanish."""
    (a, b), (c, d) = parts(op.x), parts(op.y)
    scale = abs(c).maximum(abs(d)).detach()
    scale = where((scale > 0) & pd.isfinite(scale), scale, 1)
    c, d = c / scale, d / scale
    square = c * c + d * d
    c, d = c / square, d / square
    return pd.complex((a * c + b * d) / scale, (b * c - a * d) / scale)


def _exp(op: Any) -> Tensor:
    real, imag = parts(op.x)
    return pd.complex(pd.exp(real) * pd.cos(imag), pd.exp(real) * pd.sin(imag))


def _equal(op: Any) -> Tensor:
    (a, b), (c, d) = parts(op.x), parts(op.y)
    return a.equals(c) & b.equals(d)


def _cast(op: Any) -> Tensor:
    real, imag = parts(op.x)
    if op.dtype == dtypes.BOOL:
        return real.differs(0) | imag.differs(0)
    real, imag = (part.astype(dtypes.part_of(op.dtype)) for part in (real, imag))
    return pd.complex(real, imag) if dtypes.is_complex(op.dtype) else real


def _constant(op: Any) -> Tensor:
    return pd.complex(*parts(op.rebuild(dtype=dtypes.part_of(op.dtype))))


def _pad(op: Any) -> Tensor:
    values = parts(op.value) if isinstance(op.value, Tensor) else (op.value, 0)
    pairs = zip(parts(op.x), values, strict=True)
    return pd.complex(*(op.rebuild(x=part, value=value) for part, value in pairs))


def _reduce(op: Any) -> Tensor:
    if op.kind != "sum":
        raise Unsupported(f"{op.kind} of complex numbers is not supported")
    return _linear(op)


_LINEAR_OPS = (
    "pd.add pd.concat pd.flip pd.share_data pd.subtract pd.transpose pd.where pd_prim.broadcast"
    " pd_prim.gather pd_prim.reshape pd_prim.scatter pd_prim.slice pd_prim.update_slice pd.cumsum"
)
RULES: dict[str, Callable[[Any], Tensor]] = dict.fromkeys(_LINEAR_OPS.split(), _linear) | {
    "pd.abs": lambda op: prim.hypot(*parts(op.x)),
    "pd.assign_value": _constant,
    "pd.cast": _cast,
    "pd.divide": _divide,
    "pd.equal": _equal,
    "pd.exp": _exp,
    "pd.full": _constant,
    "pd.imag": lambda op: parts(op.x)[1],
    "pd.multiply": _product(operator.mul),
    "pd.not_equal": lambda op: ~_equal(op),
    "pd.real": lambda op: parts(op.x)[0],
    "pd_prim.dim": lambda op: op.rebuild(x=parts(op.x)[0]),
    "pd_prim.dot": _product(operator.matmul),
    "pd_prim.pad": _pad,
    "pd_prim.reduce": _reduce,
}


def meets_complex_numbers(op: Op) -> bool:
    """Whether `op` must be taken apart. Vectors only hold their members, and may stay."""
    if op.dialect is builtin and op.op_name != "pd_builtin.set_parameter":
        return False
    dtype = getattr(op, "dtype", None)
    operands = tuple(getattr(op, field.name) for field in op.operand_fields)
    return _is_complex(operands) or (dtype is not None and dtypes.is_complex(dtype))


def take_apart(op: Op) -> Any:
    if op.op_name in RULES:
        return RULES[op.op_name](op)
    if op.defines("decompose"):
        return op.decompose()
    what = "control flow" if op.region_fields or op.op_name == "pd_cf.yield" else op.op_name
    raise Unsupported(f"{what} on complex numbers is not supported; use as_real and as_complex")
