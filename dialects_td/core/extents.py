"""Symbolic integers: the extents of tensors, and the contents of small integer tensors.

An extent is an `int` or a polynomial over atoms, in a normal form. A comparison, such as `a < b` or
`a == b`, gives a *predicate*: an extent whose value is 0 or 1, which only run time may know. A rule
that must decide at once asks whether it holds `provably`, or `possibly`.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from typing import Any, Literal, TypeAlias

import numpy as np

from pyir.dialects_td.core.current import is_tracing
from pyir.dialects_td.core.dialect import build
from pyir.dialects_td.core.errors import CANNOT_TEST, IRError, Unsupported

Bounds: TypeAlias = tuple[float, float]
Monomial: TypeAlias = "tuple[Atom, ...]"
Kind: TypeAlias = Literal[
    "floor_divide",
    "maximum",
    "minimum",
    "broadcast",
    "nonnegative",
    "zero",
    "less_than",
    "group",
    "opaque",
]

UNBOUNDED: Bounds = (-math.inf, math.inf)
NONNEGATIVE: Bounds = (0, math.inf)

# Longer factors stay in brackets, or a chain of products would grow exponentially.
_LONGEST_PRODUCT = 256

_serials = itertools.count()


class Atom:
    """An integer that is not a sum or a product. Atoms are compared by identity."""

    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        self.serial = next(_serials)
        self.is_predicate = False
        # What is made of atoms is made once, and kept by the youngest, so that it dies with them.
        self.polynomials: dict[frozenset[tuple[Monomial, int]], Symbolic] = {}
        self.applications: dict[tuple[Kind, Shape], Application] = {}
        self.extent = _interned({(self,): 1})

    def __lt__(self, other: Atom) -> bool:
        return self.serial < other.serial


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
        is_logic = kind in ("maximum", "minimum") and all(map(is_predicate, operands))
        self.is_predicate = is_logic or kind in ("nonnegative", "zero", "less_than")


def _interned(terms: dict[Monomial, int]) -> Symbolic:
    key = frozenset(terms.items())
    table = max(monomial[-1] for monomial in terms if monomial).polynomials
    if key not in table:
        table[key] = Symbolic(terms)
    return table[key]


def _apply(kind: Kind, operands: Shape, bounds: Bounds) -> Symbolic:
    key, table = (kind, operands), max(atom for x in operands for atom in atoms(x)).applications
    if key not in table:
        table[key] = Application(kind, operands, bounds)
    return table[key].extent


def _operator(
    on_extents: Callable[[Extent, Extent], Extent], op: str, reflected: bool = False
) -> Callable[[Symbolic, Extent], Extent]:
    """An operator of `Symbolic`. With a float or an array it builds the op of that name."""

    def method(self: Symbolic, other: Any) -> Any:
        if isinstance(other, int | Symbolic):
            return on_extents(other, self) if reflected else on_extents(self, other)
        if isinstance(other, np.integer):
            return method(self, int(other))
        if isinstance(other, float | np.generic | np.ndarray):
            return build(f"pd.{op}", *((other, self) if reflected else (self, other)))
        return NotImplemented

    return method


def _cached(function: Callable[[Extent, Extent], Extent]) -> Callable[[Extent, Extent], Extent]:
    """Rules ask the same again and again. The answer is kept by an operand, and dies with it."""

    def cached(a: Extent, b: Extent) -> Extent:
        holder = a if isinstance(a, Symbolic) else b
        if not isinstance(holder, Symbolic):
            return function(a, b)
        key = function, a, b, type(a), type(b)  # True is a predicate, and 1 is not.
        if (answer := holder.answers.get(key)) is None:
            answer = holder.answers[key] = function(a, b)
        return answer

    return cached


@_cached
def _add(a: Extent, b: Extent) -> Extent:
    return polynomial([*terms(a).items(), *terms(b).items()])


@_cached
def _subtract(a: Extent, b: Extent) -> Extent:
    return polynomial([*terms(a).items(), *((m, -k) for m, k in terms(b).items())])


@_cached
def _multiply(a: Extent, b: Extent) -> Extent:
    if _length(a) * _length(b) > _LONGEST_PRODUCT:
        a, b = (_apply("group", (x,), bounds(x)) if _length(x) > 1 else x for x in (a, b))
    pairs = itertools.product(terms(a).items(), terms(b).items())
    return polynomial((tuple(sorted(m + n)), j * k) for (m, j), (n, k) in pairs)


def _length(extent: Extent) -> int:
    return sum(map(len, terms(extent)))


def _quotient(a: Extent, b: Extent) -> Extent:
    """A user's divisor may be negative, or 0, which is an error. A rule's is neither."""
    if bounds(b)[0] < 1 and isinstance(b, Symbolic) and is_tracing():
        return build("pd.floor_divide", a, b).extent
    return _floor_divide(a, b)


def _remainder(a: Extent, b: Extent) -> Extent:
    return a - _quotient(a, b) * b


def _logic(
    combine: Callable[[Extent, Extent], Extent], op: str
) -> Callable[[Symbolic, Extent], Extent]:
    def on_extents(a: Extent, b: Extent) -> Extent:
        if not (is_predicate(a) and is_predicate(b)):
            return build(f"pd.{op}", a, b).extent
        return combine(a, b)

    return _operator(on_extents, op)


class Symbolic:
    """A polynomial that is not constant, as a coefficient for each monomial.

    Equal polynomials are one object, so a dict finds them without `==`.
    """

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self.answers: dict[object, Extent] = {}

    def __repr__(self) -> str:
        return "?"

    def __bool__(self) -> bool:
        if is_tracing():
            raise IRError(CANNOT_TEST)
        return bool(self.__index__())

    def __index__(self) -> int:
        raise Unsupported("a value that is known only at run time is needed at compile time")

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(atom for monomial in self.terms for atom in monomial)

    @cached_property
    def leaves(self) -> frozenset[Leaf]:
        found: set[Leaf] = set()
        for atom in self.atoms:
            found |= atom.leaves if isinstance(atom, Application) else {atom}  # type: ignore[arg-type]
        return frozenset(found)

    @cached_property
    def bounds(self) -> Bounds:
        terms = [
            reduce(_product_bounds, [(factor, factor), *(atom.bounds for atom in monomial)])
            for monomial, factor in self.terms.items()
        ]
        return sum(low for low, _ in terms), sum(high for _, high in terms)

    __hash__ = object.__hash__
    __array_ufunc__ = None  # NumPy then leaves `array + extent` to the operators below.

    __add__ = __radd__ = _operator(_add, "add")
    __mul__ = __rmul__ = _operator(_multiply, "multiply")
    __sub__ = _operator(_subtract, "subtract")
    __rsub__ = _operator(_subtract, "subtract", reflected=True)
    __floordiv__ = _operator(_quotient, "floor_divide")
    __rfloordiv__ = _operator(_quotient, "floor_divide", reflected=True)
    __mod__ = _operator(_remainder, "remainder")
    __rmod__ = _operator(_remainder, "remainder", reflected=True)

    __eq__ = _operator(lambda a, b: equal(a, b), "equal")  # type: ignore[assignment]
    __ne__ = _operator(lambda a, b: equal(equal(a, b), 0), "not_equal")  # type: ignore[assignment]
    __ge__ = _operator(lambda a, b: _nonnegative(a - b), "greater_equal")
    __gt__ = _operator(lambda a, b: _nonnegative(a - b - 1), "greater_than")
    __le__ = _operator(lambda a, b: _nonnegative(b - a), "less_equal")
    __lt__ = _operator(lambda a, b: _nonnegative(b - a - 1), "less_than")

    __and__ = __rand__ = _logic(lambda a, b: minimum(a, b), "bitwise_and")
    __or__ = __ror__ = _logic(lambda a, b: maximum(a, b), "bitwise_or")
    __xor__ = __rxor__ = _logic(lambda a, b: a != b, "bitwise_xor")

    def __invert__(self) -> Extent:
        return equal(self, 0) if is_predicate(self) else -self - 1

    def __neg__(self) -> Extent:
        return self * -1

    def __pos__(self) -> Extent:
        return self

    def __divmod__(self, other: Extent) -> tuple[Extent, Extent]:
        return self // other, self % other

    def __rdivmod__(self, other: Extent) -> tuple[Extent, Extent]:
        return other // self, other % self

    def __rpow__(self, base: Any) -> Any:
        return build("pd.elementwise_pow", base, self)

    def __abs__(self) -> Extent:
        return maximum(self, -self)

    def __truediv__(self, other: Any) -> Any:
        return build("pd.multiply", self, 1.0) / other

    def __rtruediv__(self, other: Any) -> Any:
        return other / build("pd.multiply", self, 1.0)

    def __pow__(self, power: Any) -> Any:
        is_product = isinstance(power, int) and power >= 0
        return product([self] * power) if is_product else build("pd.multiply", self, 1.0) ** power


Extent: TypeAlias = int | Symbolic
Shape: TypeAlias = tuple[Extent, ...]


def provably(predicate: Extent) -> bool:
    """Whether `predicate` is known at compile time to hold."""
    return not isinstance(predicate, Symbolic) and bool(predicate)


def possibly(predicate: Extent) -> bool:
    """Whether `predicate` may hold at run time."""
    return isinstance(predicate, Symbolic) or bool(predicate)


def provably_same(a: Any, b: Any) -> bool:
    """Whether two extents, or two shapes, are known to be equal."""
    if a is b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(provably_same, a, b))
    return a is b if isinstance(a, Symbolic) or isinstance(b, Symbolic) else a == b


def provably_in(extent: Extent, choices: Iterable[Extent]) -> bool:
    return any(provably_same(extent, choice) for choice in choices)


def is_predicate(extent: Extent) -> bool:
    """Whether it is a truth value, and not a number that happens to be 0 or 1."""
    return isinstance(extent, bool) or ((atom := as_atom(extent)) is not None and atom.is_predicate)


def terms(extent: Extent) -> dict[Monomial, int]:
    return extent.terms if isinstance(extent, Symbolic) else {(): int(extent)}


def bounds(extent: Extent) -> Bounds:
    return extent.bounds if isinstance(extent, Symbolic) else (extent, extent)


def atoms(extent: Extent) -> frozenset[Atom]:
    return extent.atoms if isinstance(extent, Symbolic) else frozenset()


def leaves(extent: Extent) -> frozenset[Leaf]:
    return extent.leaves if isinstance(extent, Symbolic) else frozenset()


def depth(extent: Extent) -> int:
    """How deeply applications nest."""
    return max((atom.depth for atom in atoms(extent) if isinstance(atom, Application)), default=0)


def as_atom(extent: Extent) -> Atom | None:
    match list(terms(extent).items()):
        case [((atom,), 1)]:
            return atom
    return None


def polynomial(items: Iterable[tuple[Monomial, int]]) -> Extent:
    total: dict[Monomial, int] = {}
    for monomial, factor in items:
        total[monomial] = total.get(monomial, 0) + factor
    total = {monomial: factor for monomial, factor in total.items() if factor}
    return _interned(total) if any(total) else total.get((), 0)


def _product_bounds(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


@_cached
def _floor_divide(a: Extent, b: Extent) -> Extent:
    """Division by a run-time extent below 1 divides by 1, so that it can never trap."""
    if isinstance(b, Symbolic):
        whole = [(left, k) for m, k in terms(a).items() if (left := _cancel(m, k, b)) is not None]
        if len(whole) == len(terms(a)):
            (factor,) = b.terms.values()
            return polynomial((monomial, k // factor) for monomial, k in whole)
        if isinstance(b := maximum(b, 1), int):
            return a // b
        return _apply("floor_divide", (a, b), NONNEGATIVE if bounds(a)[0] >= 0 else UNBOUNDED)
    if b < 0:
        return -a // -b
    # The constant is reduced modulo b too, unless what remains could overflow.
    parts = ((m, k) for m, k in terms(a).items() if k % b == 0 or (not m and b < 2**62))
    quotient = polynomial((m, k // b) for m, k in parts)
    rest = a - quotient * b
    low, high = (end // b if math.isfinite(end) else end for end in bounds(rest))
    if low == high:
        return quotient + int(low)
    offset = terms(rest).get((), 0)
    inner = as_atom(rest - offset)
    if isinstance(inner, Application) and inner.kind == "floor_divide":
        dividend, divisor = inner.operands
        if isinstance(divisor, int) and divisor * b < 2**63:
            return quotient + (dividend + offset * divisor) // (divisor * b)
    return quotient + _apply("floor_divide", (rest, b), (low, high))


def _cancel(monomial: Monomial, factor: int, divisor: Symbolic) -> Monomial | None:
    """The atoms that remain when `divisor` is one term that divides the given one."""
    (common, k), *others = divisor.terms.items()
    if others or factor % k or Counter(common) - Counter(monomial):
        return None
    return tuple((Counter(monomial) - Counter(common)).elements())


def _nonnegative(a: Extent) -> Extent:
    low, high = bounds(a)
    return low >= 0 if low >= 0 or high < 0 else _apply("nonnegative", (a,), (0, 1))


@_cached
def equal(a: Extent, b: Extent) -> Extent:
    return _is_zero(a - b) if isinstance(a, Symbolic) else a == b


def _is_zero(difference: Extent) -> Extent:
    low, high = bounds(difference)
    if low == high or low > 0 or high < 0:
        return low == 0
    leading = terms(difference)[max(terms(difference))]
    return _apply("zero", (difference if leading > 0 else -difference,), (0, 1))


def less_than(a: Extent, b: Extent) -> Extent:
    """`a < b`, also where the difference of the two may not fit 64 bits."""
    decided = a < b
    return _apply("less_than", (a, b), (0, 1)) if isinstance(decided, Symbolic) else decided


def opaque(extent: Symbolic) -> Symbolic:
    """`extent` modulo 2^64, as an atom about which nothing is known."""
    return _apply("opaque", (extent,), UNBOUNDED)


def _ordered(extents: Iterable[Extent]) -> Shape:
    return tuple(sorted(extents, key=lambda extent: sorted(terms(extent).items())))


@_cached
def maximum(a: Extent, b: Extent) -> Extent:
    low, high = bounds(a - b)
    if low >= 0 or high <= 0:
        return a if low >= 0 else b
    if isinstance(b, int) and (unclamped := _without_floor(a, b)) is not None:
        return maximum(unclamped, b)
    lows, highs = zip(bounds(a), bounds(b), strict=True)
    return _apply("maximum", _ordered([a, b]), (max(lows), max(highs)))


def _without_floor(a: Extent, floor: int) -> Extent | None:
    """`x + k`, if `a` is `max(x, c) + k` and `c + k` is at most `floor`."""
    offset = terms(a).get((), 0)
    inner = as_atom(a - offset)
    if isinstance(inner, Application) and inner.kind == "maximum":
        c, x = inner.operands  # A constant sorts first.
        if isinstance(c, int) and c + offset <= floor and bounds(x)[0] > -math.inf:
            return x + offset
    return None


@_cached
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
    return reduce(operator.mul, extents, 1)


def matching_prefixes(old: Shape, new: Shape, least: int = 0) -> tuple[int, int]:
    """The shortest runs of axes, at the start of each, that hold equally many elements.

    That of `old` has `least` axes or more.
    """
    for b in range(1, len(new) + 1):
        for a in range(least, len(old) + 1):
            if provably_same(product(old[:a]), product(new[:b])):
                return a, b
    return len(old), len(new)


def broadcast(a: Extent, b: Extent) -> Extent:
    """The extent to which `a` and `b` broadcast, given that they do."""
    if provably_same(a, 1):
        return b
    if provably_same(b, 1):
        return a
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    members: set[Extent] = set()
    for extent in (a, b):
        atom = as_atom(extent)
        is_nested = isinstance(atom, Application) and atom.kind == "broadcast"
        members.update(atom.operands if is_nested else [extent])  # type: ignore[union-attr]
    return a if len(members) == 1 else _apply("broadcast", _ordered(members), NONNEGATIVE)
