"""The builder that receives the ops which rules build.

Values and extents reach it from below, so it has no type here. `builder.Builder` is its interface.
"""

from contextvars import ContextVar
from typing import Any

from pyir.dialects_td.core.errors import IRError

BUILDER: ContextVar[Any] = ContextVar("builder")


def current() -> Any:
    if (builder := BUILDER.get(None)) is None:
        raise IRError("ops can be built only while a program is built or rewritten")
    return builder


def is_tracing() -> bool:
    """Whether the code that is running is a user's function, and not a rule."""
    return (builder := BUILDER.get(None)) is not None and builder.traces
