"""Symbolic integers: the extents of tensors, and the contents of small integer tensors.

An extent is an `int` or a polynomial over atoms, kept in a normal form so that `==` means "proven
equal". A predicate, such as `a < b` or `equal(a, b)`, is an extent whose value is 0 or 1.
"""

from __future__ import annotations

import itertools
import math
import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, MutableMapping
from functools import cached_property, reduce
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from dialects_td.errors import Unsupported

Bounds: TypeAlias = tuple[float, float]
Monomial: TypeAlias = "tuple[Atom, ...]"
Kind: TypeAlias = Literal["floor_divide", "maximum", "minimum", "nonnegative", "zero", "broadcast"]
T = TypeVar("T")

UNBOUNDED: Bounds = (-math.inf, math.inf)
NONNEGATIVE: Bounds = (0, math.inf)

_serials = itertools.count()


class Atom:
    """An integer that is not a sum or a product. Atoms are compared by identity."""

    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        self.serial = next(_serials)

    def __lt__(self, other: Atom) -> bool:
        return self.serial < other.serial

    @property
    def extent(self) -> Symbolic:
        return Symbolic({(self,): 1})


class Leaf(Atom):
    """An integer that is read from `source` at run time."""

    def __init__(self, source: Any, bounds: Bounds = UNBOUNDED) -> None:
        super().__init__(bounds)
        self.source = source


class Application(Atom):
    """A function that polynomials cannot express, applied to extents."""

    def __init__(self, kind: Kind, operands: Shape, bounds: Bounds) -> None:
        super().__init__(bounds)
        self.kind = kind
        self.operands = operands
        self.leaves = frozenset().union(*map(leaves, operands))
        self.depth: int = 1 + max(map(depth, operands))


_applications: WeakValueDictionary[tuple[Kind, Shape], Application] = WeakValueDictionary()


def _apply(kind: Kind, operands: Shape, bounds: Bounds) -> Symbolic:
    atom = _applications.get((kind, operands))
    if atom is None:
        atom = _applications[kind, operands] = Application(kind, operands, bounds)
    return atom.extent


class Symbolic:
    """A polynomial that is not constant, as a coefficient for each monomial."""

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self._hash = hash(frozenset(terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbolic) and self.terms == other.terms

    def __repr__(self) -> str:
        return "?"

    def __bool__(self) -> bool:
        raise Unsupported("a value that is known only at run time is needed at compile time")

    __index__ = __bool__

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(atom for monomial in self.terms for atom in monomial)

    @cached_property
    def bounds(self) -> Bounds:
        terms = [
            reduce(_product_bounds, [(factor, factor), *(atom.bounds for atom in monomial)])
            for monomial, factor in self.terms.items()
        ]
        return sum(low for low, _ in terms), sum(high for _, high in terms)

    def __add__(self, other: Extent) -> Extent:
        if not isinstance(other, int | Symbolic):
            return NotImplemented
        return _polynomial([*self.terms.items(), *terms(other).items()])

    def __mul__(self, other: Extent) -> Extent:
        if not isinstance(other, int | Symbolic):
            return NotImplemented
        pairs = itertools.product(self.terms.items(), terms(other).items())
        return _polynomial((tuple(sorted(m + n)), a * b) for (m, a), (n, b) in pairs)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Extent:
        return self * -1

    def __sub__(self, other: Extent) -> Extent:
        return self + -other

    def __rsub__(self, other: Extent) -> Extent:
        return -self + other

    def __floordiv__(self, other: Extent) -> Extent:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Extent) -> Extent:
        return _floor_divide(other, self)

    def __mod__(self, other: Extent) -> Extent:
        return self - self // other * other

    def __rmod__(self, other: Extent) -> Extent:
        return other - other // self * self

    def __ge__(self, other: Extent) -> Extent:
        return _nonnegative(self - other)

    def __gt__(self, other: Extent) -> Extent:
        return _nonnegative(self - other - 1)

    def __le__(self, other: Extent) -> Extent:
        return _nonnegative(other - self)

    def __lt__(self, other: Extent) -> Extent:
        return _nonnegative(other - self - 1)


Extent: TypeAlias = int | Symbolic
Shape: TypeAlias = tuple[Extent, ...]


def terms(extent: Extent) -> dict[Monomial, int]:
    return extent.terms if isinstance(extent, Symbolic) else {(): int(extent)}


def bounds(extent: Extent) -> Bounds:
    return extent.bounds if isinstance(extent, Symbolic) else (extent, extent)


def leaves(extent: Extent) -> frozenset[Leaf]:
    found: set[Leaf] = set()
    for atom in extent.atoms if isinstance(extent, Symbolic) else ():
        found |= atom.leaves if isinstance(atom, Application) else {atom}  # type: ignore[arg-type]
    return frozenset(found)


def depth(extent: Extent) -> int:
    """How deeply applications nest."""
    atoms = extent.atoms if isinstance(extent, Symbolic) else ()
    return max((atom.depth for atom in atoms if isinstance(atom, Application)), default=0)


def as_atom(extent: Extent) -> Atom | None:
    match list(terms(extent).items()):
        case [((atom,), 1)]:
            return atom
    return None


def _polynomial(items: Iterable[tuple[Monomial, int]]) -> Extent:
    total: dict[Monomial, int] = {}
    for monomial, factor in items:
        total[monomial] = total.get(monomial, 0) + factor
    total = {monomial: factor for monomial, factor in total.items() if factor}
    return Symbolic(total) if any(total) else total.get((), 0)


def _product_bounds(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


def _floor_divide(a: Extent, b: Extent) -> Extent:
    """Division by a run-time extent below 1 divides by 1, so that it can never trap."""
    if isinstance(b, Symbolic):
        whole = [(left, k) for m, k in terms(a).items() if (left := _cancel(m, k, b)) is not None]
        if len(whole) == len(terms(a)):
            (factor,) = b.terms.values()
            return _polynomial((monomial, k // factor) for monomial, k in whole)
        span = NONNEGATIVE if bounds(a)[0] >= 0 else UNBOUNDED
        return _apply("floor_divide", (a, maximum(b, 1)), span)
    if b < 0:
        return -a // -b
    quotient = _polynomial((m, k // b) for m, k in terms(a).items() if not m or k % b == 0)
    rest = a - quotient * b
    low, high = (end // b if math.isfinite(end) else end for end in bounds(rest))
    if low == high:
        return quotient + int(low)
    offset = terms(rest).get((), 0)
    inner = as_atom(rest - offset)
    if isinstance(inner, Application) and inner.kind == "floor_divide":
        dividend, divisor = inner.operands
        if isinstance(divisor, int):
            return quotient + (dividend + offset * divisor) // (divisor * b)
    return quotient + _apply("floor_divide", (rest, b), (low, high))


def _cancel(monomial: Monomial, factor: int, divisor: Symbolic) -> Monomial | None:
    """The atoms that remain when `divisor` is one term that divides the given one."""
    (atoms, k), *others = divisor.terms.items()
    if others or factor % k or Counter(atoms) - Counter(monomial):
        return None
    return tuple((Counter(monomial) - Counter(atoms)).elements())


def _nonnegative(a: Extent) -> Extent:
    low, high = bounds(a)
    return int(low >= 0) if low >= 0 or high < 0 else _apply("nonnegative", (a,), (0, 1))


def equal(a: Extent, b: Extent) -> Extent:
    difference = a - b
    low, high = bounds(difference)
    if low == high or low > 0 or high < 0:
        return int(low == 0)
    leading = terms(difference)[max(terms(difference))]
    return _apply("zero", (difference if leading > 0 else -difference,), (0, 1))


def _ordered(extents: Iterable[Extent]) -> Shape:
    return tuple(sorted(extents, key=lambda extent: sorted(terms(extent).items())))


def maximum(a: Extent, b: Extent) -> Extent:
    low, high = bounds(a - b)
    if low >= 0 or high <= 0:
        return a if low >= 0 else b
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return _apply("maximum", _ordered([a, b]), (max(lows), max(highs)))


def minimum(a: Extent, b: Extent) -> Extent:
    low, high = bounds(a - b)
    if low >= 0 or high <= 0:
        return b if low >= 0 else a
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return _apply("minimum", _ordered([a, b]), (min(lows), min(highs)))


def clamp(a: Extent, low: Extent, high: Extent) -> Extent:
    return maximum(minimum(a, high), low)


def select(condition: Extent, if_true: Extent, if_false: Extent) -> Extent:
    return if_false + condition * (if_true - if_false)


def all_of(*conditions: Extent) -> Extent:
    return reduce(minimum, [1, *conditions])


def any_of(*conditions: Extent) -> Extent:
    return reduce(maximum, [0, *conditions])


def ceil_divide(a: Extent, b: Extent) -> Extent:
    return (a + b - 1) // b


def product(extents: Iterable[Extent]) -> Extent:
    return reduce(operator.mul, [1, *extents])


def matching_prefixes(old: Shape, new: Shape, least: int = 0) -> tuple[int, int]:
    """The shortest runs of axes, at the start of each, that hold equally many elements.

    That of `old` has `least` axes or more.
    """
    for b in range(1, len(new) + 1):
        for a in range(least, len(old) + 1):
            if product(old[:a]) == product(new[:b]):
                return a, b
    return len(old), len(new)


def broadcast(a: Extent, b: Extent) -> Extent:
    """The extent to which `a` and `b` broadcast, given that they do."""
    if a == 1 or b == 1:
        return b if a == 1 else a
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    members: set[Extent] = set()
    for extent in (a, b):
        atom = as_atom(extent)
        is_nested = isinstance(atom, Application) and atom.kind == "broadcast"
        members.update(atom.operands if is_nested else [extent])  # type: ignore[union-attr]
    return a if len(members) == 1 else _apply("broadcast", _ordered(members), NONNEGATIVE)


class Evaluator(ABC, Generic[T]):
    """Computes extents with some kind of run-time integer, each extent once."""

    def __init__(self) -> None:
        self._known: MutableMapping[Extent | Atom, T] = {}

    @abstractmethod
    def constant(self, number: int) -> T: ...

    @abstractmethod
    def leaf(self, leaf: Leaf) -> T: ...

    @abstractmethod
    def binary(self, kind: str, a: T, b: T) -> T:
        """`kind` is broadcast, or the name of a `pd` op. Comparisons give 0 or 1."""

    def __call__(self, extent: Extent) -> T:
        if extent not in self._known:
            is_constant = isinstance(extent, int)
            self._known[extent] = self.constant(int(extent)) if is_constant else self._sum(extent)
        return self._known[extent]

    def _sum(self, extent: Extent) -> T:
        items = sorted(terms(extent).items(), key=lambda item: (not item[0], item[0]))
        if len(items) > 1:
            return self._combine("add", [self(_polynomial([item])) for item in items])
        ((monomial, factor),) = items
        factors = [self._atom(atom) for atom in monomial]
        return self._combine("multiply", factors if factor == 1 else [*factors, self(factor)])

    def _combine(self, kind: str, values: list[T]) -> T:
        return reduce(lambda a, b: self.binary(kind, a, b), values)

    def _atom(self, atom: Atom) -> T:
        if atom not in self._known:
            self._known[atom] = self.leaf(atom) if isinstance(atom, Leaf) else self.apply(atom)  # type: ignore[arg-type]
        return self._known[atom]

    def apply(self, atom: Application) -> T:
        first = atom.operands[0]
        match atom.kind:
            case "nonnegative":
                return self.binary("greater_equal", self(first), self(0))
            case "zero":
                return self.binary("equal", self(first), self(0))
        return self._combine(atom.kind, [self(operand) for operand in atom.operands])
