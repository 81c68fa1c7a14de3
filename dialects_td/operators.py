"""What Python's operators and NumPy's habits mean on a tensor: each builds ops."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dialects_td import dtypes
from dialects_td.errors import CANNOT_TEST, IRError
from dialects_td.extents import Shape
from dialects_td.registry import pd

if TYPE_CHECKING:
    from dialects_td.indexing import Updater
    from dialects_td.values import Tensor

_PADDLE_NAMES = {
    "absolute": "abs",
    "greater": "greater_than",
    "invert": "bitwise_not",
    "less": "less_than",
    "power": "elementwise_pow",
}


def _binary(name: str, reflected: bool = False) -> Callable[[Any, Any], "Tensor"]:
    def operator(self: Any, other: Any) -> "Tensor":
        return getattr(pd, name)(*((other, self) if reflected else (self, other)))

    return operator


def _true_divide(x: Any, y: Any) -> "Tensor":
    from dialects_td.promotion import promote

    return pd.divide(*promote(x, y, to_float=True))


class Operators:
    dtype: dtypes.DType
    shape: Shape
    is_weak: bool

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", reflected=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", reflected=True)
    __mod__, __rmod__ = _binary("remainder"), _binary("remainder", reflected=True)
    __pow__, __rpow__ = _binary("elementwise_pow"), _binary("elementwise_pow", reflected=True)
    __matmul__, __rmatmul__ = _binary("matmul"), _binary("matmul", reflected=True)
    __and__ = __rand__ = _binary("bitwise_and")
    __or__ = __ror__ = _binary("bitwise_or")
    __xor__ = __rxor__ = _binary("bitwise_xor")
    __lt__, __le__ = _binary("less_than"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater_than"), _binary("greater_equal")
    # Rules spell these out, since a type checker takes `==` to give a bool.
    equals, differs = _binary("equal"), _binary("not_equal")
    maximum, minimum = _binary("maximum"), _binary("minimum")
    __truediv__ = _true_divide

    def __rtruediv__(self, other: Any) -> "Tensor":
        return _true_divide(other, self)

    def __neg__(self) -> "Tensor":
        return self * -1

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

    def reshape(self, *shape: Any) -> "Tensor":
        is_packed = len(shape) == 1 and isinstance(shape[0], list | tuple)
        return pd.reshape(self, shape[0] if is_packed else shape)

    def detach(self) -> "Tensor":
        return pd.share_data(self)

    def __getitem__(self, key: Any) -> "Tensor":
        return self.at[key].get()

    @property
    def at(self) -> "Updater":
        """`x.at[key].set(y)` and `x.at[key].add(y)` give a tensor with that part changed."""
        from dialects_td.indexing import Updater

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

    def _refuse_conversion(self, *_: object, **__: object) -> Any:
        raise IRError(
            "a traced value is known only at run time, so it cannot become a Python number or a"
            " NumPy array; use the ops of pyir.pd, and pd.fori_loop in place of range"
        )

    __array__ = __float__ = __index__ = _refuse_conversion

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        """Makes `array * x` and `np.sin(x)` build ops."""
        name = _PADDLE_NAMES.get(ufunc.__name__, ufunc.__name__.replace("arc", "a"))
        if method != "__call__" or options or not hasattr(pd, name):
            self._refuse_conversion()
        return (_true_divide if name == "divide" else getattr(pd, name))(*operands)

    if not TYPE_CHECKING:
        __eq__, __ne__, __hash__ = equals, differs, object.__hash__

        def __getattr__(self, name):
            """As in Paddle, `x.sum(1)` is `sum(x, 1)`."""
            if name.startswith("_") or not hasattr(pd, name):
                raise AttributeError(f"a tensor has no attribute {name!r}")
            return partial(getattr(pd, name), self)
