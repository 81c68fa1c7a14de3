"""Every op under Paddle's name, for traced functions, patterns and rules: `pd.relu(x)`.

Arguments are the op's operands and then its attributes, in order or by name. `None` counts as
omitted. `pd.cf`, `pd.builtin` and `pd.prim` hold the other dialects.
"""

import pyir.dialects_td.ops  # noqa: F401
from pyir.dialects_td.core import registry
from pyir.dialects_td.core.registry import builtin, cf, prim
from pyir.pd._functions import (
    arange,
    array_write,
    create_array,
    detach,
    full,
    ones,
    ones_like,
    to_tensor,
    zeros,
    zeros_like,
)
from pyir.tracing.control_flow import cond, fori_loop, while_loop

__all__ = [
    "arange",
    "array_write",
    "builtin",
    "cf",
    "cond",
    "create_array",
    "detach",
    "fori_loop",
    "full",
    "ones",
    "ones_like",
    "prim",
    "to_tensor",
    "while_loop",
    "zeros",
    "zeros_like",
]


def __getattr__(name: str) -> object:
    return getattr(registry.pd, name)


def __dir__() -> list[str]:
    return sorted({*__all__, *dir(registry.pd)})
