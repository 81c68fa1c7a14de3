"""Ops whose operand `axis` is known only at run time. They stand for a case for each axis."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.declaration import External, Op
from pyir.dialects_td.core.extents import Extent, Symbolic


def listed_axes(op: Any) -> tuple[Extent, ...]:
    return op.axis if isinstance(op.axis, tuple) else (op.axis,)


def has_open_axis(op: Op) -> bool:
    if "axis" not in op.argument_fields or op.takes_open_axis or External in op.traits:
        return False
    return any(isinstance(axis, Symbolic) for axis in listed_axes(op))


def cases(op: Any) -> Iterator[tuple[Extent, Op]]:
    """For each set of axes of the first operand: whether `op` names it, and the op on that set."""
    first = getattr(op, op.operand_fields[0].name)
    rank = max([1, *(x.rank for x in (first if isinstance(first, tuple) else [first]))])
    listed = listed_axes(op)
    given = {name: getattr(op, name) for name in op.argument_fields}
    for chosen in combinations(range(rank), len(listed)):
        are_named = (
            extents.any_of(
                *(extents.equal(n, name) for n in listed for name in (axis, axis - rank))
            )
            for axis in chosen
        )
        if extents.possibly(condition := extents.all_of(*are_named)):
            axis = chosen if isinstance(op.axis, tuple) else chosen[0]
            yield condition, type(op)(given | {"axis": axis})
