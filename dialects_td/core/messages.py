"""The messages of checks: text, with extents whose values only a call may know."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pyir.dialects_td.core.extents import Extent, Shape, Symbolic

Part: TypeAlias = str | Extent | Shape
# Texts and run-time integers in turn, with a text at either end.
Message: TypeAlias = tuple[str | Symbolic, ...]


def compose(*parts: Part) -> Message:
    """Join texts, extents and shapes."""
    message: list[str | Symbolic] = [""]
    for piece in _pieces(parts):
        if isinstance(piece, Symbolic):
            message += [piece, ""]
        else:
            message[-1] = f"{message[-1]}{piece}"
    return tuple(message)


def listed(*parts: Part, separator: str = " and ") -> tuple[Part, ...]:
    return tuple(x for part in parts for x in (separator, part))[1:]


def as_text(*parts: Part) -> str:
    """The message at compile time, when an open extent reads `?`."""
    return "".join(map(str, compose(*parts)))


def blanks(message: Message) -> list[int]:
    """Where each run-time integer stands in the text. A `?` elsewhere is only text."""
    return [len(as_text(*message[:i])) for i in range(1, len(message), 2)]


def fill_in(text: str, places: Sequence[int], numbers: Sequence[Extent]) -> list[Part]:
    """Undo `as_text`, given the `blanks`."""
    parts: list[Part] = []
    start = 0
    for place, number in zip(places, numbers, strict=True):
        parts += [text[start:place], number]
        start = place + 1
    return [*parts, text[start:]]


def _pieces(parts: tuple[Part, ...]) -> Iterator[str | Extent]:
    for part in parts:
        if isinstance(part, tuple):
            yield from _pieces(("[", *listed(*part, separator=", "), "]"))
        else:
            yield part
