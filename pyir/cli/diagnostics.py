"""`--verify-diagnostics`: comments in the IR say which error to expect, as they do for MLIR."""

import re
from dataclasses import dataclass

from pyir.errors import Error

_COMMENT = re.compile(r"expected-error(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}")


@dataclass(frozen=True)
class _Expectation:
    written_at: int
    line: int | None
    pattern: str


def verify(text: str, name: str, error: Error | None) -> None:
    """Raise unless `error` is just what the comments in `text` expect."""
    unmet = _expectations(text)
    if error is not None:
        place = re.search(r":(\d+):\d+[):]", str(error))
        line = int(place[1]) if place else None
        met = [x for x in unmet if x.line == line and re.search(x.pattern, str(error))]
        if not met:
            raise Error(f"unexpected error: {error}")
        unmet.remove(met[0])
    if unmet:
        raise Error(f"{name}:{unmet[0].written_at}: the expected error was not produced")


def _expectations(text: str) -> list[_Expectation]:
    matches = {n: _COMMENT.search(line) for n, line in enumerate(text.split("\n"), 1)}
    found = []
    for number, match in matches.items():
        if match:
            is_regex, where, message = match.groups()
            line = None if where == "unknown" else number
            if where in ("above", "below"):
                while line is not None and matches.get(line):
                    line += 1 if where == "below" else -1
            elif where and line:
                line += int(where)
            # With -re, the parts in double braces are regular expressions.
            parts = re.split(r"\{\{(.*?)\}\}", message) if is_regex else [message]
            pattern = "".join(f"(?:{x})" if i % 2 else re.escape(x) for i, x in enumerate(parts))
            try:
                found.append(_Expectation(number, line, re.compile(pattern).pattern))
            except re.error as problem:
                raise Error(f"line {number}: not a regular expression: {problem}") from None
    return found
