"""What Python's operators and built-in functions mean on a tensor."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.arguments import DTypeLike, TensorLike
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.core.errors import CANNOT_TEST, IRError
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import each_part
from pyir.dialects_td.core.values import Tensor

Binary = Callable[[Any, Any], Any]


def _op(name: str) -> Binary:
    def operator(x: TensorLike, y: TensorLike) -> Tensor:
        return getattr(pd, name)(x, y)

    return operator


def _arithmetic(name: str) -> Binary:
    """An op to which neither NumPy nor Paddle gives a boolean result."""

    def operator(x: TensorLike, y: TensorLike) -> Tensor:
        result = getattr(pd, name)(x, y)
        if result.dtype == dtypes.BOOL:
            raise IRError(f"cannot {name} booleans; write &, | or ^, or convert them with astype")
        return result

    return operator


def _true_divide(x: TensorLike, y: TensorLike) -> Tensor:
    return pd.divide(*promote(x, y, to_float=True))


def _divmod(x: TensorLike, y: TensorLike) -> tuple[Tensor, Tensor]:
    return OPERATORS["floor_divide"](x, y), OPERATORS["remainder"](x, y)


# Python's binary operators, under the names of their ufuncs.
OPERATORS: dict[str, Binary] = {
    **{name: _op(name) for name in ("add", "multiply", "matmul", "equal", "not_equal")},
    **{name: _op(name) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    **{name: _arithmetic(name) for name in ("subtract", "floor_divide", "remainder")},
    "divide": _true_divide,
    "divmod": _divmod,
    "power": _arithmetic("elementwise_pow"),
    "left_shift": _op("bitwise_left_shift"),
    "right_shift": _op("bitwise_right_shift"),
    "less": _op("less_than"),
    "less_equal": _op("less_equal"),
    "greater": _op("greater_than"),
    "greater_equal": _op("greater_equal"),
}

# Each has a reflected form too, such as `__rsub__`.
_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "divmod": "divmod",
    "pow": "power",
    "matmul": "matmul",
    "lshift": "left_shift",
    "rshift": "right_shift",
}
_SYMMETRIC = {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}


def _reflected(operator: Binary) -> Binary:
    def reflected(x: Any, y: Any) -> Any:
        return operator(y, x)

    reflected.__annotations__ = operator.__annotations__
    return reflected


def _negate(x: Tensor) -> Tensor:
    if x.dtype == dtypes.BOOL:
        raise IRError("cannot negate booleans; write ~x, or convert them with astype")
    if x.is_complex:
        return each_part(_negate, x)  # A product would lose the sign of a zero.
    return 0 - x if x.dtype.kind == "u" else x * -1  # 0 - x would lose -0.0.


def _identity(x: Tensor) -> Tensor:
    return x


def _absolute(x: Tensor) -> Tensor:
    return pd.abs(x)


def _invert(x: Tensor) -> Tensor:
    return pd.bitwise_not(x)


def _astype(x: Tensor, dtype: DTypeLike) -> Tensor:
    return x if dtype == x.dtype and not x.is_weak else pd.cast(x, dtype)


def _ndim(x: Tensor) -> int:
    return x.rank


def _reverse_axes(x: Tensor) -> Tensor:
    return pd.transpose(x, range(x.rank)[::-1])


def _detach(x: Tensor) -> Tensor:
    return pd.share_data(x)


def _length(x: Tensor) -> int:
    if not x.shape or not isinstance(count := x.shape[0], int):
        raise IRError(f"{x} has no static length; use x.shape[0] and pd.fori_loop")
    return count


def _rows(x: Tensor) -> Iterator[Tensor]:
    return (x[i] for i in range(len(x)))


def _refusal(reason: str) -> Callable[..., NoReturn]:
    def refuse(x: Tensor, *_: object, **__: object) -> NoReturn:
        raise IRError(reason)

    return refuse


def _missing(x: Tensor, name: str) -> NoReturn:
    advice = f"; write pd.{name}(x)" if f"pd.{name}" in DECLARATIONS else ""
    raise AttributeError(f"a tensor has no attribute {name!r}{advice}")


_refuse_conversion = _refusal(
    "a traced value is known only at run time, so it cannot become a Python number or a"
    " NumPy array; use the ops of pyir.pd, and pd.fori_loop in place of range"
)

MEMBERS: dict[str, Any] = {
    **{f"__{x}__": OPERATORS[op] for x, op in (_ARITHMETIC | _SYMMETRIC | _COMPARISONS).items()},
    **{f"__r{x}__": _reflected(OPERATORS[op]) for x, op in _ARITHMETIC.items()},
    **{f"__r{x}__": OPERATORS[op] for x, op in _SYMMETRIC.items()},
    "equals": OPERATORS["equal"],
    "differs": OPERATORS["not_equal"],
    "__neg__": _negate,
    "__pos__": _identity,
    "__abs__": _absolute,
    "__invert__": _invert,
    "__len__": _length,
    "__iter__": _rows,
    "astype": _astype,
    "detach": _detach,
    "ndim": property(_ndim),
    "T": property(_reverse_axes),
    "__bool__": _refusal(CANNOT_TEST),
    "__contains__": _refusal("Python's `in` cannot search a traced value; write (x == y).any()"),
    "__round__": _refusal("Python's round cannot take a traced value; write x.round()"),
    "__setitem__": _refusal("a tensor is a value; write x = x.at[key].set(y)"),
    **dict.fromkeys(("__array__", "__complex__", "__float__", "__index__"), _refuse_conversion),
    **dict.fromkeys(("item", "numpy", "tolist"), _refuse_conversion),
    "__getattr__": _missing,
}
