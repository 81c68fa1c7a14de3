"""Scopes: where values are defined, and so where the extents that are read from them mean anything.

They mirror the nesting of regions, but exist also while a rule is only inferred and makes no IR.
"""

from contextvars import ContextVar, Token
from dataclasses import dataclass
from typing import Any, Self


class Scope:
    """The inside of one op: its regions, or its decomposition.

    A value belongs to the scope that was entered when it was made. `value in scope` holds for the
    values of inner scopes too.
    """

    def __init__(self) -> None:
        self.parent = _CURRENT.get(None)  # `None` stands for the outermost scope.
        self._tokens: list[Token[Scope]] = []

    def __enter__(self) -> Self:
        self._tokens.append(_CURRENT.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        _CURRENT.reset(self._tokens.pop())

    def encloses(self, other: "Scope | None") -> bool:
        """Whether this is `other`, or an ancestor of it."""
        while other is not None and other is not self:
            other = other.parent
        return other is self or self is _OUTERMOST

    def __contains__(self, value: Any) -> bool:
        return self.encloses(value.scope)


@dataclass(frozen=True)
class HiddenFrom:
    """Contains the values that `scope` cannot see: all but its own and those of its ancestors."""

    scope: Scope

    def __contains__(self, value: Any) -> bool:
        return not value.scope.encloses(self.scope)


_CURRENT: ContextVar[Scope] = ContextVar("scope")
_OUTERMOST = Scope()


def current_scope() -> Scope:
    return _CURRENT.get(_OUTERMOST)
