"""Replaces an op whose axis is known only at run time by a branch for each axis."""

from collections.abc import Sequence

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.builder import as_list, valid_cases
from pyir.dialects_td.core.checks import require
from pyir.dialects_td.core.declaration import Op
from pyir.dialects_td.core.open_axes import listed_axes
from pyir.dialects_td.core.registry import builtin
from pyir.dialects_td.core.values import Value, Vector
from pyir.dialects_td.primitives.control_flow import when


def branch_on_axis(op: Op) -> Sequence[Value]:
    conditions, cases, results = zip(*valid_cases(op), strict=True)
    message = "the axes ", listed_axes(op), " are out of range, repeated or unfit for the shapes"
    require(extents.any_of(*conditions), *message)
    is_vector = isinstance(results[0][0], Vector)  # Only its members can leave a region.

    def emit(i: int) -> Sequence[Value]:
        built = cases[i].rebuild()
        return built if is_vector else as_list(built)

    def pick(i: int) -> Sequence[Value]:
        if i == len(cases) - 1:
            return emit(i)
        return when(conditions[i], lambda: emit(i), lambda: pick(i + 1))

    return [builtin.combine(pick(0))] if is_vector else pick(0)
