"""What Python's operators and NumPy's habits mean on a tensor: each builds ops."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.errors import CANNOT_TEST, IRError
from pyir.dialects_td.core.extents import Shape
from pyir.dialects_td.core.registry import DECLARATIONS, pd

if TYPE_CHECKING:
    from pyir.dialects_td.core.indexing import Updater
    from pyir.dialects_td.core.values import Tensor

Binary = Callable[[Any, Any], Any]


def _op(name: str) -> Binary:
    return lambda x, y: getattr(pd, name)(x, y)


def _arithmetic(name: str) -> Binary:
    """An op to which neither NumPy nor Paddle gives a boolean result."""

    def operator(x: Any, y: Any) -> "Tensor":
        result = getattr(pd, name)(x, y)
        if result.dtype == dtypes.BOOL:
            raise IRError(f"cannot {name} booleans; write &, | or ^, or convert them with astype")
        return result

    return operator


def _true_divide(x: Any, y: Any) -> "Tensor":
    from pyir.dialects_td.core.promotion import promote

    return pd.divide(*promote(x, y, to_float=True))


# Python's binary operators, under the names of their ufuncs.
OPERATORS: dict[str, Binary] = {
    **{name: _op(name) for name in ("add", "multiply", "matmul", "equal", "not_equal")},
    **{name: _op(name) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    **{name: _arithmetic(name) for name in ("subtract", "floor_divide", "remainder")},
    "divide": _true_divide,
    "divmod": lambda x, y: (OPERATORS["floor_divide"](x, y), OPERATORS["remainder"](x, y)),
    "power": _arithmetic("elementwise_pow"),
    "left_shift": _op("bitwise_left_shift"),
    "right_shift": _op("bitwise_right_shift"),
    "less": _op("less_than"),
    "less_equal": _op("less_equal"),
    "greater": _op("greater_than"),
    "greater_equal": _op("greater_equal"),
}


def _binary(name: str) -> Callable[[Any, Any], "Tensor"]:
    return OPERATORS[name]


def _reflected(name: str) -> Callable[[Any, Any], "Tensor"]:
    return lambda self, other: OPERATORS[name](other, self)


class Operators:
    dtype: dtypes.DType
    shape: Shape
    is_weak: bool

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _binary("remainder"), _reflected("remainder")
    __divmod__, __rdivmod__ = _binary("divmod"), _reflected("divmod")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __lshift__, __rlshift__ = _binary("left_shift"), _reflected("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift"), _reflected("right_shift")
    __and__ = __rand__ = _binary("bitwise_and")
    __or__ = __ror__ = _binary("bitwise_or")
    __xor__ = __rxor__ = _binary("bitwise_xor")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    # Rules spell these out, since a type checker takes `==` to give a bool.
    equals, differs = _binary("equal"), _binary("not_equal")

    def maximum(self, y: Any) -> "Tensor":
        return pd.maximum(self, y)

    def minimum(self, y: Any) -> "Tensor":
        return pd.minimum(self, y)

    def __neg__(self) -> "Tensor":
        if self.dtype == dtypes.BOOL:
            raise IRError("cannot negate booleans; write ~x, or convert them with astype")
        return 0 - self if self.dtype.kind == "u" else self * -1  # 0 - x would lose -0.0.

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> "Tensor":
        return pd.abs(self)

    def __invert__(self) -> "Tensor":
        return pd.bitwise_not(self)

    def astype(self, dtype: Any) -> "Tensor":
        is_same = dtype == self.dtype and not self.is_weak
        return self if is_same else pd.cast(self, dtype=dtype)  # type: ignore[return-value]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> "Tensor":
        return pd.transpose(self, range(self.ndim)[::-1])

    def detach(self) -> "Tensor":
        return pd.share_data(self)

    def __getitem__(self, key: Any) -> "Tensor":
        return self.at[key].get()

    @property
    def at(self) -> "Updater":
        """`x.at[key].set(y)` and `x.at[key].add(y)` give a tensor with that part changed."""
        from pyir.dialects_td.core.indexing import Updater

        return Updater(self)  # type: ignore[arg-type]

    def __setitem__(self, key: Any, value: Any) -> None:
        raise IRError("a tensor is a value; write x = x.at[key].set(y)")

    def __len__(self) -> int:
        if not self.shape or not isinstance(count := self.shape[0], int):
            raise IRError(f"{self} has no static length; use x.shape[0] and pd.fori_loop")
        return count

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        raise IRError(CANNOT_TEST)

    def __contains__(self, _: object) -> NoReturn:
        raise IRError("Python's `in` cannot search a traced value; write (x == y).any()")

    def __round__(self, _: object = None) -> NoReturn:
        raise IRError("Python's round cannot take a traced value; write x.round()")

    def _refuse_conversion(self, *_: object, **__: object) -> Any:
        raise IRError(
            "a traced value is known only at run time, so it cannot become a Python number or a"
            " NumPy array; use the ops of pyir.pd, and pd.fori_loop in place of range"
        )

    __array__ = __float__ = __index__ = item = numpy = tolist = _refuse_conversion

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        """Makes `array * x` and `np.sin(x)` build ops."""
        from pyir.dialects_td.core import ufuncs

        return ufuncs.apply(ufunc, method, *operands, **options)

    if not TYPE_CHECKING:
        __eq__, __ne__, __hash__ = equals, differs, object.__hash__

        def __getattr__(self, name):
            from pyir.dialects_td.core import methods

            if (method := methods.find(name)) is None:
                advice = f"; write pd.{name}(x)" if f"pd.{name}" in DECLARATIONS else ""
                raise AttributeError(f"a tensor has no attribute {name!r}{advice}")
            return partial(method, self)
