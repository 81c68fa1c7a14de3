"""Cuts a kernel's loops into chunks, one for each workgroup."""

from collections.abc import Callable

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import NONNEGATIVE, Extent, Shape, provably
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.codegen.positions import delinearise

# A workgroup should do at least this many operations, to be worth another thread.
_LEAST_WORK = 1 << 15


def distribute_ranges(
    kernel: KernelBuilder, shape: Shape, work: Extent, body: Callable[..., None]
) -> None:
    """Call `body(*outer, first, stop)` for ranges of the last axis. All do `work` operations.

    Each workgroup takes one chunk of the row-major order. There may be any number of them.
    """
    count, outer, length = extents.product(shape), shape[:-1], shape[-1]
    kernel.work, kernel.workgroups = work, extents.clamp(work // _LEAST_WORK, 1, count)
    if provably(count == 0):
        return
    begin, end = _chunk(kernel, count)

    def row(number: Extent) -> None:
        indices = [kernel.name(i, NONNEGATIVE) for i in delinearise(number, outer)]
        first = kernel.name(extents.maximum(begin - number * length, 0))
        body(*indices, first, kernel.name(extents.minimum(end - number * length, length)))

    if provably(extents.product(outer) == 1):
        row(0)
    else:
        divisor = extents.maximum(length, 1)
        kernel.loop(begin // divisor, extents.ceil_divide(end, divisor), row)


def _chunk(kernel: KernelBuilder, count: Extent) -> tuple[Extent, Extent]:
    if provably(kernel.workgroups == 1):
        return 0, count
    number, total = kernel.workgroup("id"), kernel.workgroup("count")
    begin, end = (kernel(count) * i // total for i in (number, number + 1))
    return kernel.name(begin, NONNEGATIVE), kernel.name(end, NONNEGATIVE)
