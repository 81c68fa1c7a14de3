"""Finds the facts about the carries of loops that hold on every trip.

A loop starts from the facts about its inits, and its body is visited again when one of them proves
wrong. If each loop did that alone, the work would double with every level of nesting. So an inner
loop only notes what it has learnt, and the outermost one visits the whole nest again.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from pyir.dialects_td.core import extents, values
from pyir.dialects_td.core.extents import Extent
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.values import Array, Hidden, PartialShape, Tensor, Value

# A body such as `lambda x: x[None]` would change the type of a number for ever.
_MOST_REVISIONS = 4

Trip = Callable[[list[Value]], Sequence[Value]]


class FixedPoint(NamedTuple):
    starts: list[Value]  # The types of the inits, once numbers have taken theirs.
    results: list[Value]


@dataclass
class _Loop:
    """What has been learnt about one loop."""

    # The position and the axis of each extent that some trip changes.
    changing: set[tuple[int, int]] = field(default_factory=set)
    # By position, the type that the body gives to a number or to an empty array.
    types: dict[int, Value] = field(default_factory=dict)
    revisions: Counter[int] = field(default_factory=Counter)
    must_relearn: bool = False

    def starts(self, inits: Sequence[Value]) -> list[Value]:
        return [self.types.get(i, x) if _is_untyped(x) else x for i, x in enumerate(inits)]

    def carries(self, inits: Sequence[Value], scope: Scope) -> list[Value]:
        carries: list[Value] = []
        for i, start in enumerate(self.starts(inits)):
            shape = [None if (i, a) in self.changing else n for a, n in enumerate(_shape(start))]
            carries.append(_with_shape(start, shape).join(start, scope))
        return carries

    def forget_types(self) -> None:
        self.types.clear()
        self.revisions.clear()


@dataclass
class _Visit:
    """One visit to the body of a loop. It is stale if it rests on a fact that proved wrong."""

    key: Hashable
    scope: Scope
    is_stale: bool
    inner: Counter[Hashable] = field(default_factory=Counter)


class Nest:
    def __init__(self) -> None:
        self._loops: dict[Hashable, _Loop] = {}
        self._visits: list[_Visit] = []

    def fixed_point(self, site: Hashable, inits: Sequence[Value], trip: Trip) -> FixedPoint:
        """Call `trip`, which maps carries to the next ones, until the facts about them hold.

        `site` tells a loop from its neighbours. The answer for an inner loop may be provisional.
        """
        if self._visits:
            outer = self._visits[-1]
            outer.inner[site] += 1
            site = outer.key, site, outer.inner[site]
        else:
            self._loops.clear()
        loop, scope = self._loops.setdefault(site, _Loop()), Scope()
        while True:
            self._visits.append(_Visit(site, scope, is_stale=loop.must_relearn))
            loop.must_relearn = False
            try:
                found = self._visit(loop, inits, trip)
                if not self._must_repeat():
                    return found
            except Exception:
                if not self._must_repeat():
                    raise
            finally:
                self._visits.pop()
            for inner in self._loops.values():
                if not all(_holds_outside(x, scope) for x in inner.types.values()):
                    inner.forget_types()
                    inner.must_relearn = True

    def _must_repeat(self) -> bool:
        *outer, own = self._visits
        return own.is_stale and not any(visit.is_stale for visit in outer)

    def _visit(self, loop: _Loop, inits: Sequence[Value], trip: Trip) -> FixedPoint:
        scope = self._visits[-1].scope
        with scope:
            following = trip(loop.carries(inits, scope))
        self._learn_types(loop, inits, following)
        starts = loop.starts(inits)
        results = merge(loop.carries(inits, scope), following, scope)
        self._learn_extents(loop, starts, following)
        return FixedPoint(starts, results)

    def _learn_types(self, loop: _Loop, inits: Sequence[Value], following: Sequence[Value]) -> None:
        scope = self._visits[-1].scope
        for i, start in enumerate(loop.starts(inits)):
            if not _is_untyped(inits[i]) or loop.revisions[i] == _MOST_REVISIONS:
                continue
            if (typed := _typed(inits[i], start, following[i], scope)) is not None:
                loop.types[i] = typed
                loop.revisions[i] += 1
                # A visit makes new values, so a loop cannot keep extents that read its own.
                next(x for x in self._visits if _holds_outside(typed, x.scope)).is_stale = True

    def _learn_extents(
        self, loop: _Loop, starts: Sequence[Value], following: Sequence[Value]
    ) -> None:
        changing = {
            (i, axis)
            for i, (start, value) in enumerate(zip(starts, following, strict=True))
            if not (isinstance(value, Array) and value.is_empty)
            for axis, (old, new) in enumerate(zip(_shape(start), _shape(value), strict=True))
            if old is not None and (new is None or not extents.provably(old == new))
        }
        if changing - loop.changing:
            loop.changing |= changing
            self._visits[0].is_stale = True
            _, *later = dropwhile(lambda other: other is not loop, self._loops.values())
            for other in later:  # Their types may have the extent as it was.
                other.forget_types()


def merge(first: Sequence[Value], second: Sequence[Value], hidden: Hidden) -> list[Value]:
    """Values that may be those of either path."""
    merged = []
    for i, (a, b) in enumerate(zip(first, second, strict=True)):
        try:
            merged.append(a.join(b, hidden))
        except values.Mismatch as mismatch:
            mismatch.position = i
            raise
    return merged


def _is_untyped(x: Value) -> bool:
    return x.is_empty if isinstance(x, Array) else isinstance(x, Tensor) and x.is_weak


def _typed(init: Value, start: Value, following: Value, scope: Scope) -> Value | None:
    """The type that `following` gives to `init`, if that is not yet the type of `start`."""
    if isinstance(start, Array) and isinstance(following, Array):
        return following.copy(scope) if start.is_empty and not following.is_empty else None
    if not (isinstance(start, Tensor) and isinstance(following, Tensor)):
        return None
    if start.is_float and not following.is_float:
        return None
    if start.is_complex and not following.is_complex:
        return None
    shape = start.shape
    if not _shape(init) and following.rank >= start.rank:
        # An extent that only the body knows starts as 1, which broadcasts like the number.
        known = [1 if values.reads_any(n, scope) else n for n in following.shape]
        padded = (1,) * (following.rank - start.rank) + shape
        pairs = zip(padded, known, strict=True)
        shape = tuple(new if extents.provably(old == 1) else old for old, new in pairs)
    typed = Tensor(following.dtype, shape)
    typed.is_weak = following.is_weak
    is_same = (typed.dtype, typed.is_weak) == (start.dtype, start.is_weak)
    return None if is_same and extents.provably_same(shape, start.shape) else typed


def _shape(x: Value) -> PartialShape:
    return x.item_shape if isinstance(x, Array) else x.shape if isinstance(x, Tensor) else ()


def _with_shape(x: Value, shape: Sequence[Extent | None]) -> Value:
    if isinstance(x, Tensor):
        changed = Tensor(x.dtype, shape)
        changed.is_weak = x.is_weak
        return changed
    return Array(x.dtype, tuple(shape), x.is_empty) if isinstance(x, Array) else x


def _holds_outside(x: Value, scope: Scope) -> bool:
    return not any(values.reads_any(extent, scope) for extent in _shape(x))
