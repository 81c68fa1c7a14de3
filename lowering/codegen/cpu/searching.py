"""Binary search in a kernel."""

from collections.abc import Callable

from pyir.dialects_td.core.extents import NONNEGATIVE, Extent
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.core import scalar, structured
from pyir.lowering.core.scalar import Scalar


def partition_point(
    kernel: KernelBuilder, start: Extent, end: Extent, holds: Callable[[Extent], Scalar]
) -> Extent:
    """The first place in a range at which `holds` fails, or its end. It fails from there on."""

    def halve(low: Scalar, high: Scalar) -> list[Scalar]:
        middle = (low + high) // 2
        with kernel.scope():
            is_before = holds(kernel.name(middle, NONNEGATIVE))
        low = scalar.select(is_before, middle + 1, low)
        high = scalar.select(is_before, high, middle)
        return [low < high, low, high]

    low, high = kernel(start), kernel(end)
    (found,) = kernel.branch(
        low < high, lambda: structured.repeat(halve, low, high)[:1], lambda: [low]
    )
    return kernel.name(found, NONNEGATIVE)
