"""MLIR's notation for a list of passes: `builtin.module(vjp{wrt=x,w}, cse)`."""

import inspect
import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from pyir.errors import ArgumentError

Step = tuple[str, dict[str, str]]

_TOKEN = re.compile(
    r"\s*(?:(?P<anchor>(?:builtin\.module|func\.func|any)\s*\()|(?P<end>\))|,"
    r"|(?P<name>[\w-]+)(?:\{(?P<options>(?:\"[^\"]*\"|[^\"{}])*)\})?)\s*"
)


def parse(text: str) -> Iterator[Step]:
    """A program is one function, so the anchors only group."""
    position = depth = 0
    while position < len(text) and depth >= 0 and (token := _TOKEN.match(text, position)):
        depth += bool(token["anchor"]) - bool(token["end"])
        if token["name"]:
            words = shlex.split((token["options"] or "").replace("'", "\\'"))
            yield token["name"], {k: v for k, _, v in (word.partition("=") for word in words)}
        position = token.end()
    if position < len(text) or depth:
        raise ArgumentError(f"the pipeline {text!r} is malformed at column {position + 1}")


def arguments_for(name: str, run: Callable[..., Any], options: dict[str, str]) -> dict[str, Any]:
    """A pass's options are its parameters after the first, and are read by their annotations."""
    _, *parameters = inspect.signature(run, follow_wrapped=False).parameters.values()
    known = {x.name.replace("_", "-"): x for x in parameters}
    found = {}
    for key, text in options.items():
        if key not in known or (read := _reader(known[key])) is None:
            listed = ", ".join(key for key, x in known.items() if _reader(x)) or "none"
            raise ArgumentError(f"the pass {name} has no option {key!r}; it has {listed}")
        try:
            found[known[key].name] = read(text)
        except (ValueError, KeyError):
            raise ArgumentError(f"the option {key} of {name} cannot be {text!r}") from None
    return found


def _reader(parameter: inspect.Parameter) -> Callable[[str], Any] | None:
    is_bare = parameter.annotation is parameter.empty
    kind = type(parameter.default) if is_bare else parameter.annotation
    if re.search(r"(Sequence|Iterable|list)\[str\]", str(kind)):
        return lambda text: text.split(",")
    if kind is bool:
        return {"": True, "true": True, "1": True, "false": False, "0": False}.__getitem__
    return kind if kind in (int, float) else str if isinstance(parameter.default, str) else None
