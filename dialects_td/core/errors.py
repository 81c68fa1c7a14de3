"""Errors in a program. The `pyir` package turns them into its public ones."""

from typing import Any

CANNOT_TEST = (
    "Python's if, while, and, or and not cannot test a traced value, which is known only"
    " at run time; write pd.cond(c, f, g), pd.while_loop(c, f, x) or pd.where(c, x, y),"
    " and combine conditions with &, | and ~"
)


class IRError(Exception):
    """The program is ill-formed. `place` names the op at fault, once that is known."""

    def __init__(self, reason: str, place: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place
        self.operation: Any = None

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason


class Unsupported(IRError):
    """The program is valid, but needs something that is not implemented."""
