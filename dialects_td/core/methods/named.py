"""A tensor's methods. Each means what NumPy's array and `paddle.Tensor` mean by it, or is refused.

Arguments are in Paddle's order, and take either library's names.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, NoReturn

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.declaration import DECLARATIONS
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import holds, promote
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import axis_of, flat, where, with_axis
from pyir.dialects_td.core.values import Tensor

Method = Callable[..., Any]
Axes = int | Sequence[int] | None

# The ops that take the arguments of Paddle's method, and give its results.
_SAME_AS_OP = """
    abs acos acosh add addmm allclose angle as_complex as_real asin asinh atan atan2 atanh baddbmm
    bincount bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor
    bmm cast ceil cholesky cholesky_solve conj copysign cos cosh cross diag diag_embed diagonal
    digamma dist equal equal_all erf erfinv exp expand_as expm1 fill_diagonal_tensor flip floor
    floor_divide fmax fmin gammaln gather gather_nd greater_equal greater_than heaviside imag
    index_put index_sample index_select inverse is_empty isclose isfinite isinf isnan kron kthvalue
    lerp less_equal less_than lgamma log log10 log1p log2 logical_and logical_not logical_or
    logical_xor logit masked_fill masked_select matmul matrix_power maximum minimum mode multinomial
    multiply mv not_equal numel polygamma put_along_axis real remainder renorm reverse roll rsqrt
    scatter scatter_nd_add sigmoid sign sin sinh slogdet solve sqrt square squeeze stanh subtract
    take_along_axis tan tanh topk tril triu trunc unbind unsqueeze unstack where
"""
# Neither library has these methods, so they can only mean the op.
_ACTIVATIONS = """
    celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_softmax logsigmoid mish
    relu relu6 selu silu softplus softshrink softsign swish tanh_shrink thresholded_relu
"""
_OPS = (_SAME_AS_OP + _ACTIVATIONS).split()
ALIASES = {"dim": "axis", "keepdims": "keepdim", "ddof": "correction"}
# NumPy's defaults for arguments that have no other value here.
NEUTRAL = {"out": None, "order": "C"}

_WRITTEN: dict[str, Method] = {}


def members() -> dict[str, Any]:
    ops = [op for name in _OPS for op in (name, f"{name}_") if f"pd.{op}" in DECLARATIONS]
    written = {name: _with_aliases(name, function) for name, function in _WRITTEN.items()}
    return {name: _OpMethod(name) for name in ops} | written


class _OpMethod:
    """The builder of an op, as a method. It is not made until it is asked for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, x: Tensor | None, owner: type) -> Method:
        builder = getattr(pd, self.name)
        return builder if x is None else MethodType(builder, x)


def _with_aliases(name: str, function: Method) -> Method:
    def method(*arguments: Any, **named: Any) -> Any:
        given = {
            ALIASES.get(key, key): value
            for key, value in named.items()
            if not (key in NEUTRAL and isinstance(value, str | None) and value == NEUTRAL[key])
        }
        try:
            if any(key in named and alias in named for alias, key in ALIASES.items()):
                raise TypeError("got an argument under two names")
            inspect.signature(function).bind(*arguments, **given)
        except TypeError as error:
            raise IRError(str(error), f"x.{name}()") from None
        return function(*arguments, **given)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"`{name}`, as NumPy's array or `paddle.Tensor` has it."
    return update_wrapper(method, function, assigned=())


def _method(*names: str) -> Callable[[Method], Method]:
    def register(function: Method) -> Method:
        _WRITTEN.update(dict.fromkeys(names, function))
        return function

    return register


def _family(*names: str) -> Callable[[Method], Method]:
    """Register a function that first takes the op of each name."""

    def register(function: Method) -> Method:
        _WRITTEN.update({name: partial(function, name) for name in names})
        return function

    return register


def _disagree(call: str, advice: str) -> NoReturn:
    raise IRError(f"NumPy and Paddle disagree about {call}; {advice}")


def _axes(axis: Axes, x: Tensor) -> Any:
    if isinstance(axis, tuple) and not axis and x.rank:
        _disagree("axis=()", "write axis=None for all axes")
    return () if axis is None else axis


def _line(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    return (flat(x), 0) if axis is None else (x, axis)


def _packed(entries: tuple[Any, ...]) -> Any:
    """`x.reshape(2, 3)` is `x.reshape([2, 3])`."""
    return entries[0] if len(entries) == 1 else entries


def _accumulated(x: Tensor, dtype: Any) -> Tensor:
    """As in NumPy, sums and products of narrow integers do not wrap."""
    return pd.cast(x, dtype) if dtype is not None else x if x.is_float else x.astype(dtypes.INT64)


def _fractional(x: Tensor, dtype: Any = None) -> Tensor:
    return pd.cast(x, dtype) if dtype is not None else x if x.is_float else x.astype(dtypes.FLOAT64)


# Reductions.


@_family("sum", "nansum")
def _sum(op: str, x: Tensor, axis: Axes = None, dtype: Any = None, keepdim: bool = False) -> Tensor:
    if isinstance(dtype, bool):  # Paddle also takes `x.sum(axis, keepdim)`.
        dtype, keepdim = None, dtype
    return getattr(pd, op)(_accumulated(x, dtype), _axes(axis, x), keepdim, dtype)


@_method("prod")
def _prod(x: Tensor, axis: Axes = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    return pd.prod(_accumulated(x, dtype), _axes(axis, x), keepdim)


@_method("mean")
def _mean(x: Tensor, axis: Axes = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    return pd.mean(_fractional(x, dtype), _axes(axis, x), keepdim)


@_family("max", "min", "amax", "amin", "all", "any", "logsumexp")
def _reduce(op: str, x: Tensor, axis: Axes = None, keepdim: bool = False) -> Tensor:
    return getattr(pd, op)(x, _axes(axis, x), keepdim)


@_family("var", "std")
def _spread(
    op: str,
    x: Tensor,
    axis: Axes = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    dtype: Any = None,
) -> Tensor:
    if unbiased is None and correction is None:
        _disagree(f"x.{op}()", "give ddof=0 to divide by n, or ddof=1 to divide by n - 1")
    if unbiased is not None and (correction is not None or unbiased not in (False, True)):
        raise IRError("takes only one of a boolean unbiased, correction and ddof", f"x.{op}()")
    correction = int(bool(unbiased)) if correction is None else correction
    return getattr(pd, op)(_fractional(x, dtype), _axes(axis, x), keepdim, correction=correction)


@_family("median", "nanmedian")
def _median(op: str, x: Tensor, axis: Axes = None, keepdim: bool = False, mode: str = "avg") -> Any:
    value, position = getattr(pd, op)(x, _axes(axis, x), keepdim, mode)
    return (value, position) if mode == "min" and isinstance(axis, int) else value


@_method("norm")
def _norm(x: Tensor, p: Any = None, axis: Axes = None, keepdim: bool = False) -> Tensor:
    axes = [axis] if isinstance(axis, int) else list(_axes(axis, x))
    if (p is None and len(axes) <= 1) or (p == "fro" and len(axes) <= 2):
        return pd.frobenius_norm(x, axes, keepdim)
    if isinstance(p, str) or len(axes) > 1:
        raise IRError(
            "gives vector norms, and of a matrix only Frobenius's, for p='fro'", "x.norm()"
        )
    return pd.p_norm(x, p, axes[0] if axes else -1, keepdim=keepdim, asvector=not axes)


@_method("trace")
def _trace(x: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    return pd.trace(_accumulated(x, None), offset, axis1, axis2)


# Along one axis.


@_family("cumsum", "cumprod")
def _running(op: str, x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    x = _accumulated(x, dtype)
    return getattr(pd, op)(*_line(x, axis)).astype(x.dtype)


@_method("logcumsumexp")
def _logcumsumexp(x: Tensor, axis: int | None = None, dtype: Any = None) -> Tensor:
    return pd.logcumsumexp(*_line(_fractional(x, dtype), axis))


@_family("cummax", "cummin")
def _running_extremum(op: str, x: Tensor, axis: int | None = None, dtype: Any = "int64") -> Any:
    return getattr(pd, op)(*_line(x, axis), dtype)


@_family("argmax", "argmin")
def _position(
    op: str, x: Tensor, axis: int | None = None, keepdim: bool = False, dtype: Any = "int64"
) -> Tensor:
    return getattr(pd, op)(x, axis, keepdim, dtype=dtype)


@_method("argsort")
def _argsort(
    x: Tensor, axis: int | None = -1, descending: bool = False, stable: bool = False
) -> Tensor:
    return pd.argsort(*_line(x, axis), descending, stable)[1]


@_method("softmax")
def _softmax(x: Tensor, axis: int | None = None) -> Tensor:
    if axis is None and x.rank > 2:
        raise IRError("needs an axis, since Paddle's default is not the last one", "x.softmax()")
    return pd.softmax(x, -1 if axis is None else axis)


# Element by element.


@_method("clip")
def _clip(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if x.is_float and all(isinstance(n, int | float) and not math.isnan(n) for n in (min, max)):
        return pd.clip(x, min, max)
    if min is not None and not _is_beyond(min, x, -1):
        x, min = promote(x, min)
        x = where((x < min) | min.differs(min), min, x)
    if max is not None and not _is_beyond(max, x, 1):
        x, max = promote(x, max)
        x = where((x > max) | max.differs(max), max, x)
    return x


def _is_beyond(limit: Any, x: Tensor, side: int) -> bool:
    """Whether an integer lies so far to one side that it limits no element of x."""
    return isinstance(limit, int) and not holds(x.dtype, limit) and limit * side > 0


@_method("round")
def _round(x: Tensor, decimals: int = 0) -> Tensor:
    if decimals < 0 and not x.is_float:
        _disagree("rounding integers to tens", "convert them to floats first")
    return pd.round(x, decimals)


@_method("divide")
def _divide(x: Tensor, y: Any) -> Tensor:
    return x / y


@_method("reciprocal")
def _reciprocal(x: Tensor) -> Tensor:
    return 1 / x


@_method("pow")
def _pow(x: Tensor, y: Any) -> Tensor:
    return x**y


@_method("scale")
def _scale(x: Tensor, scale: Any = 1.0, bias: float = 0.0, bias_after_scale: bool = True) -> Tensor:
    return pd.scale(x, scale, bias, bias_after_scale)


@_method("dot")
def _dot(x: Tensor, y: Any) -> Tensor:
    x, y = promote(x, y)
    if x.rank != 1 and y.rank != 1:
        _disagree("x.dot(y) without a vector", "write x @ y, or (x * y).sum(-1)")
    return x @ y if x.rank and y.rank else x * y


# Shapes.


@_method("reshape")
def _reshape(x: Tensor, *entries: Any, shape: Any = None) -> Tensor:
    if entries and shape is not None:
        raise IRError("got two shapes", "x.reshape()")
    return pd.reshape(x, _packed(entries) if shape is None else shape)


@_family("expand", "tile")
def _repeat(op: str, x: Tensor, *entries: Any) -> Tensor:
    return getattr(pd, op)(x, _packed(entries))


@_method("flatten")
def _flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Tensor:
    return pd.flatten(x, start_axis, stop_axis)


@_method("transpose")
def _transpose(x: Tensor, *axes: Any, perm: Any = None) -> Tensor:
    if axes and perm is not None:
        raise IRError("got two orders", "x.transpose()")
    if len(axes) == 2:  # Paddle exchanges the two axes, and NumPy takes them as the order.
        a, b = (axis_of(axis, x.rank) for axis in axes)
        if x.rank == 2 and (a, b) == (0, 1):
            _disagree("x.transpose(0, 1)", "write x.T, or give the order as a list")
        return pd.transpose(x, with_axis(with_axis(range(x.rank), a, b), b, a))
    order = _packed(axes) if axes else perm
    return x.T if order is None else pd.transpose(x, [order] if isinstance(order, int) else order)


@_method("split")
def _split(x: Tensor, num_or_sections: Any, axis: int = 0) -> list[Tensor]:
    if isinstance(num_or_sections, int):
        return pd.split_with_num(x, axis, num_or_sections)
    return pd.split(x, num_or_sections, axis)


@_method("repeat_interleave")
def _repeat_interleave(x: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
    x, axis = _line(x, axis)
    if isinstance(repeats, int):
        return pd.repeat_interleave(x, repeats, axis)
    return pd.repeat_interleave_with_tensor_index(x, repeats, axis)


@_method("nonzero")
def _nonzero(x: Tensor, as_tuple: bool | None = None) -> Any:
    if as_tuple is None:
        _disagree("x.nonzero()", "give as_tuple=True for NumPy's result, or False for Paddle's")
    coordinates = pd.nonzero(x)
    return tuple(pd.unbind(coordinates, 1)) if as_tuple else coordinates
