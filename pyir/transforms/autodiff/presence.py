"""Whether a value has a cotangent. As in eager mode, that may depend on the path that a run took.

A cotangent that is absent holds zeros, so it can be summed like any other. But it must not reach a
Vjp rule, which would multiply it by forward values that may be infinite or NaN.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from iree.compiler import ir

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.values import Tensor, scalar


@dataclass(frozen=True)
class Flag:
    """A bool that `holds` if any of its `sources` does."""

    holds: Tensor = field(compare=False)
    sources: frozenset[ir.Value]


Presence: TypeAlias = bool | Flag


def flag_of(holds: Tensor) -> Flag:
    return Flag(holds, frozenset([holds.ir]))


def as_bool(presence: Presence) -> Tensor:
    return presence.holds if isinstance(presence, Flag) else scalar(presence, dtypes.BOOL)


def implies(a: Presence, b: Presence) -> bool:
    if isinstance(a, Flag) and isinstance(b, Flag):
        return a.sources <= b.sources
    return a is False or b is True


def either(a: Presence, b: Presence) -> Presence:
    if implies(b, a):
        return a
    if implies(a, b):
        return b
    assert isinstance(a, Flag) and isinstance(b, Flag)
    return Flag(a.holds | b.holds, a.sources | b.sources)


def add_up_to(parts: list[Presence], whole: Flag) -> bool:
    """Whether `either` would make `whole` of the parts."""
    flags = [part.sources for part in parts if isinstance(part, Flag)]
    return True not in parts and frozenset().union(*flags) == whole.sources
