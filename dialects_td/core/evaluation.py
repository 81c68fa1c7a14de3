"""Computes extents at run time."""

from abc import ABC, abstractmethod
from collections.abc import MutableMapping
from functools import reduce
from typing import Generic, TypeVar

from pyir.dialects_td.core.extents import (
    Application,
    Atom,
    Extent,
    Leaf,
    atoms,
    depth,
    polynomial,
    terms,
)

T = TypeVar("T")

_MOST_RECURSION = 32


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
            if depth(extent) > _MOST_RECURSION:
                self._work_upwards(extent)
            is_constant = isinstance(extent, int)
            self._known[extent] = self.constant(int(extent)) if is_constant else self._sum(extent)
        return self._known[extent]

    def _work_upwards(self, extent: Extent) -> None:
        """Compute the applications in `extent`, inner ones first, so that no call nests deeply."""
        found: set[Application] = set()
        pending = [extent]
        while pending:
            for atom in atoms(pending.pop()):
                if isinstance(atom, Application) and atom not in found and atom not in self._known:
                    found.add(atom)
                    pending += atom.operands
        for atom in sorted(found):
            self._atom(atom)

    def _sum(self, extent: Extent) -> T:
        items = sorted(terms(extent).items(), key=lambda item: (not item[0], item[0]))
        if len(items) > 1:
            return self._combine("add", [self(polynomial([item])) for item in items])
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
