"""The cotangents that a reverse sweep has summed so far."""

from collections import ChainMap
from functools import reduce

from iree.compiler import ir

from pyir.dialects_td.core.cotangents import (
    Conditional,
    Sparse,
    Total,
    densify,
    shaped_like,
    zeros_like,
)
from pyir.dialects_td.core.tensors import widen
from pyir.dialects_td.core.values import Array, Tensor, Value
from pyir.dialects_td.primitives.control_flow import WhileOp
from pyir.transforms.autodiff.presence import Presence, either, flag_of
from pyir.transforms.dataflow import enclosing


class Sums:
    """The sum for each forward value, and whether any term of it was present.

    The sums of a region go on from those of `outer`, but only its own terms count as present.
    """

    def __init__(self, outer: "Sums | None" = None) -> None:
        self._totals: ChainMap[ir.Value, Total] = outer._totals.new_child() if outer else ChainMap()
        self._presence: dict[ir.Value, Presence] = {}
        self.reached: dict[ir.Value, Value] = {}

    def presence(self, *primals: Value) -> Presence:
        """Whether any of the values has a cotangent."""
        found: list[Presence] = [False, *(self._presence.get(x.ir, False) for x in primals)]
        return reduce(either, found)

    def get(self, primal: Value) -> Value | None:
        total = self._sum(primal)
        if isinstance(primal, Tensor) and isinstance(total, Tensor):
            return total.astype(primal.dtype)
        return total

    def dense(self, primal: Value) -> Value:
        total = self.get(primal)
        return zeros_like(primal) if total is None else total

    def running(self, primal: Value) -> Value:
        """The sum in the form in which it enters or leaves a region."""
        if not _may_widen(primal):
            return self.dense(primal)
        total = self._sum(primal)
        return widen(zeros_like(primal) if total is None else total)  # type: ignore[arg-type]

    def take(self, primal: Value) -> Value:
        """Remove the sum, for a sparse term to be added to it. `add` then puts the result back."""
        total = self.running(primal) if self._has_terms(primal) else zeros_like(primal)
        self._totals[primal.ir] = Total()
        return total

    def set(self, primal: Value, total: Value, presence: Presence) -> None:
        """Replace the sum by one that has more terms, which are there if `presence` holds."""
        self._totals[primal.ir] = Total().plus(shaped_like(primal, total))
        self._note(primal, presence)

    def add(
        self,
        primal: Value,
        term: Value | Sparse | Conditional | None,
        presence: Presence = True,
    ) -> None:
        if term is None or presence is False:
            return
        if isinstance(term, Conditional):
            presence, term = flag_of(term.is_present), term.cotangent
        elif isinstance(term, Sparse):
            term = term.add_to(self.take(primal))
        total = self._totals.get(primal.ir, Total())
        self._totals[primal.ir] = total.plus(shaped_like(primal, term))
        self._note(primal, presence)

    def _has_terms(self, primal: Value) -> bool:
        return bool(self._totals.get(primal.ir, Total()).parts)

    def _note(self, primal: Value, presence: Presence) -> None:
        if presence is not False:
            # The holes of an array already say which of its items are absent.
            is_array = isinstance(primal, Array)
            self._presence[primal.ir] = is_array or either(self.presence(primal), presence)
            self.reached[primal.ir] = primal

    def _sum(self, primal: Value) -> Value | None:
        total = self._totals.get(primal.ir)
        return None if total is None else shaped_like(primal, densify(total.value()))


def _may_widen(primal: Value) -> bool:
    """Not in a loop, where two casts of a buffer on each trip would cost more than its updates."""
    is_half = isinstance(primal, Tensor) and primal.dtype.itemsize < 4
    return is_half and all(op.name != WhileOp.op_name for op in enclosing(primal.ir))
