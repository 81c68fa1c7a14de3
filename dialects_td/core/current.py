"""The builder that receives the ops which rules build."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

from pyir.dialects_td.core.errors import IRError

if TYPE_CHECKING:
    from pyir.dialects_td.core.builder import Builder

BUILDER: ContextVar["Builder"] = ContextVar("builder")


def current() -> "Builder":
    if (builder := BUILDER.get(None)) is None:
        raise IRError("ops can be built only while a program is built or rewritten")
    return builder


def is_tracing() -> bool:
    """Whether the code that is running is a user's function, and not a rule."""
    return (builder := BUILDER.get(None)) is not None and builder.traces
