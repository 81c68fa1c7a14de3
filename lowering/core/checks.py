"""The messages of run-time checks, and how their numbers reach the runtime."""

from collections.abc import Sequence

from iree.compiler import ir

from pyir.dialects_td.core import structure
from pyir.lowering.core import structured
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import Message

CHECKS = ("cf.assert", structured.CHECK)


def message_of(check: ir.Operation) -> list[str | Scalar]:
    if check.name != structured.CHECK:
        return [check.attributes["msg"].value]
    first, *texts = (text.value for text in check.attributes["texts"])
    numbers = map(Scalar, list(check.operands)[1:])
    return [first, *(part for pair in zip(numbers, texts, strict=True) for part in pair)]


def no_item(position: Scalar, length: int | Scalar) -> list[str | int | Scalar]:
    return ["the array index is out of range: no item ", position, " among ", length]


def as_assertion(condition: Scalar, message: Message) -> None:
    """For tools other than pyir, in which the numbers read `?`."""
    structured.check(condition, "?".join(structured.split_message(message)[0]))


def drop_numbers(module: ir.Module) -> None:
    """Make every check a `cf.assert`."""
    for check in [op for op in structure.walk(module.body) if op.name == structured.CHECK]:
        if not structured.constant_of(condition := check.operands[0]):
            with ir.InsertionPoint(check), check.location:
                as_assertion(Scalar(condition), message_of(check))
        check.erase()


class Messages:
    """The table in which the runtime looks a failure up: for each, the texts around its numbers."""

    def __init__(self) -> None:
        self._statuses: dict[tuple[str, ...], int] = {}

    def status(self, texts: Sequence[str]) -> int:
        """One more than the place in the table."""
        return self._statuses.setdefault(tuple(texts), len(self._statuses) + 1)

    def describe(self) -> list[list[str]]:
        return list(map(list, self._statuses))
