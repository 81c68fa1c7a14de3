"""Sums of floats whose error does not grow with their length.

A long sum goes in *runs*, each added up in order. A run joins the total by Kahan's method:
what that addition rounds away is added to the next run.
"""

import math
from collections.abc import Callable, Sequence

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen.builder import KernelBuilder
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar

# The terms in a run. NumPy sums in pairs, but BLAS, which multiplies for it, has runs of hundreds.
RUN, PRODUCT_RUN = 32, 512

Sums = Sequence[Scalar]


def rounded_away(before: Scalar, term: Scalar, after: Scalar) -> Scalar:
    """What `after` lacks of `before + term`. A sum that is not finite lacks nothing."""
    lost = (before - after) + term
    return scalar.select(scalar.apply("math.absf", lost) < math.inf, lost, 0)


def in_runs(
    kernel: KernelBuilder, count: Extent, length: int | None, add: Callable[..., Sums], sums: Sums
) -> Sums:
    """Add `count` terms to `sums`, by calls of `add(first, end, *sums)` for `length` at most."""
    if length is None or not sums[0].is_float or extents.provably(count <= length):
        return add(0, count, *sums)
    zeros = [scalar.constant(0, x.type) for x in sums]

    def step(first: Extent, *state: Scalar) -> Sums:
        totals, losses = state[: len(sums)], state[len(sums) :]
        is_whole = extents.provably(count % length == 0)
        rest = length if is_whole else extents.minimum(count - first, length)
        end = first + kernel.name(rest, (0, length))
        runs = [x + lost for x, lost in zip(add(first, end, *zeros), losses, strict=True)]
        added = [total + run for total, run in zip(totals, runs, strict=True)]
        return [*added, *map(rounded_away, totals, runs, added)]

    return kernel.loop(0, count, step, [*sums, *zeros], length)[: len(sums)]


def over(
    kernel: KernelBuilder,
    shape: Shape,
    length: int | None,
    add: Callable[..., Sums],
    sums: Sums,
    terms: Extent = 1,
) -> Sums:
    """Call `add(indices, *sums)` over `shape`, in runs of `length`. Each call adds `terms`."""
    if not shape:
        return add((), *sums)

    def step(i: Extent, *sums: Scalar) -> Sums:
        return over(kernel, shape[1:], length, lambda at, *xs: add((i, *at), *xs), sums, terms)

    def run(first: Extent, end: Extent, *sums: Scalar) -> Sums:
        return kernel.loop(first, end, step, sums)

    _, inner = extents.bounds(extents.product(shape[1:]) * terms)
    steps = length and max(int(length // max(inner, 1)), 1)
    return in_runs(kernel, shape[0], steps, run, sums)
