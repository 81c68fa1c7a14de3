"""What NumPy's and SciPy's ufuncs build. One that is not listed is refused."""

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.methods.operators import OPERATORS
from pyir.dialects_td.core.promotion import promote
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.tensors import where
from pyir.dialects_td.core.values import Tensor

Rule = Callable[..., Any]


def _op(name: str) -> Rule:
    return lambda *operands: getattr(pd, name)(*operands)


def _on_floats(rule: Rule) -> Rule:
    """Integers become float64, where Paddle's op would make float32 of them."""

    def apply(*operands: Any) -> Any:
        return rule(*promote(*operands, to_float=True))

    return apply


def _real(name: str) -> Rule:
    return _on_floats(_op(name))


def _reciprocal(x: Tensor) -> Tensor:
    if not x.is_float:
        raise IRError("np.reciprocal of integers gives integers; write 1 / x")
    return 1 / x


def _heaviside(x: Tensor, at_zero: Tensor) -> Tensor:
    return where(pd.isnan(x), x, pd.heaviside(x, at_zero))


_REAL_FUNCTIONS = "copysign cos cosh exp expm1 log log10 log1p log2 rint sin sinh sqrt tan tanh"
_OF_ANY_DTYPE = """
    ceil floor fmax fmin isfinite isinf isnan logical_and logical_not logical_or logical_xor
    maximum minimum sign square trunc
"""

_NUMPY: dict[str, Rule] = {
    **OPERATORS,
    **{name: _op(name) for name in _OF_ANY_DTYPE.split()},
    **{name: _real(name) for name in _REAL_FUNCTIONS.split()},
    **{f"arc{x}": _real(f"a{x}") for x in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "absolute": operator.abs,
    "conjugate": _op("conj"),
    "fabs": _real("abs"),
    "heaviside": _on_floats(_heaviside),
    "invert": operator.invert,
    "negative": operator.neg,
    "positive": operator.pos,
    "reciprocal": _reciprocal,
}

_SCIPY: dict[str, Rule] = {
    **{name: _real(name) for name in ("erf", "erfinv", "expm1", "log1p")},
    "expit": _real("sigmoid"),
    "gammaln": _on_floats(lambda x: where(x.equals(-np.inf), x, pd.gammaln(x))),
    "log_expit": _real("logsigmoid"),
    "logit": _on_floats(lambda x: pd.logit(x, 0.0)),
    "round": _real("rint"),
}


def _apply(x: Tensor, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    """Makes `array * x` and `np.sin(x)` build ops."""
    name = ufunc.__name__
    # Any library may have a ufunc of a familiar name. SciPy's can occur only if it is imported.
    libraries = (np, _NUMPY), (sys.modules.get("scipy.special"), _SCIPY)
    rules = next((rules for module, rules in libraries if getattr(module, name, None) is ufunc), {})
    if name not in rules or method != "__call__":
        called = name if method == "__call__" else f"{name}.{method}"
        raise IRError(f"the ufunc {called} cannot take a traced value; use the ops of pyir.pd")
    if "out" in options:
        raise IRError(f"{name} cannot write a traced value into an array; write a = a + x, not +=")
    if options:
        raise IRError(f"{name} cannot take the argument {min(options)} with a traced value")
    return rules[name](*operands)


MEMBERS: dict[str, Any] = {"__array_ufunc__": _apply}
